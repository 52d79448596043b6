"""Divides a stage's output into messages that Kafka takes."""

from msgspec.structs import replace

from app.lots import in_lots
from app.mappers.kafka.topics import MESSAGE_BYTES
from app.pipeline.feed import Change
from app.pipeline.messages import Changed, Grouped, Linked, encode

_ROOM = MESSAGE_BYTES * 9 // 10
_IDS_A_MESSAGE = 10_000
_MOST_BATCHES = 1000


def split_linked(linked: Linked) -> list[bytes]:
    """To be sent in order: the parts that it completes travel last."""
    body = encode(linked)
    if len(body) <= _ROOM:
        return [body]
    fields = ("records", "surveyed", "rescore", "refresh", "regroup", "vacated", "parts")
    items = [(field, item) for field in fields for item in getattr(linked, field)]
    if len(items) == 1:
        # One record with more links than a message holds. The grouper can find them itself.
        return [encode(Linked(rescore=[linked.records[0].ref], batches=linked.batches))]
    bodies = []
    for half in (items[: len(items) // 2], items[len(items) // 2 :]):
        piece = Linked(rules=linked.rules, batches=sorted(linked.all_batches())[:_MOST_BATCHES])
        for field, item in half:
            getattr(piece, field).append(item)
        piece.blocks = {key: linked.blocks[key] for one in piece.records for key in one.keys if key in linked.blocks}
        bodies += split_linked(piece)
    return bodies


def split_grouped(grouped: Grouped, lanes: int) -> list[list[bytes]]:
    """For each lane, its share of the ids. Every lane hears of the step, in its last message."""
    by_lane = []
    for lane in range(lanes):
        *first, last = [*in_lots((id for id in grouped.ids if id % lanes == lane), _IDS_A_MESSAGE)] or [[]]
        early = [replace(grouped, ids=ids, lane=lane, revision=0) for ids in first]
        by_lane.append([encode(message) for message in (*early, replace(grouped, ids=last, lane=lane))])
    return by_lane


def fit_change(change: Change) -> bytes:
    body = encode(Changed(change))
    if len(body) <= _ROOM:
        return body
    ids = {name: getattr(change, name)[:_IDS_A_MESSAGE] for name in ("merged_from", "split_from", "split_into")}
    return encode(Changed(oversized=replace(change, practitioner=None, **ids)))
