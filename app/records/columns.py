"""Recognises columns by name, and reads a raw record's values into standard fields."""

import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

from msgspec import Struct

from app.errors import BadInput
from app.records import limits
from app.records.recognition.words import PLACES, SANCTIONS, Phrases, Words, wordings
from app.records.sources import DateOrder
from app.records.standardize.text import fold, is_placeholder

RawRecord = Mapping[str, Any]
# A record's values by slot, then by field. Values that belong together, such as a licence and its state, share a slot.
Slots = dict[int, dict[str, str]]
# Takes a finding's field, code and message.
Report = Callable[[str, str, str], None]
MAILING_SLOT = 1000
# Beside the first slot's fields, where the source has one: the state of licences that name none.
SOURCE_STATE = "source_state"
_OTHER_NAMES_SLOT = 2000
CONFLICT = "is given more than once, with different values; only one is used"
TOO_MANY = f"has more than {limits.VALUES_PER_FIELD} values; the rest are not used"


class Target(NamedTuple):
    field: str
    slot: int
    # Where two columns feed one field, the lower rank is read.
    rank: int


_NAMES = tomllib.loads(files(__package__).joinpath("columns.toml").read_text(encoding="utf-8"))
REPEATING = frozenset(_NAMES["repeating"])
FIELDS = REPEATING.union(_NAMES["single"])
DATE_FIELDS = frozenset(
    {"updated_at", "birth_date", "death_date", "npi_deactivated", "npi_reactivated"}
    | {"license_expires", "dea_expires", "exclusion_date", "reinstatement_date"}
    | {"exclusion_expires", "exclusion_period"}
)
CONTACT_FIELDS = frozenset(
    {"address", "address_2", "city_state_zip", "city", "state", "zip", "country", "phone", "fax", "email"}
)
_SPELLINGS: list[tuple[str, Target]] = [
    (name.partition("@")[0], Target(field, int(name.partition("@")[2] or 0), rank))
    for field, names in (_NAMES["single"] | _NAMES["repeating"]).items()
    for rank, name in enumerate([field, *names])
]
_TARGETS = {fold(name): target for name, target in reversed(_SPELLINGS)}
# Fields that only their listed names can mean: "Provider Record ID" or "Given Name" must not pass for one.
_NOT_BY_WORDS = frozenset({"record_id", "person_key", "given_names", "name_last_first", "person_or_organization"})
_PHRASES = Phrases[Target](
    (name, target._replace(rank=target.rank + 100))
    for name, target in _SPELLINGS
    if name[0] != "=" and target.field not in _NOT_BY_WORDS and name != "last_or_organization_name"
)
# Fields that can hold what several columns say, with the separator.
JOINED = {"address_2": ", "} | dict.fromkeys(
    ("other_names", "credential", "specialty", "taxonomy", "affiliation", "phone", "fax", "email"), "; "
)
JOINED |= dict.fromkeys(("other_npis", "mixed_numbers"), "; ")
# A board may say Clear in one column, and Inactive or Probation in the next.
JOINED["license_status"] = " / "
# Placeholders elsewhere, but in these fields they say something.
_MEANINGFUL = {"license_status": ("pending",), "exclusion_date": ("pending", "unknown", "tbd")}
_MEMBERS: dict[str, dict[str, str]] = _NAMES["members"]


@lru_cache(maxsize=4096)
def plain_name(column: str) -> str:
    # "Provider" and "Provider #" are different columns.
    return fold(column.replace("#", " number ")).replace("licence", "license")


@lru_cache(maxsize=4096)
def target_of(column: str) -> Target | None:
    """What a column's name says by itself."""
    if target := _TARGETS.get(plain_name(column)):
        return target
    return next(filter(None, map(_by_words, wordings(column))), None)


def _by_words(words: Words) -> Target | None:
    if target := _placed(words):
        return target
    # "Excluded Provider Name" is a name, but "Sanction State" is no address.
    if (rest := tuple(word for word in words if word not in SANCTIONS)) != words:
        target = _TARGETS["name"] if rest in (("provider",), ("person",)) else _PHRASES.find(rest)
        if target and target.field.endswith(("_name", "npi")):
            return target
    numbers = [word for word in words if word.isdigit()]
    if not numbers or not 0 < (number := int(numbers[0])) < 100:
        return None
    at = words.index(numbers[0])
    target = _placed(words[:at] + words[at + 1 :])
    if target and number > 1 and target.field == "npi":
        return Target("other_npis", number - 1, target.rank)
    if target and (number == 1 or target.field in REPEATING):
        return Target(target.field, target.slot + number - 1, target.rank + 1000)
    return None


def _placed(words: Words) -> Target | None:
    """Also with words such as Office or Mailing before an address's or telephone's name."""
    if (target := _PHRASES.find(words)) or PLACES.keys().isdisjoint(words):
        return target
    for kept in ("address", ""):
        target = _PHRASES.find(tuple(word for word in words if word == kept or word not in PLACES))
        if target and target.field in CONTACT_FIELDS:
            return Target(target.field, max(PLACES.get(word, 0) for word in words), target.rank + 100)
    return None


