"""API keys. Only their hashes are stored; a key has 256 random bits, so a fast hash is enough."""

import hashlib
import secrets

from app.errors import BadInput, Conflict, NotFound
from app.mappers.store import Store
from app.mappers.stored.access import ApiKey, Role
from app.records.sources import check_name
from app.records.versions import now


def create_key(store: Store, name: str, role: Role, source: str | None = None) -> str:
    check_name(name, "key")
    if (role == "feed") != (source is not None):
        raise BadInput("A feed key needs --source, and no other role takes it")
    if any(key.name == name and not key.revoked for key in list_keys(store)):
        raise Conflict(f"A key named {name} exists: choose another name, or revoke it first")
    secret = f"mf_{secrets.token_urlsafe(32)}"
    store.write(store.api_keys.changes({_hash(secret): ApiKey(name, role, source and check_name(source), now())}))
    return secret


def authenticate(store: Store, secret: str) -> ApiKey | None:
    key = store.api_keys.one(_hash(secret))
    return key if key and not key.revoked else None


def list_keys(store: Store) -> list[ApiKey]:
    return sorted((key for _, key in store.api_keys.scan()), key=lambda key: key.created_at)


def revoke_key(store: Store, name: str) -> None:
    named = {digest: key for digest, key in store.api_keys.scan() if key.name == name and not key.revoked}
    if not named:
        raise NotFound(f"There is no key named {name} in use")
    for key in named.values():
        key.revoked = True
    store.write(store.api_keys.changes(named))


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
