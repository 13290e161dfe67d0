"""API keys. Only a digest is stored; a key has too much entropy to need a slow hash."""

import hashlib
import secrets

from banks.access import Actor
from banks.errors import Forbidden
from banks.models import ApiKey, Membership
from banks.roles import Permission, Role


def create_key(creator: Membership, name: str, role: Role, *, subject: str | None = None) -> str:
    """Return the secret, which cannot be shown again. The key reaches the banks that its creator does."""
    actor = Actor(creator)
    actor.require(Permission.MANAGE_PEOPLE)
    if not actor.role.covers(role):
        raise Forbidden(f"A key cannot have the {role} role, because its creator does not.")
    secret = f"hsk_{secrets.token_hex(24)}"
    ApiKey.objects.create(
        team_id=creator.team_id,
        creator_id=creator.user_id,
        name=name,
        role=role,
        bank_ids=creator.bank_ids,
        bank_prefix=creator.bank_prefix,
        subject=subject,
        prefix=secret[:10],
        digest=_digest(secret),
    )
    return secret


def actor_for_key(secret: str) -> Actor | None:
    # Every API request runs this, and building the query would take longer than running it.
    keys = ApiKey.objects.raw("SELECT * FROM banks_apikey WHERE digest = %s", [_digest(secret)])
    return next(map(Actor, keys), None)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
