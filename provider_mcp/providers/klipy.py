"""KLIPY's native API. Its terms allow neither caching nor copies, so only URLs pass through."""

from typing import Annotated, Any
from urllib.parse import quote, urlencode

from pydantic import AliasPath, Field, OnErrorOmit

from provider_mcp.core.errors import Refusal
from provider_mcp.core.settings import KLIPY_KEY, MIB
from provider_mcp.core.text import clean
from provider_mcp.providers.http import Failing, KeyRejected, Network, Upstream
from provider_mcp.providers.replies import Maybe, Name, Reply, read_items

BASE = "https://api.klipy.com/api/v1"
COMFORTABLE_BYTES = 2 * MIB
_OWN_HOSTS = r"^https://(static\d*\.klipy\.com|static\.klipy\.co)/[!-~]+$"


class _File(Reply):
    url: str = Field(pattern=_OWN_HOSTS, max_length=400, validation_alias=AliasPath("gif", "url"))
    width: Maybe[int] = Field(None, validation_alias=AliasPath("gif", "width"))
    size: Maybe[int] = Field(None, validation_alias=AliasPath("gif", "size"))


class Gif(Reply):
    id: Annotated[int, Field(ge=0, lt=10**30)] | Annotated[str, Field(pattern=r"^[\w-]{1,60}$")]
    title: Maybe[Name] = None
    file: dict[str, OnErrorOmit[_File]] = Field(min_length=1)

    @property
    def url(self) -> str:
        """The widest GIF of a comfortable size, else the smallest. Tier names say nothing of either."""
        files = sorted(self.file.values(), key=lambda file: file.size or 0)
        light = [file for file in files if (file.size or 0) <= COMFORTABLE_BYTES]
        return max(light or files[:1], key=lambda file: file.width or 0).url


class Klipy:
    def __init__(self, key: str, network: Network) -> None:
        self._url = f"{BASE}/{quote(key, safe='')}/gifs/search"
        self.upstream = Upstream("KLIPY", network, key)

    async def search(self, query: str, limit: int) -> list[Gif]:
        parameters = {"q": query, "per_page": limit, "content_filter": "high", "format_filter": "gif"}
        return (await self.upstream.json(f"{self._url}?{urlencode(parameters)}", self._interpret))[:limit]

    def _interpret(self, status: int, data: dict[str, Any]) -> list[Gif]:
        if status == 200 and data.get("result") is not False:
            page = data.get("data")
            items = page.get("data") if isinstance(page, dict) else None
            return read_items(self.upstream, Gif, items, "malformed or hosted outside KLIPY")
        errors = data.get("errors")
        # A bad key is a 404 whose text can repeat the key, so that text is never passed on.
        if status == 401 or "API key" in str(errors):
            raise KeyRejected(
                f"KLIPY rejected the key as invalid (HTTP {status}). Tell the operator to check {KLIPY_KEY}."
            )
        if status == 403:
            raise Failing("KLIPY has blocked this server or its key (HTTP 403). Tell the operator.")
        if status == 422 and isinstance(errors, dict):
            raise Refusal(f"KLIPY rejected these parameters: {clean(', '.join(errors))}. Try a plainer query.")
        raise self.upstream.unexpected(f"an error (HTTP {status})")
