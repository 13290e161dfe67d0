from banks.models import Bank


def refresh_after_consolidation(bank: Bank) -> None:
    """Queue the models that follow consolidation and have grown stale."""


def refresh_due_models() -> None:
    """Queue the stale models whose cron time has come."""
