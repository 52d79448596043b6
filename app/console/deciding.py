"""What the pages that make decisions share."""

import time
from contextlib import suppress

from pydantic import Field

from app.errors import Unavailable
from app.mappers.stored.batches import Batch
from app.matching.decisions import Decision
from app.rest.operations import Call, Model
from app.services import decisions
from app.services.progress import Waiter

_PATIENCE_SECONDS = 5


class Reasoned(Model):
    reason: str = Field("", max_length=decisions.REASON_LENGTH)


def author_of(call: Call) -> decisions.Author:
    return decisions.Author(call.key.name, call.body.reason)


def settled(call: Call, made: tuple[Decision, Batch]) -> Decision:
    """Waits a little, so that the next page shows its effect. The decision stands either way."""
    with suppress(Unavailable):
        Waiter(call.backend).until_searchable(made[1], deadline=time.monotonic() + _PATIENCE_SECONDS)
    return made[0]
