"""Google Geocoding v3, which reports most failures inside an HTTP 200 and wants the key in the URL."""

from typing import Any
from urllib.parse import urlencode

from pydantic import AliasPath, Field, OnErrorOmit

from provider_mcp.core.errors import Refusal
from provider_mcp.core.settings import GOOGLE_KEY
from provider_mcp.core.text import clean
from provider_mcp.providers.http import KeyRejected, Network, RateLimited, Transient, Upstream, used_up_for_today
from provider_mcp.providers.prices import GEOCODING
from provider_mcp.providers.replies import Handle, Maybe, Reply, Sentence, Word, read_items

URL = "https://maps.googleapis.com/maps/api/geocode/json"


class Match(Reply):
    formatted_address: Sentence
    place_id: Handle
    latitude: float = Field(ge=-90, le=90, validation_alias=AliasPath("geometry", "location", "lat"))
    longitude: float = Field(ge=-180, le=180, validation_alias=AliasPath("geometry", "location", "lng"))
    location_type: Maybe[Word] = Field(None, validation_alias=AliasPath("geometry", "location_type"))
    types: Maybe[list[OnErrorOmit[Word]]] = None
    partial_match: bool = False


class Geocoding:
    def __init__(self, key: str, network: Network) -> None:
        self._key = key
        self._upstream = Upstream("Google Geocoding", network, key)

    async def forward(self, address: str, region: str | None, language: str | None) -> list[Match]:
        # This API wants a top-level domain where Places wants a country code.
        domain = region and ("uk" if region == "GB" else region.lower())
        return await self._call(address=address, region=domain, language=language)

    async def reverse(self, latitude: float, longitude: float, language: str | None) -> list[Match]:
        # Fixed decimals: Google rejects the exponent that Python would write near the meridian.
        return await self._call(latlng=f"{latitude:.7f},{longitude:.7f}", language=language)

    async def _call(self, **parameters: str | None) -> list[Match]:
        query = urlencode({name: value for name, value in parameters.items() if value} | {"key": self._key})
        return await self._upstream.json(f"{URL}?{query}", self._interpret, billed_as=GEOCODING)

    def _interpret(self, http_status: int, data: dict[str, Any]) -> list[Match]:
        said = clean(str(data.get("error_message", "")))
        match data.get("status"):
            case "OK" if http_status == 200:
                return read_items(self._upstream, Match, data.get("results"))
            case "ZERO_RESULTS" if http_status == 200:
                return []
            case "UNKNOWN_ERROR":
                raise Transient("reported an internal error")
            case "OVER_QUERY_LIMIT":
                raise used_up_for_today() if "daily" in said else RateLimited()
            case "REQUEST_DENIED" | "OVER_DAILY_LIMIT" as status:
                raise KeyRejected(
                    f"Google Geocoding refused the call ({status}): {_set_up_fault(said)}. Tell the operator."
                )
            case "INVALID_REQUEST":
                raise Refusal(f'Google Geocoding rejected the request: "{said}". Check the arguments.')
        raise self._upstream.unexpected(f"HTTP {http_status} and a reply of an unexpected shape")


def _set_up_fault(said: str) -> str:
    for sign, fault in (
        ("is invalid", f"the key in {GOOGLE_KEY} is invalid"),
        ("is expired", f"the key in {GOOGLE_KEY} has expired"),
        ("referer restrictions", "the key is restricted to HTTP referrers, and a server key is needed"),
        ("billing", "billing is off for the key's project"),
    ):
        if sign in said.lower():
            return fault
    return f'{GOOGLE_KEY} needs "Geocoding API" enabled and allowed, with billing on and quota left'
