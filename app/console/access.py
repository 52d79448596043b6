"""One's own account, and for administrators the users and API keys."""

from app.console import gate
from app.console.views import Go, View, action, page
from app.errors import BadInput, Conflict
from app.mappers.stored.access import Role, StaffRole, User
from app.rest.operations import READERS, Call, Model
from app.services import keys, sessions, users

_ADMINS: tuple[Role, ...] = ("admin",)


class NewPassword(Model):
    current: str = ""
    password: str = ""
    again: str = ""


class Roled(Model):
    role: StaffRole


class NewUser(Roled):
    name: str


class Switch(Model):
    disabled: bool


class NewKey(Model):
    name: str
    role: Role
    source: str | None = None


def show_account(call: Call) -> View:
    return View("account.html", {"has_password": bool(_me(call).password), "shortest": users.SHORTEST})


def change_password(call: Call) -> Go:
    store, me, given = call.backend.store, _me(call), call.body
    if given.password != given.again:
        raise BadInput("The two new passwords differ")
    if me.password and not sessions.sign_in(store, me.name, given.current, call.request.remote_addr):
        raise BadInput("That is not your present password")
    secret = sessions.start_session(store, users.set_password(store, me.name, given.password))
    return Go("/", headers={"Set-Cookie": gate.cookie(call.request, gate.COOKIE, secret)})


def sign_out(call: Call) -> Go:
    sessions.sign_out(call.backend.store, gate.secret_of(call.request))
    return Go("/sign-in", headers={"Set-Cookie": gate.cookie(call.request, gate.COOKIE, "")})


def show_access(call: Call) -> View:
    return _access(call)


def add_user(call: Call) -> View:
    return _with_link(call, users.create_user(call.backend.store, call.body.name, call.body.role, None).name)


def reset_user(call: Call) -> View:
    return _with_link(call, users.forget_password(call.backend.store, _another(call)).name)


def change_role(call: Call) -> View:
    users.set_role(call.backend.store, _another(call), call.body.role)
    return _access(call)


def switch_user(call: Call) -> View:
    users.set_disabled(call.backend.store, _another(call), call.body.disabled)
    return _access(call)


def add_key(call: Call) -> View:
    given = call.body
    secret = keys.create_key(call.backend.store, given.name, given.role, given.source)
    return _access(call, f"The key {given.name}. It cannot be shown again.", secret)


def revoke_key(call: Call) -> View:
    keys.revoke_key(call.backend.store, call.path["name"])
    return _access(call)


def _me(call: Call) -> User:
    return users.find_user(call.backend.store, call.key.name.removeprefix("@"))


def _another(call: Call) -> str:
    if users.user_name(call.path["name"]) == _me(call).name:
        raise Conflict("Another administrator must do that, so that you cannot lock everybody out")
    return call.path["name"]


def _with_link(call: Call, name: str) -> View:
    link = (call.request.get_header("Origin") or call.request.prefix) + sessions.make_link(call.backend.store, name)
    return _access(call, f"Give {name} this link. It works once, within a day; they can then choose a password.", link)


def _access(call: Call, about: str = "", secret: str = "") -> View:
    store = call.backend.store
    return View(
        "access.html",
        {"users": users.list_users(store), "keys": keys.list_keys(store), "about": about, "secret": secret},
    )


OPERATIONS = [
    page("/account", show_account, READERS),
    action("/account/password", change_password, READERS, NewPassword),
    action("/sign-out", sign_out, READERS),
    page("/access", show_access, _ADMINS),
    action("/access/users", add_user, _ADMINS, NewUser),
    action("/access/users/{name}/reset", reset_user, _ADMINS),
    action("/access/users/{name}/role", change_role, _ADMINS, Roled),
    action("/access/users/{name}/switch", switch_user, _ADMINS, Switch),
    action("/access/keys", add_key, _ADMINS, NewKey),
    action("/access/keys/{name}/revoke", revoke_key, _ADMINS),
]
