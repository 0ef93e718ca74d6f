"""Google Places API (New). Google's terms bar storing its content, so nothing here is cached."""

from collections.abc import Callable
from typing import Annotated, Any
from urllib.parse import quote, urlencode

from pydantic import AliasPath, ConfigDict, Field, OnErrorOmit
from pydantic.alias_generators import to_camel

from provider_mcp.core.errors import Refusal
from provider_mcp.core.settings import GOOGLE_KEY
from provider_mcp.core.text import clean
from provider_mcp.providers.http import Failing, KeyRejected, Network, Upstream
from provider_mcp.providers.prices import PLACE_DETAILS, PLACE_PHOTO, TEXT_SEARCH, Sku
from provider_mcp.providers.replies import Handle, Link, Maybe, Name, Reply, Sentence, Word, read_items, read_one

BASE = "https://places.googleapis.com/v1"
# Google promises no alphabet for an id, so this bars only what would change a URL's path.
PLACE_ID = r"[A-Za-z0-9_-][!-.0-~]*"
# The dearest field in a mask sets the price of the call, so each mask is what its tool returns.
SUMMARY_FIELDS = (
    "id,displayName,formattedAddress,primaryType,businessStatus,rating,userRatingCount,websiteUri,googleMapsUri,"
    "attributions"
)
SEARCH_MASK = ",".join(f"places.{field}" for field in SUMMARY_FIELDS.split(",")) + ",nextPageToken"
DETAILS_MASK = (
    f"{SUMMARY_FIELDS},location,nationalPhoneNumber,internationalPhoneNumber,regularOpeningHours,movedPlaceId,photos"
)

_OPERATOR_FAULTS = {
    "API_KEY_INVALID": f"the key is invalid or expired: replace {GOOGLE_KEY}",
    "SERVICE_DISABLED": 'the API is off: enable "Places API (New)", which is a separate switch from the old one',
    "BILLING_DISABLED": "billing is off: enable it for the key's Google Cloud project",
    "API_KEY_HTTP_REFERRER_BLOCKED": "the key is restricted to HTTP referrers (browsers): use a server key",
    "API_KEY_SERVICE_BLOCKED": 'the key\'s API restrictions leave out "Places API (New)": add it',
    "API_KEY_IP_ADDRESS_BLOCKED": "the key does not allow this server's IP address: add it",
    "API_KEY_IOS_APP_BLOCKED": "the key is restricted to iOS apps: use a server key",
    "API_KEY_ANDROID_APP_BLOCKED": "the key is restricted to Android apps: use a server key",
    "Cannot find matching fields": "Google no longer has a field that this server asks for: update the server",
}
_STALE_PHOTO = "This photo_name has expired or is invalid. Use a photos[].name from google_place_details."
_STALE_PAGE = (
    "Google no longer takes this page_token. Search again without it, and put the ids that you have in "
    "exclude_place_ids."
)
_CALLER_FAULTS = {
    "Place ID is no longer valid": "This place_id is obsolete. Find the place again with google_places_search.",
    "Place ID": "This place_id is not valid. Copy an id from google_places_search.",
    "photo resource": _STALE_PHOTO,
    **dict.fromkeys(("paging requests", "page_token", "pageToken", "page token"), _STALE_PAGE),
    "nsupported type": (
        "Google does not filter by this included_type. Use a business type such as cafe or plumber, or leave it out."
    ),
    "included_type": "Google does not know this included_type. Use one such as cafe, or leave it out.",
}


class _Camel(Reply):
    model_config = ConfigDict(alias_generator=to_camel)


class Author(_Camel):
    display_name: Name
    uri: Maybe[Link] = None
    photo_uri: Maybe[Link] = None


class Photo(_Camel):
    name: Annotated[str, Field(pattern=rf"^places/{PLACE_ID}/photos/[\w=-]+$", max_length=4000)]
    author_attributions: list[OnErrorOmit[Author]] = Field([], max_length=10)
    google_maps_uri: Maybe[Link] = None


class Attribution(_Camel):
    provider: Name
    provider_uri: Maybe[Annotated[Link, Field(max_length=500)]] = None


class Location(_Camel):
    # Google leaves out a coordinate of exactly 0.
    latitude: float = Field(0, ge=-90, le=90)
    longitude: float = Field(0, ge=-180, le=180)


class Place(_Camel):
    id: Handle
    display_name: Maybe[Sentence] = Field(None, validation_alias=AliasPath("displayName", "text"))
    formatted_address: Maybe[Sentence] = None
    primary_type: Maybe[Word] = None
    business_status: Maybe[Word] = None
    rating: Maybe[Annotated[float, Field(ge=0, le=5)]] = None
    user_rating_count: Maybe[Annotated[int, Field(ge=0, le=10**9)]] = None
    website_uri: Maybe[Link] = None
    google_maps_uri: Maybe[Link] = None
    attributions: Maybe[list[OnErrorOmit[Attribution]]] = None
    location: Maybe[Location] = None
    national_phone_number: Maybe[Name] = None
    international_phone_number: Maybe[Name] = None
    hours: Maybe[Annotated[list[Sentence], Field(max_length=7)]] = Field(
        None, validation_alias=AliasPath("regularOpeningHours", "weekdayDescriptions")
    )
    moved_place_id: Maybe[Handle] = None
    # A bad entry keeps its place as None, since photos are named by their index.
    photos: Maybe[list[Maybe[Photo]]] = None


