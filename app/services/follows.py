"""Setting up, inspecting and ending the following of a table. Its position is the memo of a lane of its own."""

from collections.abc import Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from app.errors import Conflict, MasterfileError, NotFound
from app.mappers.relational.database import Database
from app.mappers.relational.pages import can_continue
from app.mappers.rows import Step
from app.mappers.store import Store
from app.pipeline.failures import outlast
from app.records.following import Bookmark, Follow, Mode, Position
from app.records.sources import check_name
from app.records.versions import now, to_text


class FollowStatus(Struct):
    source: str
    table: str
    phase: str
    copied: int
    position: str
    saved_at: str | None
    # These need the database. `behind` counts changes, and is null if some were lost.
    mode: Mode | None = None
    behind: int | None = None
    lag_seconds: float | None = None


def script(database: Database, follow: Follow, mode: Mode | None, key: Sequence[str], reader: str | None) -> str:
    """Replaces whatever an earlier script made. Without a mode, only removes it."""
    with database.capture(follow) as capture:
        statements = capture.removal() + (capture.creation(mode, key, reader) if mode else [])
    return "".join(f"{statement};\n" for statement in ("BEGIN", *statements, "COMMIT"))


def start_following(store: Store, database: Database, source: str, follow: Follow) -> None:
    if store.follows.one(check_name(source)) is None:
        # A mistyped name is not remembered.
        with database.capture(follow) as capture:
            capture.begin(reading_table=True)
        _rewind(store, source)
    if (standing := store.follows.claim(source, follow)) != follow:
        raise Conflict(f"The source {source} follows {standing}. First run: masterfile follow forget {source}")


def reset(store: Store, source: str) -> None:
    find_follow(store, source)
    _rewind(store, source)


def forget(store: Store, source: str) -> None:
    reset(store, source)
    store.write(store.follows.changes({}, [source]))


def find_follow(store: Store, source: str) -> Follow:
    follow = store.follows.one(check_name(source))
    if follow is None:
        raise NotFound(f"The source {source} follows no table: name one with `masterfile follow start --table`")
    return follow


def list_follows(store: Store) -> list[FollowStatus]:
    return [follow_status(store, name, None) for name in sorted(name for name, _ in store.follows.scan())]


def follow_status(store: Store, source: str, database: Database | None) -> FollowStatus:
    follow = find_follow(store, source)
    step, bookmark = open_bookmark(store, source)
    position = bookmark.position
    saved_at = to_text(step.previous) if position.mark else None
    status = FollowStatus(source, str(follow), position.phase, position.copied, position.mark, saved_at)
    if database:
        with database.capture(follow) as capture:
            token, status.mode, _ = capture.begin(reading_table=False)
            if position.mark and can_continue(capture, position, token):
                status.behind, oldest = capture.lag(position.mark, position.window)
                status.lag_seconds = max(now() - oldest, 0) / 1e6 if oldest else 0
    return status


def _rewind(store: Store, source: str) -> None:
    def attempt() -> None:
        step, bookmark = open_bookmark(store, source)
        store.commit(step, msgspec.json.encode(replace(bookmark, position=Position(), busy=False)))

    outlast(attempt, patience=30)


def open_bookmark(store: Store, source: str) -> tuple[Step, Bookmark]:
    step = store.begin(f"follow-{source}")
    bookmark = msgspec.json.decode(step.memo or b"{}", type=Bookmark)
    if bookmark.format > 1:
        raise MasterfileError(f"The position of {source} has format {bookmark.format}, which needs a newer Masterfile")
    return step, bookmark