def spec_of(target: Target | None) -> str:
    """A target as a mapping holds it: a field, then "@" and its slot if that is not the first. Empty keeps it raw."""
    return "" if target is None else f"{target.field}@{target.slot}" if target.slot else target.field


def read_spec(spec: str) -> Target | None:
    parts = re.fullmatch(r"([a-z_0-9]+)(?:@([0-9]{1,4}))?", spec)
    if spec and not (parts and parts[1] in FIELDS):
        raise BadInput(f"{spec[:60]!r} is not a field. These are: {', '.join(sorted(FIELDS))}")
    return Target(parts[1], int(parts[2] or 0), 0) if parts else None


class Dialect(Struct, dict=True):
    """How one source's records are read."""

    # Specs by the columns' plain names. Any other column is read by its name.
    columns: dict[str, str] = {}
    date_order: DateOrder | None = None
    # Every row is an exclusion or sanction.
    exclusions: bool = False
    # For licences that name no state.
    license_state: str = ""

    @cached_property
    def target_of(self) -> Callable[[str], Target | None]:
        @lru_cache(maxsize=4096)
        def mapped(column: str) -> Target | None:
            named, spec = target_of(column), self.columns.get(plain_name(column))
            return named if spec is None or spec == spec_of(named) else read_spec(spec)

        return mapped if self.columns else target_of


BY_NAME = Dialect()


def read_slots(raw: RawRecord, dialect: Dialect = BY_NAME, report: Report = lambda *_: None) -> Slots:
    """The order of the columns makes no difference."""
    slots: Slots = {0: {SOURCE_STATE: dialect.license_state} if dialect.license_state else {}}
    rivals = set()
    values = _values(raw, dialect, report)
    for (field, slot, _), text in values:
        fields = slots[slot] if slot in slots else slots.setdefault(slot, {})
        if field in fields:
            rivals.add((field, slot))
        fields[field] = text
    for field, slot in rivals:
        ranked = sorted((target.rank, text) for target, text in values if target[:2] == (field, slot))
        slots[slot][field] = _one_value(field, [text for _, text in ranked], report)
    return slots


def is_meaningful(field: str, placeholder: str) -> bool:
    return placeholder.lower() in _MEANINGFUL.get(field, ())


def _one_value(field: str, texts: list[str], report: Report) -> str:
    real = [text for text in texts if not is_placeholder(text) or is_meaningful(field, text)] or texts[:1]
    if field in JOINED:
        return JOINED[field].join(dict.fromkeys(real))
    if field not in ("record_id", "updated_at") and len({fold(text[: limits.VALUE_LENGTH]) for text in real}) > 1:
        report(field, "conflict", CONFLICT)
    # As `identify` chooses it.
    return texts[0] if field == "updated_at" else real[0]


def _values(raw: RawRecord, dialect: Dialect, report: Report) -> list[tuple[Target, str]]:
    values = []
    for target, value in zip(map(dialect.target_of, raw), raw.values(), strict=True):
        if not target:
            continue
        if (is_text := type(value) is str) or not isinstance(value, (dict, list)):
            if text := value.strip() if is_text else text_of(value):
                values.append((target, text))
            continue
        nested = list(nested_values(target, value))
        values += nested
        if isinstance(value, list) and len(value) > limits.VALUES_PER_FIELD:
            report(target.field, "too_many", TOO_MANY)
        elif not nested and (text_of(value) or _holds_members(value)):
            report(target.field, "invalid", "has no member that is recognised")
    return values


def _holds_members(value: dict[str, Any] | list[Any]) -> bool:
    return any(
        isinstance(item, dict) and any(item.values()) for item in ([value] if isinstance(value, dict) else value)
    )


def nested_values(own: Target, value: dict[str, Any] | list[Any]) -> Iterator[tuple[Target, str]]:
    """What a JSON object or array holds. Each item of an array has a slot of its own."""
    if own.field in ("record_id", "updated_at"):
        return
    items = value[: limits.VALUES_PER_FIELD] if isinstance(value, list) else [value]
    if own.field in ("dea_schedules", "first_name", "middle_name", "last_name"):
        items = [text_of(items)]
    for index, item in enumerate(items):
        members = item if isinstance(item, dict) else {"value": item}
        # Name parts in any slot but the first are another name.
        slot = own.slot + index + (_OTHER_NAMES_SLOT if own.field == "other_names" else 0)
        for name, member in members.items():
            if (target := _member_target(own.field, name)) and (text := text_of(member)):
                yield target._replace(slot=slot), text


@lru_cache(maxsize=4096)
def _member_target(field: str, member: str) -> Target | None:
    """Only what belongs to the object: an address's own name or id is not the practitioner's."""
    name = plain_name(member)
    group = _MEMBERS.get(field, {})
    if name in group.get("itself", "name").split() or name in ("value", "text"):
        return _TARGETS[fold(field)]
    targets = target_of(group.get("prefix", "") + name), target_of(name)
    return next((one for one in targets if one and one.field in (field, *group.get("fields", "").split())), None)


def text_of(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list):
        return " ".join(filter(None, map(text_of, value)))
    return "" if value is None or isinstance(value, bool | dict) else str(value)
