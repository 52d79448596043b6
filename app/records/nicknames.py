"""Which given names stand for which. Names are folded."""

from functools import cache

from nicknames import NickNamer


@cache
def _namer() -> NickNamer:
    return NickNamer()


@cache
def _related() -> dict[str, frozenset[str]]:
    namer = _namer()
    names = {*namer.nickname_lookup, *namer.canonical_lookup}
    return {name: frozenset(namer.nicknames_of(name) | namer.canonicals_of(name)) for name in names}


def related_names(name: str) -> frozenset[str]:
    """A name's nicknames, and the names that it is short for."""
    return _related().get(name, frozenset())


def is_known_name(name: str) -> bool:
    return name in _related()


def are_short_for_one_name(one: str, other: str) -> bool:
    """As Beth and Liz are."""
    return not _namer().canonicals_of(one).isdisjoint(_namer().canonicals_of(other))
