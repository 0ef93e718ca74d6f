"""Google Places tools."""

import hashlib
import re
from typing import Annotated
from urllib.parse import urlencode

from pydantic import Field

from provider_mcp.core.concurrency import Progress
from provider_mcp.core.errors import Refusal
from provider_mcp.core.models import Model
from provider_mcp.providers.places import MAX_PAGE_TOKEN, PLACE_ID, Photo, Place
from provider_mcp.providers.website_kind import WebsiteKind, website_kind
from provider_mcp.tools.arguments import Arguments, Language, Listed, Region, Words, on_text, shaped
from provider_mcp.tools.definition import tool
from provider_mcp.tools.geocoding import FromGoogle, Point
from provider_mcp.tools.services import Services

_LARGEST_PAGE = 20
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


def _summary(place: Place) -> dict[str, object]:
    return {name: getattr(place, name, None) for name in Summary.model_fields} | {
        "website_kind": website_kind(place.website_uri),
        # g_mp only tells Google which API made the link, and is longer than the rest of it.
        "google_maps_uri": place.google_maps_uri and re.sub(r"&g_mp=[^&]*", "", place.google_maps_uri),
    }


class Search(Arguments):
    query: Annotated[Words, Field(description="Business name or kind")]
    city: Annotated[Words, Field(description="Without it, results lean to the server's location")] | None = None
    max_results: int = Field(10, ge=1, le=_LARGEST_PAGE)
    included_type: Annotated[PlaceType, Field(description="One place type, e.g. cafe")] | None = None
    region_code: Region | None = None
    language_code: Language | None = None
    exclude_place_ids: Annotated[list[PlaceId], Field(max_length=500), Listed] = Field([])
    page_token: str | None = Field(
        None, max_length=MAX_PAGE_TOKEN, description="nextPageToken; keep the other arguments"
    )
    result_seed: str | None = Field(None, max_length=200, description="Any text: a repeatable shuffle")


class Found(FromGoogle):
    results: list[Summary]
    next_page_token: str | None
    note: str | None = None


@tool("Search businesses and places", "googlePlaces")
async def google_places_search(given: Search, services: Services, progress: Progress) -> Found:
    """Find local businesses (restaurants, shops, trades) on Google Maps by name or kind, with address,
    rating and whether each has its own website. Each call is billed."""
    # A call costs the same whatever its size, so filtering and shuffling start from a full page.
    whole_page = given.exclude_place_ids or given.result_seed
    places, next_page = await services.places.search(
        {
            "textQuery": f"{given.query} in {given.city}" if given.city else given.query,
            "pageSize": _LARGEST_PAGE if whole_page else given.max_results,
            "includedType": given.included_type,
            "regionCode": given.region_code,
            "languageCode": given.language_code,
            "pageToken": given.page_token,
        }
    )
    excluded = set(given.exclude_place_ids)
    kept = [place for place in places if place.id not in excluded]
    if given.result_seed:
        kept.sort(key=lambda place: hashlib.sha256(f"{given.result_seed} {place.id}".encode()).digest())
    note = None
    if len(kept) > given.max_results:
        note = f"Shortened to {given.max_results} of this page's {len(kept)}; max_results 20 shows all."
    elif not kept:
        note = "Every place on this page was excluded." if places else "No match. Try other words, or add city."
    results = [Summary.model_validate(_summary(place)) for place in kept[: given.max_results]]
    return Found(results=results, next_page_token=next_page, note=note)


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


class Described(FromGoogle):
    listing = "place.photos"
    how_to_get_the_rest = "The others are named by the next indexes."

    place: Full
    note: str


@tool("Get a business's details", "googlePlaces")
async def google_place_details(given: Details, services: Services, progress: Progress) -> Described:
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
    return Described(place=Full.model_validate(full), note=note)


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
