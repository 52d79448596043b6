"""What only the embedded back end must do."""

import sqlite3
from contextlib import closing

import pytest

from app.errors import MasterfileError, Unavailable
from app.mappers.backend import open_backend
from app.mappers.log import Message
from app.records import limits
from app.settings import Settings


@pytest.mark.parametrize("name", ["store.db", "control.db", "log.db"])
def test_a_file_from_a_newer_version_is_refused(backend, name):
    with closing(sqlite3.connect(backend.settings.data / name)) as connection:
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(MasterfileError, match="newer Masterfile"):
        open_backend(backend.settings)


def test_a_damaged_file_or_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "store.db").write_bytes(b"not a database" * 100)
    for folder, said in ((tmp_path, "store.db is damaged"), (tmp_path / "store.db" / "data", "cannot be used")):
        with pytest.raises(Unavailable, match=said):
            open_backend(Settings(backend="embedded", data=folder))


def test_only_its_owner_can_enter_a_new_data_folder(backend):
    assert backend.settings.data.stat().st_mode & 0o077 == 0


def test_past_the_limit_on_waiting_records_the_log_refuses_until_they_are_worked_off(backend):
    backend.log.append([Message(0, b"", 1), Message(0, b"", limits.BACKLOG_RECORDS + 1)])
    with pytest.raises(Unavailable, match="waiting for a worker"):
        backend.log.append([Message(0, b"", 1)])
    backend.log.finish(backend.log.peek("records", 10))
    backend.log.append([Message(0, b"next", 1)])
    assert backend.log.peek("records", 10).bodies == [b"next"]


def test_one_process_has_a_topic_at_a_time(backend):
    with (
        open_backend(backend.settings) as other,
        backend.log.turn("records", wait=False) as ours,
        other.log.turn("records", wait=False) as same,
        other.log.turn("stored", wait=False) as another,
    ):
        assert (ours, same, another) == (True, False, True)