class _Photos(_Camel):
    photos: list[Maybe[Photo]] = Field([])


class _Paging(_Camel):
    next_page_token: Maybe[Annotated[str, Field(pattern=r"^[!-~]+$", max_length=8000)]] = None


class _Media(_Camel):
    photo_uri: Link


class Places:
    def __init__(self, key: str, network: Network) -> None:
        self._key = key
        self._upstream = Upstream("Google Places", network, key)

    async def search(self, request: dict[str, Any], mask: str = SEARCH_MASK) -> tuple[list[Place], str | None]:
        def read(data: dict[str, Any]) -> tuple[list[Place], str | None]:
            self._expect(data, "places", "nextPageToken", "searchUri", "contextualContents")
            places = read_items(self._upstream, Place, data.get("places", []))
            return places, read_one(self._upstream, _Paging, data).next_page_token

        body = {name: value for name, value in request.items() if value is not None}
        body["includePureServiceAreaBusinesses"] = True
        return await self._call("places:searchText", read, None if mask == "places.id" else TEXT_SEARCH, mask, body)

    async def details(self, place_id: str, language: str | None) -> Place:
        path = f"places/{quote(place_id, safe='')}" + (f"?languageCode={language}" if language else "")
        return await self._call(path, lambda data: read_one(self._upstream, Place, data), PLACE_DETAILS, DETAILS_MASK)

    async def photos(self, place_id: str) -> list[Photo | None]:
        """The place's photos under fresh names. A mask of `photos` alone is free."""

        def read(data: dict[str, Any]) -> list[Photo | None]:
            self._expect(data, "photos")
            photos = read_one(self._upstream, _Photos, data).photos
            if photos and not any(photos):
                raise self._upstream.unexpected(f"{len(photos)} photos, every one malformed")
            return photos

        return await self._call(f"places/{quote(place_id, safe='')}", read, None, "photos")

    async def photo_uri(self, name: str, width: int) -> str:
        path = f"{quote(name, safe='/=')}/media?" + urlencode({"maxWidthPx": width, "skipHttpRedirect": "true"})
        return (await self._call(path, lambda data: read_one(self._upstream, _Media, data), PLACE_PHOTO)).photo_uri

    def _expect(self, data: dict[str, Any], *fields: str) -> None:
        """Google says "none" with an empty object. Any other without these fields is not Google's answer."""
        if data and data.keys().isdisjoint(fields):
            raise self._upstream.unexpected("a reply of an unexpected shape")

    async def _call[T](
        self,
        path: str,
        read: Callable[[dict[str, Any]], T],
        sku: Sku | None,
        mask: str | None = None,
        body: dict[str, Any] | None = None,
    ) -> T:
        def interpret(status: int, data: dict[str, Any]) -> T:
            if status != 200 or "error" in data:
                raise _refusal(status, data.get("error"), path)
            return read(data)

        headers = {"X-Goog-Api-Key": self._key} | ({"X-Goog-FieldMask": mask} if mask else {})
        return await self._upstream.json(f"{BASE}/{path}", interpret, headers=headers, body=body, billed_as=sku)


def _refusal(status: int, error: Any, path: str) -> Refusal:
    """Google's own words are passed on for a 400 only: the others carry the operator's project number."""
    whole = str(error)
    for reason, fix in _OPERATOR_FAULTS.items():
        if reason in whole:
            return KeyRejected(f"Google Places refused the call ({reason}). Tell the operator that {fix}.")
    for sign, advice in _CALLER_FAULTS.items():
        if sign in whole:
            return Refusal(advice)
    if status == 400:
        said = clean(str(error.get("message", ""))) if isinstance(error, dict) else ""
        return Refusal(f'Google Places rejected the request (HTTP 400): "{said}". Check the arguments.')
    if status in (403, 404) and "/photos/" in path:  # The key has just served the place's list of photos.
        return Refusal(f"Google Places refused this photo (HTTP {status}). {_STALE_PHOTO}")
    if status == 404 and path.startswith("places/"):
        return Refusal("Google Places does not know this place (HTTP 404). Search again for its id.")
    return (KeyRejected if status in (401, 403) else Failing)(
        f"Google Places refused the call (HTTP {status}). Tell the operator to check that {GOOGLE_KEY} "
        'has permission for "Places API (New)" and that billing is on.'
    )
