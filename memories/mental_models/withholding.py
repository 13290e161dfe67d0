from django.db.models import QuerySet

from banks.models import Bank
from memories.models import Memory


def withhold_models(bank: Bank, going: QuerySet[Memory]) -> None:
    """Call before these memories are deleted, retired, corrected or retagged, holding the bank's lock."""
