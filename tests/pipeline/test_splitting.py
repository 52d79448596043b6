"""Messages of any size are divided to fit Kafka."""

from app.agents.splitting import split_grouped, split_linked
from app.mappers.kafka.topics import MESSAGE_BYTES
from app.matching.blocks import BlockState
from app.pipeline.messages import Grouped, Linked, Scored, decode


def test_links_are_divided_with_the_parts_last_and_one_huge_record_is_left_to_the_grouper():
    records = [Scored(f"a/{number}", 1, None, (number,), [("b/" + "x" * 200, 1, 900)] * 5) for number in range(3000)]
    huge = Scored("a/huge", 1, None, (), [(f"b/{number}", 1, 900) for number in range(100_000)])
    whole = Linked([huge, *records], {7: BlockState(crowded=True)}, refresh=["c/1"], vacated=[3], parts=["batch/0"])
    bodies = split_linked(whole)
    pieces = [decode(body, Linked) for body in bodies]
    assert max(map(len, bodies)) < MESSAGE_BYTES
    assert [record for piece in pieces for record in piece.records] == records
    assert [ref for piece in pieces for ref in piece.rescore] == ["a/huge"]
    assert [piece.blocks for piece in pieces if records[7] in piece.records] == [whole.blocks]
    assert (pieces[-1].refresh, pieces[-1].vacated, pieces[-1].parts) == (["c/1"], [3], ["batch/0"])


def test_every_lane_hears_of_a_step_once_it_has_all_its_ids():
    ids = [2 * number for number in range(25_000)]
    even, odd = ([decode(body, Grouped) for body in lane] for lane in split_grouped(Grouped(ids, revision=9), 2))
    assert [id for message in even for id in message.ids] == ids
    assert ([message.revision for message in even], odd) == ([0, 0, 9], [Grouped([], 1, 9)])
