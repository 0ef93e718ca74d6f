"""Works out which member, if any, sent a request."""

import base64
from ipaddress import ip_address

from starlette.requests import Request

from entrypoint.members import Member, Members
from provider_mcp.core.errors import Refusal


class Doorkeeper:
    def __init__(self, members: Members, proxy_ip: str | None) -> None:
        self._members = members
        try:
            self._proxy = ip_address(proxy_ip) if proxy_ip else None
        except ValueError:
            raise Refusal(
                f"NEURAL_LABS_WORKSPACE_PROXY_IP must be one IP address, not {proxy_ip!r}. "
                "Correct it, or leave it empty to turn single sign-on off."
            ) from None

    def identify(self, request: Request) -> Member | None:
        forwarded = request.headers.getlist("x-forwarded-user")
        if forwarded and request.client and ip_address(request.client.host) == self._proxy:
            # Two names mean that the proxy passed on the visitor's own header beside its own.
            return self._members.named(forwarded[0]) if len(forwarded) == 1 else None
        match request.headers.get("authorization", "").split():
            case [scheme, token] if scheme.lower() == "bearer":
                return self._members.holding(token)
            case [scheme, credentials] if scheme.lower() == "basic":
                return self._basic(credentials)
        return None

    def _basic(self, credentials: str) -> Member | None:
        try:
            name, _, token = base64.b64decode(credentials, validate=True).decode().partition(":")
        except ValueError:
            return None
        member = self._members.holding(token.strip())
        return member if member == self._members.named(name.strip()) else None
