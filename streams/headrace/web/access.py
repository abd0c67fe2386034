"""Who may use the web server."""

import hmac
import socket
from ipaddress import ip_address
from typing import Any

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from headrace.errors import HeadraceError
from headrace.settings import Deployment

_PROBES = ("/healthz", "/readyz")
_COOKIE = "headrace_token"


def check(deployment: Deployment) -> None:
    host = deployment.host
    if not deployment.token and not (
        host == "localhost" or (_is_address(host) and ip_address(host).is_loopback)
    ):
        raise HeadraceError(
            f"Listening on {host} needs a token: set HEADRACE_TOKEN to 16 or more characters."
        )
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, deployment.port), family=family).close()
    except OSError as error:
        raise HeadraceError(
            f"Cannot listen on {host}:{deployment.port} ({error.strerror}). Give --port."
        ) from None


def page_url(deployment: Deployment) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(deployment.host, deployment.host)
    return f"http://{f'[{host}]' if ':' in host else host}:{deployment.port}"


def refusal(kind: type[web.HTTPError], message: str, **options: Any) -> web.HTTPError:
    body = msgspec.json.encode({"type": "error", "id": None, "error": message})
    return kind(text=body.decode(), content_type="application/json", **options)


def guard(deployment: Deployment) -> Middleware:
    names = {"localhost", deployment.host, *(name.lower() for name in deployment.allowed_hosts)}

    def is_token(text: str) -> bool:
        return hmac.compare_digest(text.encode(errors="replace"), (deployment.token or "").encode())

    @web.middleware
    async def middleware(request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path in _PROBES:
            return await handler(request)
        # A hostile page can point its own name at this server, but cannot make a browser send an address.
        host = _host(request)
        if host not in names and not _is_address(host):
            raise refusal(web.HTTPForbidden, "this host name is not in the setting allowed_hosts")
        offered = request.headers.get("Authorization", "").removeprefix("Bearer ") or request.cookies.get(
            _COOKIE, ""
        )
        if deployment.token and request.path == "/" and is_token(request.query.get("token", "")):
            onward = web.HTTPSeeOther("./")
            onward.set_cookie(_COOKIE, deployment.token, httponly=True, samesite="Lax")
            raise onward
        if deployment.token and not is_token(offered):
            message = "send the token as `Authorization: Bearer TOKEN`, or open /?token=TOKEN in a browser"
            raise refusal(web.HTTPUnauthorized, message, headers={"WWW-Authenticate": "Bearer"})
        return await handler(request)

    return middleware


def _host(request: web.Request) -> str:
    try:
        return request.url.host or ""
    except ValueError:
        return ""


def _is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True
