"""The people who sign in to the console. Only argon2 hashes of their passwords are stored."""

import secrets
import threading
from functools import cache
from unicodedata import normalize

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError
from msgspec.structs import replace

from app.errors import BadInput, Conflict, NotFound
from app.mappers.store import Store
from app.mappers.stored.access import StaffRole, User
from app.records.sources import check_name
from app.records.versions import now

SHORTEST, LONGEST = 12, 200
_hasher = PasswordHasher()
# Each takes 64 MB.
_hashing = threading.BoundedSemaphore(2)


def user_name(text: str) -> str:
    return text.strip().lower()


def create_user(store: Store, name: str, role: StaffRole, password: str | None) -> User:
    """Without a password, they can come in only by a link, and then choose one."""
    name = check_name(user_name(name), "user")
    user = User(name, role, _hash(name, password) if password is not None else "", _new_seal(), now())
    if store.users.claim(name, user) != user:
        raise Conflict(f"A user named {name} exists")
    return user


def find_user(store: Store, name: str) -> User:
    user = store.users.one(check_name(user_name(name), "user"))
    if user is None:
        raise NotFound(f"There is no user named {user_name(name)}")
    return user


def list_users(store: Store) -> list[User]:
    return [user for _, user in sorted(store.users.scan())]


def set_password(store: Store, name: str, password: str) -> User:
    """Ends their sessions and links."""
    hashed = _hash(user_name(name), password)
    return _save(store, replace(find_user(store, name), password=hashed, seal=_new_seal()))


def forget_password(store: Store, name: str) -> User:
    """Ends their sessions and links. They need a new link to come in."""
    return _save(store, replace(find_user(store, name), password="", seal=_new_seal()))


def set_role(store: Store, name: str, role: StaffRole) -> User:
    return _save(store, replace(find_user(store, name), role=role))


def set_disabled(store: Store, name: str, disabled: bool) -> User:
    """Ends their sessions and links. A name is never freed, so that the audit trail means one person by it."""
    return _save(store, replace(find_user(store, name), disabled=disabled, seal=_new_seal()))


def is_password_of(user: User | None, password: str) -> bool:
    """Takes as long for a name that nobody has."""
    try:
        with _hashing:
            _hasher.verify((user and user.password) or _decoy(), _encoded(password[: LONGEST + 1]))
    except VerifyMismatchError:
        return False
    return bool(user and user.password and not user.disabled)


def _save(store: Store, user: User) -> User:
    store.write(store.users.changes({user.name: user}))
    return user


def _hash(name: str, password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise BadInput(f"A password has from {SHORTEST} to {LONGEST} characters")
    if len(set(password.lower().replace(name, "").replace("password", "").replace("masterfile", ""))) < 5:
        raise BadInput("That password is too easy to guess")
    with _hashing:
        return _hasher.hash(_encoded(password))


def _encoded(password: str) -> bytes:
    """Keyboards differ in how they spell an accent."""
    return normalize("NFKC", password).encode(errors="surrogatepass")


def _new_seal() -> str:
    return secrets.token_hex(8)


@cache
def _decoy() -> str:
    return _hasher.hash(secrets.token_bytes())
