"""What a person or a key can see and do, as the gate itself answers."""

from dataclasses import dataclass
from typing import Self

from banks.access import Actor, visible_banks
from banks.models import ApiKey, Bank, Membership
from banks.roles import Permission

BANKS_SHOWN = 20


@dataclass(frozen=True, slots=True)
class Preview:
    permissions: list[tuple[str, bool]]
    banks: list[Bank]
    reached: int
    total: int

    @classmethod
    def of(cls, grant: Membership | ApiKey, *, shown_to: Actor) -> Self:
        holder, ours = Actor(grant), visible_banks(shown_to)
        reached = visible_banks(holder) & ours
        permissions = [(each.label, holder.may(each)) for each in Permission if each.by_key or not holder.is_key]
        return cls(permissions, list(reached.order_by("name", "pk")[:BANKS_SHOWN]), reached.count(), ours.count())

    @property
    def unlisted(self) -> int:
        return self.reached - len(self.banks)
