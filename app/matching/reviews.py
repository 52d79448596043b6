"""The pairs that a steward should look at."""

from typing import Literal

from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from app.matching.constraints import Barrier

# Why a link does not join two groups.
Obstacle = Barrier | Literal["score", "conflicting details", "rival"]
# What a steward might rightly overrule.
DOUBTFUL: frozenset[Obstacle] = frozenset({"score", "conflicting details", "rival", "first name", "birth date"})


class Review(Struct, gc=False):
    score: int
    # The two records of the best link between the sides, the lesser first.
    pair: tuple[str, str]
    left: tuple[str, ...]
    right: tuple[str, ...]
    # None where the sides are linked, but weakly.
    obstacle: Obstacle | None
    # The decision by which a steward has put it aside.
    unsure: int = 0
    # The latest decision about its records that it takes into account.
    decided: int = 0

    @property
    def id(self) -> str:
        return xxh3_64_hexdigest("\n".join(self.pair).encode())
