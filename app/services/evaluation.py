"""How well the groups agree with a user's labels, counted in pairs of records."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from itertools import islice

from msgspec import Struct

from app.errors import BadInput
from app.lots import in_lots
from app.mappers.store import Store
from app.records.model import make_ref, split_ref
from app.services.sources import list_sources


class Evaluation(Struct):
    # Null where there are no pairs to count.
    precision: float | None
    recall: float | None
    f1: float | None
    false_pairs: int
    missed_pairs: int
    records: int
    # Labelled, but not stored. Each counts as a practitioner of its own.
    missing_records: int
    # The first few, as SOURCE/RECORD_ID.
    missing_examples: list[str]
    # The whole queue, and how many of the wrong pairs it would put right.
    reviews: int
    missed_pairs_in_review: int
    false_pairs_in_review: int


def evaluate(store: Store, people: Mapping[str, str]) -> Evaluation:
    """`people` has each labelled record's person, by ref."""
    people = _under_stored_names(store, people)
    ids = {
        ref: node.practitioner for lot in in_lots(people) for ref, node in store.nodes.get(lot).items() if node.facts
    }
    if not ids:
        sources = ", ".join(sorted({split_ref(ref)[0][:64] for ref in people})[:5])
        raise BadInput(
            f"No labelled record is stored. The file's sources are {sources}" if people else "It has no labels"
        )
    right = _pairs((people[ref], number) for ref, number in ids.items())
    linked, wanted = _pairs(ids.values()), _pairs(people.values())

    def matches_between(left: Iterable[str], right: Iterable[str]) -> tuple[int, int]:
        """Of the labelled pairs across two sides: those of one person, and all."""
        ours, theirs = (Counter(people[ref] for ref in side if ref in ids) for side in (left, right))
        return sum(count * theirs[person] for person, count in ours.items()), ours.total() * theirs.total()

    reviews = missed_held = false_held = 0
    for _, review in store.reviews.scan():
        same, across = matches_between(review.left, review.right)
        reviews += 1
        missed_held += same if review.obstacle else 0
        false_held += 0 if review.obstacle else across - same
    return Evaluation(
        _share(right, linked),
        _share(right, wanted),
        _share(2 * right, linked + wanted),
        linked - right,
        wanted - right,
        len(people),
        len(people) - len(ids),
        list(islice((ref for ref in people if ref not in ids), 3)),
        reviews,
        missed_held,
        false_held,
    )


def _under_stored_names(store: Store, people: Mapping[str, str]) -> dict[str, str]:
    """A source may be written in another case, where that can mean only one."""
    names = [source.name for source in list_sources(store)]
    spellings = Counter(map(str.lower, names))
    stored = {name.lower(): name for name in names if spellings[name.lower()] == 1}
    found: dict[str, str] = {}
    for ref, person in people.items():
        source, record_id = split_ref(ref)
        if found.setdefault(make_ref(stored.get(source.lower(), source), record_id), person) != person:
            raise BadInput(f"It gives {ref} a second person")
    return found


def _pairs(labels: Iterable[Hashable]) -> int:
    return sum(size * (size - 1) // 2 for size in Counter(labels).values())


def _share(part: int, whole: int) -> float | None:
    return round(part / whole, 5) if whole else None
