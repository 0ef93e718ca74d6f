"""Google Geocoding tools."""

from typing import Self

from pydantic import Field

from provider_mcp.core.concurrency import Progress
from provider_mcp.core.models import Model, Result
from provider_mcp.core.text import one_note
from provider_mcp.providers.geocoding import Match
from provider_mcp.state.usage import current_call
from provider_mcp.tools.arguments import Arguments, Language, Region, Words
from provider_mcp.tools.definition import tool
from provider_mcp.tools.services import Services

MOST_RESULTS = 10


def _if_several() -> int | None:
    return billed if (billed := current_call.get().billed) > 1 else None


def _if_near_the_cap() -> str | None:
    left = current_call.get().left_of_cap
    return None if left is None else f"Billed Google calls left until 00:00 UTC: {left}."


class FromGoogle(Result):
    attribution: str = "Google Maps"
    billed_calls: int | None = Field(default_factory=_if_several)  # So that no second attempt is silent.
    warning: str | None = Field(default_factory=_if_near_the_cap)


class Point(Model):
    latitude: float
    longitude: float

    @classmethod
    def rounded(cls, latitude: float, longitude: float) -> Self:
        """To seven decimals, about a centimetre."""
        return cls(latitude=round(latitude, 7), longitude=round(longitude, 7))


class Address(Model):
    formatted_address: str
    place_id: str
    location: Point
    location_type: str | None
    types: list[str] | None
    partial_match: bool | None


class Addresses(FromGoogle):
    how_to_get_the_rest = "The best come first."

    results: list[Address]
    note: str | None


def _addresses(matches: list[Match]) -> Addresses:
    results = [
        Address(
            formatted_address=match.formatted_address,
            place_id=match.place_id,
            location=Point.rounded(match.latitude, match.longitude),
            location_type=match.location_type,
            types=match.types and match.types[:10],
            partial_match=match.partial_match or None,
        )
        for match in matches[:MOST_RESULTS]
    ]
    notes = {
        "No match. Check the input, or give the town and country.": not results,
        "A partialMatch is Google's guess: check it.": any(result.partial_match for result in results),
        f"Shortened to the best {MOST_RESULTS} of {len(matches)}.": len(matches) > MOST_RESULTS,
    }
    return Addresses(results=results, note=one_note(note for note, applies in notes.items() if applies))


class Forward(Arguments):
    address: Words
    region_code: Region | None = None
    language_code: Language | None = None


@tool("Geocode an address", "googleGeocoding")
async def google_geocode_address(given: Forward, services: Services, progress: Progress) -> Addresses:
    """Turn a street address into map coordinates (latitude, longitude) and a place id. Each call is billed."""
    return _addresses(await services.geocoding.forward(given.address, given.region_code, given.language_code))


class Reverse(Arguments):
    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=180)
    language_code: Language | None = None


@tool("Find the address at coordinates", "googleGeocoding")
async def google_reverse_geocode(given: Reverse, services: Services, progress: Progress) -> Addresses:
    """Reverse geocode: turn map coordinates into street addresses, most exact first. Each call is billed."""
    return _addresses(await services.geocoding.reverse(given.latitude, given.longitude, given.language_code))
