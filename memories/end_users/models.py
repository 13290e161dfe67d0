from django.db import models

from memories.models import Memory


class Usage(models.Model):
    """How often agents were given a memory. Kept apart from it, so that counting rewrites no wide row."""

    memory = models.OneToOneField(Memory, on_delete=models.CASCADE, related_name="usage")
    times = models.PositiveBigIntegerField()
    last_at = models.DateTimeField()
