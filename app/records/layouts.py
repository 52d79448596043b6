"""Fits a source's mapping to a table that it has sent, and says what is new about the table."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import deepcopy
from typing import NamedTuple

from app.errors import BadInput
from app.records import identity
from app.records.columns import RawRecord, plain_name, read_spec, spec_of, target_of
from app.records.drift import mostly_valid
from app.records.fhir import flatten
from app.records.mapping import Drift, SourceMapping
from app.records.readers.rows import Feed
from app.records.recognition.table import recognise
from app.records.sources import Source

# Past these, columns are still read by their names, but a feed that keeps inventing them cannot grow its mapping.
MOST_COLUMNS, _MOST_LAYOUTS, NAME_LENGTH = 2000, 50, 200
_CHOSEN = f"{identity.IDENTIFIER} chosen"
# Recognition chooses within each of these by a column's content, so they stand for one another when one is renamed.
_KIN = {
    "given_names": "first_name",
    "last_or_organization_name": "last_name",
    "name_last_first": "full_name",
    "person_or_organization": "full_name",
}


class Fit(NamedTuple):
    mapping: SourceMapping
    drifts: list[Drift]
    # By column: why its reading is not sure.
    doubts: dict[str, str]
    # The fields that the table used to give and no longer does, each with its column.
    lost: dict[str, str]
    # Columns without which its rows' ids are not those of the stored records.
    lost_key: list[str]
    # Whether a column that was kept raw has been recognised, so that stored records read differently.
    rereads: bool
    layout: list[str]


def fit(
    before: SourceMapping,
    source: Source,
    table: Feed,
    *,
    siblings: Collection[list[str]] = (),
    look_again: bool = False,
    forget_missing: bool = False,
) -> Fit:
    """The mapping keeps its version, for the caller to raise if it has changed.

    `siblings` are the layouts of the file's other tables, which this one has not drifted from.
    With `look_again`, the table may show what a column is where an earlier one could not.
    """
    written = {plain_name(column): column for column in table.columns if len(column) <= NAME_LENGTH}
    # FHIR resources have no columns to map.
    rows = [row.raw for row in table.sample if not row.fault and flatten(row.raw) is row.raw]
    new = [name for name in written if name not in before.specs][: max(MOST_COLUMNS - len(before.specs), 0)]
    if not rows or not (new or table.has_header or look_again):
        return Fit(before, [], {}, {}, [], False, [])
    mapping, layout = deepcopy(before), _closest(before, written, siblings) if table.has_header else None
    raw = [name for name in written if look_again and before.specs.get(name) == "" and name not in before.corrected]
    if layout is None and table.has_header and not source.exclusions:
        _tell_exclusions(mapping, source, table, rows)
    doubts = _recognise(mapping, source, table, rows, {name: written[name] for name in (*new, *raw)})
    if any(mapping.specs[name] for name in (*new, *raw)):
        mapping.readable = sorted(mostly_valid(rows, mapping.dialect(source)).union(mapping.readable))
    names = [name for name in written if name in mapping.specs]
    if layout is None:
        unseen = new if before.layouts or before.key else list(mapping.specs)
        _add_key_parts(mapping, source, rows, unseen, table.has_header and "record_id" in map(mapping.specs.get, names))
        if table.has_header:
            mapping.layouts = sorted([*mapping.layouts[: _MOST_LAYOUTS - 1], sorted(names)])
        drifts = []
        if table.has_header and before.layouts and before.version:
            drifts = [Drift("new", f"A new kind of table, with the columns {', '.join(written.values())[:500]}")]
        elif not table.has_header and len(before.specs) > len(before.corrected):
            drifts = [_new_column(mapping, name) for name in new]
    else:
        drifts = _follow(mapping, layout, names, new, forget_missing)
    gone = [name for name in layout or () if name in mapping.missing and name not in names]
    given = {_kin(mapping, name) for name in names}
    lost = {_field(spec): mapping.names[name] for name in gone if (spec := _kin(mapping, name)) and spec not in given}
    lost_key = [lost["record_id"]] if "record_id" in lost else []
    lost_key += [mapping.names[name] for name in gone if name in mapping.key and "record_id" not in given]
    rereads = any(mapping.specs[name] for name in raw)
    return Fit(mapping, drifts, doubts, lost, lost_key, rereads, sorted([*names, *gone]))


def _follow(
    mapping: SourceMapping, layout: list[str], names: list[str], new: list[str], forget_missing: bool
) -> list[Drift]:
    """Brings a layout up to date with a table that has most of its columns."""
    absent = [name for name in layout if name not in names]
    drifts = []
    for name in [name for name in names if name not in layout]:
        if old := next((old for old in absent if _kin(mapping, old) == _kin(mapping, name) != ""), None):
            absent.remove(old)
            _inherit_key(mapping, old, name)
            drifts.append(Drift("renamed", f"The column {mapping.names[old]!r} is now {mapping.names[name]!r}"))
            continue
        if name in new and name != "recordid" and mapping.specs[name] == "record_id":
            # As an id, it would give every stored record a twin.
            mapping.specs[name] = ""
            mapping.corrected.append(name)
        drifts.append(_new_column(mapping, name))
    missed = [name for name in absent if (mapping.specs[name] or name in mapping.key) and not forget_missing]
    mapping.layouts = sorted([*(one for one in mapping.layouts if one != layout), sorted([*names, *missed])])
    mapping.missing = sorted({*mapping.missing} - {*layout, *names} | {*missed})
    return drifts + [Drift("missing", f"The column {mapping.names[name]!r} is missing") for name in absent]


def rename(mapping: SourceMapping, old: str, name: str) -> None:
    """Where a user says that a column stands for one that is missing."""
    _inherit_key(mapping, old, name)
    mapping.missing.remove(old)
    mapping.layouts = sorted([one for one in layout if one != old or name not in layout] for layout in mapping.layouts)


def choose_key(mapping: SourceMapping, names: Iterable[str]) -> None:
    """A user's key, to which nothing is ever added."""
    mapping.key = {name: f"{_CHOSEN} {name}" for name in names}


