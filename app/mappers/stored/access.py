"""Who may do what, and where the trail of what they did stands."""

from typing import Literal

from msgspec import Struct

Role = Literal["feed", "reader", "steward", "admin"]
StaffRole = Literal["reader", "steward", "admin"]


class AuditHead(Struct, frozen=True):
    """Where the audit trail stands. Shelves are numbered, and sealed <= closed <= open."""

    # Events are written to this shelf.
    open: int = 0
    # The first that may still take a write, and the first whose events are not in segments.
    closed: int = 0
    sealed: int = 0
    # How many events the segments hold.
    count: int = 0


class AuditSent(Struct):
    # How many of the sealed events Kafka has confirmed.
    revision: int


class ApiKey(Struct):
    name: str
    role: Role
    source: str | None
    created_at: int
    revoked: bool = False


class User(Struct):
    name: str
    role: StaffRole
    # An argon2 hash, or empty.
    password: str
    # Each of their sessions and links has it too, so changing it ends them all.
    seal: str
    created_at: int
    disabled: bool = False


class Ticket(Struct):
    """A session, a sign-in link or a try at signing in, under the hash of its secret."""

    user: str
    seal: str
    expires: int
