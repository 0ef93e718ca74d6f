"""Google Places tools."""

import re
from typing import Annotated
from urllib.parse import urlencode

from pydantic import Field

from provider_mcp.core.concurrency import Progress
from provider_mcp.core.errors import Refusal
from provider_mcp.core.models import MAX_RESULT_CHARACTERS, Model
from provider_mcp.providers.place_search import LARGEST_PAGE, Choice, Picked, pick
from provider_mcp.providers.places import PLACE_ID, Photo, Place
from provider_mcp.providers.website_kind import WebsiteKind, website_kind
from provider_mcp.state.usage import current_call
from provider_mcp.tools.arguments import Arguments, Language, Listed, Lower, Region, Words, on_text, shaped
from provider_mcp.tools.definition import tool
from provider_mcp.tools.geocoding import FromGoogle, Point
from provider_mcp.tools.services import Services

_LEAD_PAGES = 3  # All that Google gives.
_ROOM = MAX_RESULT_CHARACTERS - 1000  # For the places. One that the size limit dropped later would be skipped.
PlaceId = Annotated[
    str,
    Field(max_length=2000),
    on_text(lambda text: text.removeprefix("places/")),
    shaped(PLACE_ID, "an id from google_places_search"),
]
PlaceType = Annotated[
    str,
    on_text(lambda text: re.sub(r"[\s-]+", "_", text.lower())),
    shaped("[a-z_]{1,60}", "one place type such as cafe or hair_salon"),
]


class Attribution(Model):
    provider: str
    provider_uri: str | None


class Summary(Model):
    id: str
    display_name: str | None
    formatted_address: str | None
    primary_type: str | None
    business_status: str | None
    rating: float | None
    user_rating_count: int | None
    website_uri: str | None
    website_kind: WebsiteKind
    google_maps_uri: str | None
    attributions: list[Attribution] | None


def _summary(place: Place) -> dict[str, object]:
    return {name: getattr(place, name, None) for name in Summary.model_fields} | {
        "website_kind": website_kind(place.website_uri),
        # g_mp only tells Google which API made the link, and is longer than the rest of it.
        "google_maps_uri": place.google_maps_uri and re.sub(r"&g_mp=[^&]*", "", place.google_maps_uri),
        "attributions": [dict(each) for each in (place.attributions or [])[:10]] or None,
    }


class Search(Arguments):
    query: Annotated[Words, Field(description="Business name or kind")]
    city: Annotated[Words, Field(description="Without it, results lean to the server's location")] | None = None
    max_results: int = Field(10, ge=1, le=LARGEST_PAGE)
    included_type: Annotated[PlaceType, Field(description="One place type, e.g. cafe")] | None = None
    region_code: Region | None = None
    language_code: Language | None = None
    exclude_place_ids: Annotated[list[PlaceId], Field(max_length=500), Listed] = Field([])
    website_kinds: Annotated[list[Annotated[WebsiteKind, Lower]], Listed] = Field(
        [], description="Only these; bills up to 3 pages"
    )
    page_token: str | None = Field(None, max_length=8000, description="nextPageToken; keep the other arguments")
    result_seed: str | None = Field(None, max_length=200, description="Any text: a repeatable shuffle")


class SearchResult(FromGoogle):
    results: list[Summary]
    next_page_token: str | None
    note: str | None


@tool("Search businesses and places", "googlePlaces")
async def google_places_search(given: Search, services: Services, progress: Progress) -> SearchResult:
    """Find local businesses (restaurants, shops, trades) on Google Maps by name or kind, with address,
    rating and whether each has its own website. Each call is billed."""
    request = {
        "textQuery": f"{given.query} in {given.city}" if given.city else given.query,
        "includedType": given.included_type,
        "strictTypeFiltering": True if given.included_type else None,  # Without it the type is only a hint.
        "regionCode": given.region_code,
        "languageCode": given.language_code,
    }
    picked = await pick(services.places, services.network.cache, request, _choice(given), given.page_token)
    found = SearchResult(
        results=[Summary.model_validate(_summary(place)) for place in picked.places],
        next_page_token=picked.token,
        note=_note(picked, given),
    )
    if given.website_kinds:
        found.billed_calls = current_call.get().billed
    return found


def _choice(given: Search) -> Choice:
    excluded, kinds = set(given.exclude_place_ids), set(given.website_kinds)

    def wanted(place: Place) -> bool:
        if kinds and (website_kind(place.website_uri) not in kinds or place.business_status == "CLOSED_PERMANENTLY"):
            return False
        return place.id not in excluded

    return Choice(
        count=given.max_results,
        wanted=wanted if kinds or excluded else None,
        seed=given.result_seed,
        pages=_LEAD_PAGES if kinds else 1,
        filter_name=" ".join(sorted(kinds)),
        room=_ROOM,
        size=lambda place: len(Summary.model_validate(_summary(place)).model_dump_json(exclude_none=True)),
    )


