import pytest

from app.services import loading
from tests.feeds.support import load, roster


@pytest.fixture
def interrupted(masterfile, monkeypatch):
    """A file of 25 rows, of which two lots of 10 were accepted."""
    monkeypatch.setattr(loading, "TURN_RECORDS", 10)

    def crash(rows):
        if rows == 20:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        load(masterfile, roster(25), on_progress=crash)
    return roster(25)


@pytest.mark.both_back_ends
def test_the_same_file_resumes_where_it_stopped(masterfile, interrupted):
    status = load(masterfile, interrupted)
    assert (status.resumed_after, status.accepted, status.new, len(masterfile.ids())) == (20, 5, 5, 25)
    again = load(masterfile, interrupted)
    assert (again.resumed_after, again.unchanged) == (0, 25)
    assert masterfile.problems() == []


def test_another_file_starts_from_its_beginning(masterfile, interrupted):
    status = load(masterfile, [interrupted[0] | {"City": "Salem"}, *interrupted[1:]])
    assert (status.resumed_after, status.changed, status.new) == (0, 1, 5)


def test_so_does_the_same_file_once_something_else_has_come(masterfile, interrupted):
    masterfile.delete("a", "r0")
    assert (load(masterfile, interrupted).resumed_after, len(masterfile.ids())) == (0, 25)
