"""Who a browser's request is from. The API never accepts these cookies, so no page can be made to call it."""

import hashlib
import hmac
from urllib.parse import urlsplit

import falcon
from falcon.asgi import Request

from app.mappers.store import Store
from app.mappers.stored.access import ApiKey, User
from app.rest.operations import Forbidden
from app.services import sessions

COOKIE, TOKEN_HEADER = "masterfile_session", "X-CSRF-Token"
NOBODY = ApiKey("", "feed", None, 0)
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def signed_in(store: Store, request: Request) -> ApiKey:
    """What changes anything must come from one of our own pages."""
    key = whoever(store, request)
    if key is NOBODY:
        raise falcon.HTTPUnauthorized(description="Sign in first")
    if request.method != "GET" or request.is_websocket:
        require_own_origin(request)
    if request.method != "GET":
        require_token(secret_of(request), request.get_header(TOKEN_HEADER) or "")
    return key


def anybody(store: Store, request: Request) -> ApiKey:
    if request.method != "GET":
        require_own_origin(request)
    return NOBODY


def whoever(store: Store, request: Request) -> ApiKey:
    secret = secret_of(request)
    user = sessions.user_of(store, secret) if secret else None
    return key_of(user) if user else NOBODY


def key_of(user: User) -> ApiKey:
    """No key's name has an @, so decisions and events tell the two apart."""
    return ApiKey(f"@{user.name}", user.role, None, user.created_at)


def secret_of(request: Request, name: str = COOKIE) -> str:
    return next(iter(request.get_cookie_values(name) or ()), "")


def token_for(secret: str) -> str:
    return hashlib.sha256(f"token {secret}".encode()).hexdigest()


def require_token(secret: str, given: str) -> None:
    if not secret or not hmac.compare_digest(token_for(secret).encode(), given.encode()):
        raise Forbidden("This page is out of date: reload it, and try again")


def require_own_origin(request: Request) -> None:
    """Browsers always name the origin of a form or a socket. Other clients carry nobody else's cookie."""
    origin = request.get_header("Origin")
    if origin is not None and origin.partition("://")[2].lower() != (request.get_header("Host") or "").lower():
        raise Forbidden("The request came from another site, or through a proxy that changes the Host header")


def cookie(request: Request, name: str, value: str) -> str:
    """Without a value, it is removed. Only this machine itself may have one over plain HTTP."""
    local = request.scheme == "http" and urlsplit(f"//{request.get_header('Host')}").hostname in _LOOPBACK
    return (
        f"{name}={value}; Path=/; HttpOnly; SameSite=Lax{'' if local else '; Secure'}{'' if value else '; Max-Age=0'}"
    )
