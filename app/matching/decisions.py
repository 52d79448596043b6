"""What stewards have decided. A decision names records, so it outlasts ids, reloads and models."""

from collections.abc import Collection, Mapping
from typing import Literal

from msgspec import Struct

from app.matching.constraints import Facts
from app.records.model import Profile

Verdict = Literal["same", "different", "unsure"]
Action = Verdict | Literal["override", "undo"]


class Decision(Struct, omit_defaults=True):
    action: Action
    # The records on each side when it was made. An override has only the left.
    left: tuple[str, ...]
    right: tuple[str, ...] = ()
    # What each said then.
    facts: dict[str, Facts] = {}
    # For an override: a golden field, and a profile with just its value.
    field: str = ""
    profile: Profile | None = None
    review: str = ""
    undoes: int = 0
    # From 1, in the order made.
    number: int = 0
    by: str = ""
    at: int = 0
    reason: str = ""
    undone_by: int = 0

    @property
    def refs(self) -> tuple[str, ...]:
        return (*self.left, *self.right)

    @property
    def binds(self) -> bool:
        """Whether its records must be grouped together, even with no link between them."""
        return self.action in ("same", "override")

    def holders(self, facts: Mapping[str, Facts]) -> list[str]:
        """Those of its records that are there, and have not been corrected into somebody else."""
        return [ref for ref in self.refs if ref in facts and ref in self.facts and facts[ref].may_be(self.facts[ref])]

    def spans(self, one: Collection[str], other: Collection[str]) -> bool:
        """Whether it has spoken of the two: a record of each on opposite sides, or on any sides if they are one."""
        sides = (
            [(self.refs, self.refs)] if self.action == "same" else [(self.left, self.right), (self.right, self.left)]
        )
        return any(not set(near).isdisjoint(one) and not set(far).isdisjoint(other) for near, far in sides)

    def applied_to(self, standing: tuple[int, ...]) -> tuple[int, ...]:
        """The decisions that stand for one of its records once it is made."""
        return (
            tuple(number for number in standing if number != self.undoes) if self.undoes else (*standing, self.number)
        )
