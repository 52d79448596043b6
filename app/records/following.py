"""A table in a partner's database that a source follows."""

from msgspec import Struct


class Follow(Struct):
    table: str
