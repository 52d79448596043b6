"""How a source's columns are read. It is data: recognised once, stored, and corrected by users."""

from msgspec import Struct


class SourceMapping(Struct):
    version: int = 0


class Drift(Struct):
    at: int = 0
