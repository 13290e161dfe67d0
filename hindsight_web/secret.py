"""Holds every process on one database to one secret key.

With two keys nothing would fail outright: people would be signed out at random, and secrets sealed by one process
could not be opened by the next.
"""

from django.utils.crypto import salted_hmac

from banks.errors import Refusal
from banks.models import Installation


def fingerprint(key: str | None = None) -> str:
    return salted_hmac("installation", "secret key", secret=key, algorithm="sha256").hexdigest()


def claim_secret_key() -> None:
    """The first server on a database decides."""
    Installation.objects.get_or_create(pk=1, defaults={"secret_fingerprint": fingerprint()})
    check_secret_key()


def check_secret_key(key: str | None = None) -> None:
    if Installation.objects.exclude(secret_fingerprint=fingerprint(key)).exists():
        raise Refusal(
            "This database was set up under another secret key. Set HINDSIGHT_SECRET_KEY to that key, which is in the "
            "file secret-key of the first server's data folder unless you chose it. If it is lost, or you mean to "
            "change it, run `hindsight-web resetsecret`."
        )


def adopt_secret_key() -> None:
    Installation.objects.update_or_create(pk=1, defaults={"secret_fingerprint": fingerprint()})
