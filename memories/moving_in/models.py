from django.db import models

from banks.models import Bank


class Move(models.Model):
    """Marks a bank as the copy of one in a Hindsight, so that a second run goes on with it and with no other."""

    bank = models.OneToOneField(Bank, on_delete=models.CASCADE, related_name="move")
    origin = models.CharField(max_length=64)  # a hash of that bank's id and of when it was made
    finished_at = models.DateTimeField(null=True)
