"""Signing in and out. Sessions, links and attempts are in the store, so every API process agrees about them."""

import hashlib
import secrets
from collections.abc import Iterator

from app.errors import Throttled
from app.mappers.store import Store
from app.mappers.stored.access import Ticket, User
from app.records.versions import now
from app.services.users import find_user, is_password_of, user_name

_MINUTE = 60_000_000
SESSION_HOURS, LINK_HOURS, WINDOW_MINUTES = 10, 24, 10
# In each window, for one name and from one address. All who come through a proxy have its address.
_TRIES_A_NAME, _TRIES_AN_ADDRESS = 5, 100


def sign_in(store: Store, name: str, password: str, address: str) -> tuple[User, str] | None:
    """Gives the session's secret. A try is counted before it is judged, so a burst of them gains nothing."""
    name = user_name(name)[:100]
    tries = [_count_try(store, f"from {address}", _TRIES_AN_ADDRESS), _count_try(store, f"as {name}", _TRIES_A_NAME)]
    user = store.users.one(name) if name.isascii() else None
    if not is_password_of(user, password) or user is None:
        return None
    store.write(store.tickets.changes({}, [*tries, *_expired(store)]))
    return user, start_session(store, user)


def start_session(store: Store, user: User) -> str:
    return _issue(store, "session", user, SESSION_HOURS)


def user_of(store: Store, secret: str) -> User | None:
    return _holder(store, _key("session", secret))


def sign_out(store: Store, secret: str) -> None:
    store.write(store.tickets.changes({}, [_key("session", secret)]))


def make_link(store: Store, name: str) -> str:
    """The path of a link that signs somebody in once."""
    return f"/sign-in/{_issue(store, 'link', find_user(store, name), LINK_HOURS)}"


def follow_link(store: Store, secret: str) -> tuple[User, str] | None:
    user = _holder(store, _key("link", secret))
    used = Ticket("", secrets.token_hex(8), now() + LINK_HOURS * 60 * _MINUTE)
    if user is None or store.tickets.claim(_key("used", secret), used) != used:
        return None
    return user, start_session(store, user)


def _issue(store: Store, kind: str, user: User, hours: int) -> str:
    secret = secrets.token_urlsafe(32)
    store.write(store.tickets.changes({_key(kind, secret): Ticket(user.name, user.seal, now() + hours * 60 * _MINUTE)}))
    return secret


def _holder(store: Store, key: str) -> User | None:
    ticket = store.tickets.one(key)
    user = store.users.one(ticket.user) if ticket and ticket.expires > now() else None
    return user if ticket and user and user.seal == ticket.seal and not user.disabled else None


def _count_try(store: Store, who: str, most: int) -> str:
    window = now() // (WINDOW_MINUTES * _MINUTE)
    ends = (window + 1) * WINDOW_MINUTES * _MINUTE
    slots = [_key("try", f"{who} {window} {slot}") for slot in range(most)]
    own, taken = Ticket("", secrets.token_hex(8), ends), store.tickets.get(slots)
    for slot in slots:
        if slot not in taken and store.tickets.claim(slot, own) == own:
            return slot
    raise Throttled("Too many tries", (ends - now()) // 1_000_000 + 1)


def _expired(store: Store) -> Iterator[str]:
    moment = now()
    return (key for key, ticket in store.tickets.scan() if ticket.expires < moment)


def _key(kind: str, secret: str) -> str:
    return f"{kind} {hashlib.sha256(secret.encode(errors='replace')).hexdigest()}"
