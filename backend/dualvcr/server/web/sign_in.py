"""Signing in with the pairing token. The cookie holds the token itself, so revoking one ends the other."""

from __future__ import annotations

import hashlib
from urllib.parse import unquote, urlsplit

from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dualvcr.server.web.context import PREFIX, backend
from dualvcr_db.sessions.authors import Member

pages = Blueprint("sign_in", __name__)

_OPEN_TO_ALL = ("web.static", "web.sign_in.sign_in")


def require_member() -> ResponseReturnValue | None:
    """Identify the member by their cookie before each request, and answer with the sign-in page if that fails."""
    # A browser names the origin of every POST, and the app has refused all but its own.
    if request.method == "POST" and "Origin" not in request.headers:
        abort(403, "A change must come from one of these pages.")
    if request.endpoint in _OPEN_TO_ALL:
        return None
    g.member = _identify(request.cookies.get(_cookie_name(), ""))
    return None if g.member else (render_template("sign_in.html", next=_wanted_page()), 401)


def landing() -> str:
    """Render the page that a pairing link leads to. The token is in the fragment, which only its script can see."""
    return render_template("sign_in.html")


@pages.post("/sign-in")
def sign_in() -> ResponseReturnValue:
    """Check a token or a pairing link, set the cookie, and go on to the page that was wanted."""
    _, is_link, token = request.form["token"].strip().rpartition("#token=")
    token = unquote(token) if is_link else token
    wanted = _own_page(request.form.get("next", ""))
    if not _identify(token):
        return render_template("sign_in.html", error="That link is wrong, or has been revoked.", next=wanted), 401
    response = redirect(wanted or url_for("web.sessions.listed"), 303)
    is_encrypted = request.headers["Origin"].startswith("https:")
    response.set_cookie(_cookie_name(), token, path=PREFIX, httponly=True, samesite="Strict", secure=is_encrypted)
    return response


@pages.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    """Delete the cookie."""
    response = redirect(url_for("web.sessions.listed"), 303)
    response.delete_cookie(_cookie_name(), path=PREFIX)
    return response


def _wanted_page() -> str:
    """Return the page to show after signing in: the one asked for, or the one whose form was sent."""
    return _own_page(request.url if request.method == "GET" else request.referrer or "")


def _own_page(address: str) -> str:
    """Return the path and query of an address if they are of the web app, so that no redirect can lead elsewhere."""
    try:
        parts = urlsplit(address)
    except ValueError:
        return ""
    is_ours = parts.path.startswith(f"{PREFIX}/") and address.isprintable()
    return parts._replace(scheme="", netloc="", fragment="").geturl() if is_ours else ""


def _identify(token: str) -> Member | None:
    return backend().access.identify(token, backend().store.members)


def _cookie_name() -> str:
    """Return a cookie name for this host and port. Cookies ignore ports, and two servers may share a machine."""
    return f"dualvcr-{hashlib.sha256(request.host.encode()).hexdigest()[:8]}"