def _inherit_key(mapping: SourceMapping, old: str, name: str) -> None:
    if old in mapping.key:
        mapping.key.setdefault(name, mapping.key[old])


def _new_column(mapping: SourceMapping, name: str) -> Drift:
    reading = f"read as {mapping.specs[name]}" if mapping.specs[name] else "kept raw"
    return Drift("new", f"The column {mapping.names[name]!r} is new, and is {reading}")


def _recognise(
    mapping: SourceMapping, source: Source, table: Feed, rows: Sequence[RawRecord], wanted: dict[str, str]
) -> dict[str, str]:
    if not wanted:
        return {}
    known = {name: spec for name, spec in mapping.specs.items() if name not in wanted}
    if not table.has_header:
        # A few pushed records say too little to overrule a name.
        known |= {name: spec for name, column in wanted.items() if (spec := spec_of(target_of(column)))}
    title = [*table.title, table.name]
    found = recognise(table.columns, rows, title, source.exclusions or mapping.exclusions, known)
    mapping.specs |= {name: found.specs[column] for name, column in wanted.items()}
    mapping.names |= {name: column for name, column in wanted.items() if name not in mapping.names}
    return {column: doubt for column, doubt in found.doubts.items() if plain_name(column) in wanted}


def _tell_exclusions(mapping: SourceMapping, source: Source, table: Feed, rows: Sequence[RawRecord]) -> None:
    """For a new kind of table. A row of an exclusion list counts even without a date, and nobody else must."""
    is_first = not mapping.specs
    if is_first or mapping.exclusions:
        found = recognise(table.columns, rows, [*table.title, table.name], False, {})
        if is_first:
            mapping.exclusions = found.exclusions
        elif mapping.version and mapping.layouts and not found.exclusions:
            raise BadInput(
                f"The rows of {source.name} are read as exclusions, and these do not look like any. Load them into "
                "another source, or with --exclusions"
            )


def _closest(mapping: SourceMapping, written: Mapping[str, str], siblings: Collection[list[str]]) -> list[str] | None:
    """The layout that the table has most of, if that is at least half, and it is for the same kind of practitioner."""
    specs = {name: mapping.specs.get(name, spec_of(target_of(column))) for name, column in written.items()}
    near = []
    for layout in mapping.layouts:
        common = len(specs.keys() & layout)
        kinds = _kinds(specs.values()), _kinds(map(mapping.specs.__getitem__, layout))
        is_apart = (all(kinds) and kinds[0].isdisjoint(kinds[1])) or (
            layout in siblings and set(layout) != specs.keys()
        )
        if 2 * common >= len(layout) and not is_apart:
            near.append((2 * common - len(layout), layout))
    return max(near)[1] if near else None


def _kinds(specs: Iterable[str]) -> set[bool]:
    return {spec == "organization_name" for spec in specs if identity.KEY_PARTS.get(spec) == identity.NAME}


def _add_key_parts(
    mapping: SourceMapping, source: Source, rows: Sequence[RawRecord], names: Sequence[str], has_ids: bool
) -> None:
    if has_ids or any(part.startswith(_CHOSEN) for part in mapping.key.values()):
        return
    dialect = mapping.dialect(source)
    parts = {name: part for name in names if (part := identity.KEY_PARTS.get(mapping.specs[name]))}
    found = [identity.identify(row, dialect, mapping.key | parts) for row in rows]
    versions = Counter(record_id for record_id, _ in {(one.record_id, one.digest) for one in found if one.keyed})
    if not mapping.key and not any(one.keyed or one.digest.startswith(one.record_id) for one in found):
        return
    # Where a person has a row for each place, the place is part of what a row is.
    several = sum(count > 1 for count in versions.values()) > len(versions) / 20
    mapping.key |= {
        name: part.replace(identity.PLACE, identity.DETAIL) if several else part for name, part in parts.items()
    }


def _kin(mapping: SourceMapping, name: str) -> str:
    return _KIN.get(mapping.specs[name], mapping.specs[name])


def _field(spec: str) -> str:
    return target.field if (target := read_spec(spec)) else ""
