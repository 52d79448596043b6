"""What readers yield."""

from typing import Any

from msgspec import Struct


class Row(Struct, gc=False):
    # The line that the row ends on, or its place in a JSON array, from 1.
    position: int
    # An object, unless the row is faulty: then whatever could be kept of it.
    raw: Any
    # Why the row is not a record. It becomes a dead letter, and its neighbours go on.
    fault: str = ""
