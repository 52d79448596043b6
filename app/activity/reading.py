"""Turns rows into facts, and gives each the key that stops it from being counted twice."""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import lru_cache, partial
from hashlib import blake2b
from struct import Struct as Packing
from typing import Any, NamedTuple

import msgspec
import numpy as np
from xxhash import xxh3_128_hexdigest

from app.activity import cells
from app.activity.columns import FACT, PARTY, Layout
from app.activity.model import PLACES, Basis, Dimension, Fact, Mention
from app.records.columns import text_of
from app.records.sources import DateOrder
from app.records.standardize.dates import read_date, read_moment
from app.records.standardize.identifiers import npis_in
from app.records.standardize.text import CACHE, Invalid, fold, undo_number
from app.records.versions import to_micros

LONGEST = 200
# What stands in a dead letter for the private cells.
_TOKEN = re.compile(r"#[0-9a-f]{32}")
_HALVES = Packing(">qq")
# Ids that differ only in their last so many characters share a block.
_NEIGHBOURS = 4
_ABOUT = ("id", "date", "written", "drug", "drug_id", "generic", "pharmacy", "pharmacy_id", "payer", "payer_id")
_NOTHING = Decimal(0)


class Terms(NamedTuple):
    """What holds for all the rows of a table."""

    source: str
    secret: bytes
    accepted: int
    as_of: int | None = None
    # For rows with no date: the year that they sum, or else the day that their file speaks for.
    year: str = ""
    day: str = ""
    date_order: DateOrder | None = None
    decimal_mark: str = "."


class Read(NamedTuple):
    # All that may be kept of the row, by field. Read again, it gives the same.
    values: dict[str, Any]
    fault: str
    party: Mention | None


class Reader:
    def __init__(self, terms: Terms, layout: Layout) -> None:
        self.terms, self.layout = terms, layout
        amount = partial(cells.read_number, mark=terms.decimal_mark)
        readers: dict[str, Callable[[str], Any]] = {
            **dict.fromkeys(FACT, cells.read_name),
            **dict.fromkeys(("drug_id", "pharmacy_id", "payer_id"), cells.read_code),
            **dict.fromkeys(("cost", "net", "rebate"), amount),
            **dict.fromkeys(("claims", "doses_due", "doses_taken"), cells.read_count),
            **dict.fromkeys(("date", "written"), lambda text: read_date(text, terms.date_order)),
            "updated_at": lambda text: (moment := read_moment(text, terms.date_order)) and moment.isoformat(),
            "year": cells.read_year,
            "kind": cells.read_kind,
            "status": cells.read_status,
            "missed": cells.read_flag,
        }
        found = layout.columns
        self._fields = [(field, found[field], readers[field]) for field in FACT if field in found]
        self._party = tuple(field for field in PARTY if field in found)
        self._party_columns = [found[field] for field in self._party]
        self._private = [found.get(field, "") for field in ("id", "rx_number", "line", "patient", "detail")]
        self._is_dated = "date" in found or "written" in found
        self._hasher = blake2b(f"{terms.source}\n".encode(), key=terms.secret, digest_size=16)

    def read(self, raw: Mapping[str, Any]) -> Read:
        values: dict[str, Any] = {"kind": self.layout.kind}
        faults = []
        for field, column, read in self._fields:
            if text := _text(raw.get(column)):
                try:
                    if len(text) > LONGEST:
                        raise Invalid(f"has more than {LONGEST} characters")
                    if (value := read(text)) not in ("", None):
                        values[field] = value
                except Invalid as reason:
                    values[field] = text[:LONGEST]
                    faults.append(f"The {field} {reason}")
        if "claims" in self.layout.columns and self.layout.is_part_d:
            values.setdefault("claims", 0)
        party, identity = _party(self._party, tuple([_text(raw.get(one)) for one in self._party_columns]))
        try:
            self._add_token(values, identity, *[_text(raw.get(one)) if one else "" for one in self._private])
        except Invalid as reason:
            faults.append(f"The id {reason}")
        if not ("id" in values and values.get("status") == "reversed"):
            if self._is_dated and "date" not in values and "written" not in values:
                values["date"] = ""
                faults.append("The row has no date")
            elif party is None and values.keys().isdisjoint(_ABOUT):
                faults.append("The row has no practitioner, drug, date or id, so it may be a total")
        return Read(values, "; ".join(faults), party)

    def _add_token(
        self, values: dict[str, Any], party: str, id: str, rx_number: str, line: str, patient: str, detail: str
    ) -> None:
        """An `id` where the row has one. Otherwise a `stem`, which with the row's date and amounts is its key."""
        if _TOKEN.fullmatch(id):
            values["id"] = id
        elif (id := id and cells.read_id(id)) or (rx_number := rx_number and cells.read_id(rx_number)):
            space = values["kind"] if values["kind"] in ("payment", "appointment") else ""
            rest = undo_number(line)
            if not id:
                # A pharmacy numbers its own prescriptions, and every refill has the same number.
                pharmacy = values.get("pharmacy_id") or fold(values.get("pharmacy", ""))
                id, rest = rx_number, f"rx {pharmacy} {rest or values.get('date')}"
            values["id"] = f"#{self._hash(space, id[:-_NEIGHBOURS]).hex()[:16]}{self._hash(space, id, rest).hex()[:16]}"
        elif _TOKEN.fullmatch(detail):
            values["stem"] = detail
        elif patient or detail:
            # With the rest, so that it is not the same for one patient wherever they go.
            values["stem"] = f"#{self._hash(cells.read_code(patient), fold(detail), party, values.get('drug')).hex()}"

    def fact(self, read: Read, position: int) -> tuple[Fact, list[Mention | None]]:
        """Of a row with no fault. Its party, drug, pharmacy and payer are yet to be given their places."""
        values, terms = read.values, self.terms
        get, kind = values.get, values["kind"]
        basis: Basis = "written" if "written" in values else "day"
        if not (day := get("date") or get("written")):
            year = get("year") or terms.year
            day, basis = (f"{year}-12-31", "year") if year else (terms.day, "file")
        cost = get("cost", get("net", _NOTHING))
        net = values["net"] if "net" in values else cost - get("rebate", _NOTHING)
        cost, net, claims = int(cost.scaleb(PLACES)), int(net.scaleb(PLACES)), get("claims", 1)
        mentions = [
            read.party,
            _mention("drug", get("drug_id", ""), get("drug") or get("generic", "")),
            _mention("pharmacy", get("pharmacy_id", ""), get("pharmacy", "")),
            _mention("payer", get("payer_id", ""), get("payer", "")),
        ]
        status = get("status")
        is_reversal = status == "reversed" or (status == "cancelled" and kind != "appointment")
        if "id" in values:
            block, key = _HALVES.unpack(bytes.fromhex(values["id"][1:]))
            # A credit under the id of a charge adds to it, as in a ledger.
            key ^= cost < 0 and not is_reversal
        else:
            # CMS has one row a year for a prescriber and drug, so other amounts there are a correction.
            is_sum = self.layout.is_part_d and basis == "year"
            amounts = fold(get("generic", "")) if is_sum else (abs(cost), abs(claims), cost < 0 and not is_reversal)
            named = [read.party and read.party.code[:-32], *(one and one.code for one in mentions[1:])]
            block, key = _block(terms.source, day), _HALVES.unpack(self._hash(kind, get("stem"), named, amounts))[0]
        stated = to_micros(moment) if "updated_at" in values and (moment := read_moment(values["updated_at"])) else 0
        dated = min(stated or terms.as_of or terms.accepted, terms.accepted)
        if is_reversal:
            return Fact(block, key, dated, position, kind), []
        fact = Fact(
            block, key, dated, position, kind, day, get("written", ""), basis, claims=claims, cost=cost, net=net
        )
        if "doses_due" in values and "doses_taken" in values:
            fact.doses_due, fact.doses_taken = values["doses_due"], values["doses_taken"]
        if kind == "appointment" and ("missed" in values or status in ("kept", "missed")):
            fact.appointments, fact.missed = claims, claims * (status == "missed" or get("missed") == "yes")
        return fact, mentions

    def _hash(self, *parts: object) -> bytes:
        hasher = self._hasher.copy()
        hasher.update(msgspec.json.encode(parts))
        return hasher.digest()