def _note(picked: Picked, given: Search) -> str | None:
    if picked.failure:
        return f"Stopped early; nextPageToken goes on from here. {picked.failure}"
    if picked.token:
        return None if picked.places else "No match so far. Go on with nextPageToken."
    if not (picked.offered or given.page_token):
        return "No match. Try other words, or add city."
    if not picked.places or (given.website_kinds and len(picked.places) < given.max_results):
        return "Google has no more matches for this search. Try other words, or a nearby place."
    return None


class Details(Arguments):
    place_id: PlaceId
    language_code: Language | None = None


class PhotoEntry(Model):
    name: str
    author: str | None


class Full(Summary):
    location: Point | None
    national_phone_number: str | None
    international_phone_number: str | None
    regular_opening_hours: list[str] | None
    moved_place_id: str | None
    directions_uri: str
    photos: list[PhotoEntry] | None


class DetailsResult(FromGoogle):
    listing = "place.photos"
    how_to_get_the_rest = "The others are named by the next indexes."

    place: Full
    note: str


@tool("Get a business's details", "googlePlaces")
async def google_place_details(given: Details, services: Services, progress: Progress) -> DetailsResult:
    """Opening hours, phone numbers, address, website, location, directions link and photo list of one
    Google Maps place, for checking facts. Each call is billed."""
    place = await services.places.details(given.place_id, given.language_code)
    destination = ", ".join(filter(None, (place.display_name, place.formatted_address)))[:120] or "Destination"
    route = urlencode({"api": 1, "destination": destination, "destination_place_id": place.id})
    photos = [
        PhotoEntry(
            name=f"places/{place.id}/photos/{index}",
            author=", ".join(author.display_name for author in photo.author_attributions) or None,
        )
        for index, photo in enumerate((place.photos or [])[:100])
        if photo
    ]
    full = _summary(place) | {
        "location": place.location and Point.rounded(place.location.latitude, place.location.longitude),
        "national_phone_number": place.national_phone_number,
        "international_phone_number": place.international_phone_number,
        "regular_opening_hours": place.hours or None,
        "moved_place_id": place.moved_place_id,
        "directions_uri": f"https://www.google.com/maps/dir/?{route}",
        "photos": photos or None,
    }
    note = "For checking facts: publish what the owner confirms; store only the id and links."
    if place.moved_place_id:
        note = "This business has moved: call again with movedPlaceId."
    return DetailsResult(place=Full.model_validate(full), note=note)


class PhotoRequest(Arguments):
    photo_name: Annotated[
        str,
        Field(max_length=4000),
        shaped(rf"places/{PLACE_ID}/photos/[\w=-]+", "a photos[].name from google_place_details"),
        Field(description="photos[].name from google_place_details"),
    ]
    max_width_px: int = Field(1200, ge=1, le=4800)


class Author(Model):
    display_name: str
    uri: str | None
    photo_uri: str | None


class PhotoLink(FromGoogle):
    listing = "author_attributions"
    how_to_get_the_rest = "googleMapsUri shows all."

    photo_uri: str
    author_attributions: list[Author] | None
    google_maps_uri: str | None
    note: str


@tool("View a business's photo", "googlePlaces")
async def google_place_photo(given: PhotoRequest, services: Services, progress: Progress) -> PhotoLink:
    """A short-lived URL for one Google Maps photo of a place, with its author. For looking only, not for
    a website. Each call is billed."""
    _, place_id, _, reference = given.photo_name.split("/")
    photos = await services.places.photos(place_id)
    photo: Photo | None
    if reference.isdecimal() and len(reference) < 6:
        photo = photos[int(reference)] if int(reference) < len(photos) else None
        if not photo:
            raise Refusal(f"This place has no photo {reference}. Use a photos[].name from google_place_details.")
    else:
        # Google renames photos between calls. Without a match the author is unknown, and is not guessed.
        photo = next((photo for photo in photos if photo and photo.name == given.photo_name), None)
    note = "The URL expires: never save it or put it in a site."
    return PhotoLink(
        photo_uri=await services.places.photo_uri(photo.name if photo else given.photo_name, given.max_width_px),
        author_attributions=[Author(**dict(author)) for author in photo.author_attributions] if photo else None,
        google_maps_uri=photo and photo.google_maps_uri,
        note=note if photo else f"{note} For its author, use a photos[].name from google_place_details.",
    )
