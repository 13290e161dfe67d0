from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from banks.models import Bank
from memories.models import Memory


class Usage(models.Model):
    """How often agents were given a memory. Kept apart from it, so that counting rewrites no wide row."""

    memory = models.OneToOneField(Memory, on_delete=models.CASCADE, related_name="usage")
    times = models.PositiveBigIntegerField()
    last_at = models.DateTimeField()


class UncountedUse(models.Model):
    """The memories of one answer that has no saved run. Counting them at once would wait for the bank's writers."""

    bank = models.ForeignKey(Bank, on_delete=models.CASCADE)
    memory_ids = ArrayField(models.UUIDField())
    at = models.DateTimeField(default=timezone.now)