def letter_of(read: Read) -> dict[str, str]:
    """What a dead letter keeps, in columns that are read as their names say."""
    party = msgspec.json.decode(read.party.name) if read.party else {}
    kept = {"procedure" if field == "stem" else field: str(value) for field, value in read.values.items()}
    return {f"practitioner_{field}": text for field, text in party.items()} | kept


class Repeats:
    """How often each key has come before in one file, in eight bytes a row."""

    def __init__(self) -> None:
        self._runs: list[np.ndarray[Any, np.dtype[np.int64]]] = []

    def count(self, keys: list[int]) -> list[int]:
        given = np.array(keys, np.int64)
        order = np.argsort(given, kind="stable")
        run = given[order]
        before = np.arange(len(run)) - run.searchsorted(run)
        for earlier in self._runs:
            before += earlier.searchsorted(run, "right") - earlier.searchsorted(run)
        while self._runs and len(self._runs[-1]) <= len(run):
            run = np.concatenate([self._runs.pop(), run])
            run.sort()
        self._runs.append(run)
        given[order] = before
        return list(given.tolist())


def _text(value: object) -> str:
    return value.strip() if type(value) is str else str(value) if type(value) is bool else text_of(value)


@lru_cache(maxsize=5 * CACHE)
def _party(fields: tuple[str, ...], texts: tuple[str, ...]) -> tuple[Mention | None, str]:
    """Also what tells the practitioner apart in a key, which the mention's code begins with."""
    cleaned = (cells.read_name(text[:LONGEST]) for text in texts)
    given = {field: text for field, text in zip(fields, cleaned, strict=True) if text}
    if not given:
        return None, ""
    if npis := npis_in(undo_number(given.get("npi", ""))):
        given["npi"] = npis[0]
    name = msgspec.json.encode(given)
    identity = npis[0] if npis else _digest(" ".join(fold(undo_number(one)) for one in given.values()))
    return Mention("party", identity + xxh3_128_hexdigest(name), name.decode()), identity


@lru_cache(maxsize=CACHE)
def _mention(dimension: Dimension, code: str, name: str) -> Mention | None:
    return Mention(dimension, code or name.upper().rstrip("."), name) if code or name else None


@lru_cache(maxsize=CACHE)
def _block(source: str, day: str) -> int:
    return int(_digest(f"{source}/{day}")[:15], 16)


def _digest(text: str) -> str:
    return xxh3_128_hexdigest(text.encode())
