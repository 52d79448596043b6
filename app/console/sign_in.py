"""The only pages that need no session."""

import re
import secrets
from dataclasses import replace

from app.console import gate
from app.console.views import Go, View, action, page
from app.errors import Throttled
from app.mappers.stored.access import User
from app.rest.operations import ANYONE, Call, Model
from app.services import sessions

# Ties the form to the browser that was given it, so that nobody can be signed in as somebody else.
_FORM_COOKIE = "masterfile_form"
# A path on this site. Browsers read a backslash as a slash, and pass over tabs.
_OWN_PATH = re.compile(r"/(?!/)[!-\[\]-~]{0,2000}")


class Next(Model):
    next: str = "/"


class Credentials(Next):
    name: str = ""
    password: str = ""
    token: str = ""


def show_sign_in(call: Call) -> View:
    return _form(call, call.query.next)


def sign_in(call: Call) -> View | Go:
    given: Credentials = call.body
    secret = gate.secret_of(call.request, _FORM_COOKIE)
    if not secret:
        message = "Your browser kept no cookie. From another machine, the console must be reached by HTTPS."
        return _form(call, given.next, message, 403)
    gate.require_token(secret, given.token)
    try:
        found = sessions.sign_in(call.backend.store, given.name, given.password, call.request.remote_addr)
    except Throttled as error:
        refusal = _form(call, given.next, f"Too many tries. Wait {error.seconds // 60 + 1} min, and try again.", 429)
        return replace(refusal, headers={**refusal.headers, "Retry-After": str(error.seconds)})
    if found is None:
        return _form(call, given.next, "That name and password do not match.", 401, given.name)
    return _enter(call, *found, given.next)


def follow_link(call: Call) -> View | Go:
    found = sessions.follow_link(call.backend.store, call.path["secret"])
    if found:
        return _enter(call, *found, "/")
    if gate.whoever(call.backend.store, call.request) is not gate.NOBODY:
        return Go("/")
    return _form(call, "/", "That link has been used or has expired. `masterfile users link` makes another.", 401)


def _enter(call: Call, user: User, secret: str, back: str) -> Go:
    headers = {"Set-Cookie": gate.cookie(call.request, gate.COOKIE, secret)}
    return Go(back if _OWN_PATH.fullmatch(back) else "/", headers=headers)


def _form(call: Call, back: str, message: str = "", status: int = 200, name: str = "") -> View:
    secret = gate.secret_of(call.request, _FORM_COOKIE)
    secret = secret if re.fullmatch("[0-9a-f]{32}", secret) else secrets.token_hex(16)
    context = {"next": back, "message": message, "name": name[:100], "token": gate.token_for(secret)}
    return View("sign_in.html", context, status, {"Set-Cookie": gate.cookie(call.request, _FORM_COOKIE, secret)})


OPERATIONS = [
    page("/sign-in", show_sign_in, ANYONE, Next),
    action("/sign-in", sign_in, ANYONE, Credentials),
    page("/sign-in/{secret}", follow_link, ANYONE),
]
