"""Which version is current."""

from hypothesis import given
from hypothesis import strategies as st

from app.records.versions import DAY, Stamp, Standing, settle

STAMPS = st.lists(st.tuples(st.none() | st.integers(0, 5), st.sampled_from(["x", "y", ""])), min_size=1, max_size=8)


@given(STAMPS)
def test_following_the_current_version_agrees_with_settling_all_of_them(events):
    stamps, standing = [], None
    for day, (date, digest) in enumerate(events, 10):
        stamp = Stamp(day * DAY if date is None or not digest else date * DAY, day * DAY, digest)
        stamps.append(stamp)
        if standing and standing.is_followed_by(stamp):
            assert settle([standing.since, standing.current, stamp]) == settle(stamps)
        standing = settle(stamps)


def test_repeating_an_undated_record_does_not_make_it_more_recent():
    first, again = Stamp(DAY, DAY, "x"), Stamp(9 * DAY, 9 * DAY, "x")
    assert settle([again, first]) == Standing(again, first)
    assert settle([again, first]).day == 1
    assert settle([again, Stamp(5 * DAY, 5 * DAY, "y"), first]).day == 9
