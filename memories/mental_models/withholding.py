"""A mental model never outlives what it was made from. The caller holds the bank's lock."""

import json

from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast

from banks.models import Bank
from memories.mental_models.models import Version
from memories.mental_models.triggers import cancel_refreshes, queue_refresh
from memories.models import Memory


def withhold_models(bank: Bank, going: QuerySet[Memory]) -> None:
    """Call before these memories are deleted, retired, corrected or retagged."""
    if bank.mental_models.exists():
        withhold_versions(bank, Version.objects.filter(model__bank=bank, sources__in=going.values("pk")))


def withhold_versions(bank: Bank, versions: QuerySet[Version]) -> None:
    """Deletes them, and rebuilds each model that is left without content."""
    if not (version_ids := set(versions.values_list("pk", flat=True))):
        return
    emptied = bank.mental_models.filter(current__in=version_ids)
    for model in emptied:
        queue_refresh(bank, model)
    emptied.update(withheld=True, current=None)
    Version.objects.filter(pk__in=version_ids).only("pk").delete()


def forget_models_of(bank: Bank, subject: str) -> None:
    """Deletes the models whose tags or filters name this end user."""
    tag = bank.config.subject_tag_prefix + subject
    naming = Q(subject=subject) | Q(tags__contains=[tag]) | Q(filters__contains=json.dumps(tag, ensure_ascii=False))
    for model in bank.mental_models.annotate(filters=Cast("trigger__tag_groups", TextField())).filter(naming):
        cancel_refreshes(model)
        model.delete()
