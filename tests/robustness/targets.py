"""Every request that a tool makes to a provider, each with a call that a fault can single out."""

import itertools
from typing import NamedTuple

from provider_mcp.demo.simulator import pixabay
from tests.robustness.wire import media_id
from tests.support.clients import SLUG

_serials = itertools.count(1)


class Target(NamedTuple):
    label: str
    provider: str  # As errors name it.
    match: str  # In this request's URL or body, and in no other target's.
    tool: str
    arguments: dict

    @property
    def is_media(self):
        return self.provider.endswith("media host")


def targets(server):
    kinds = "photo", "video"
    return [*_lookups(), *(each for kind in kinds for of in (_pexels, _pixabay) for each in of(server, kind))]


def _lookups():
    def searching(label, provider, tool, argument="query", **more):
        words = f"words{next(_serials):06d}"
        return Target(label, provider, words, tool, {argument: words, **more})

    places = [f"ChIJsimulated{next(_serials):014d}" for _ in range(3)]
    photos = [{"photo_name": f"places/{place}/photos/0"} for place in places]
    latitude = f"1.{next(_serials):07d}"
    point = {"latitude": latitude, "longitude": 0}
    ids = [media_id(next(_serials)) for _ in range(2)]
    ids[1] += pixabay.video(ids[1])["isAiGenerated"]  # The next id is not.
    addresses = f"https://www.pexels.com/photo/{ids[0]}/", f"https://pixabay.com/videos/id-{ids[1]}/"
    return [
        searching("place search", "Google Places", "google_places_search"),
        Target("place details", "Google Places", places[0], "google_place_details", {"place_id": places[0]}),
        Target("photo list", "Google Places", places[1], "google_place_photo", photos[1]),
        Target("photo link", "Google Places", f"{places[2]}/photos/", "google_place_photo", photos[2]),
        searching("geocode", "Google Geocoding", "google_geocode_address", "address"),
        Target("reverse geocode", "Google Geocoding", f"latlng={latitude}", "google_reverse_geocode", point),
        searching("GIF search", "KLIPY", "search_gif"),
        searching("photo search", "Pexels", "pexels_search_photos"),
        searching("video search", "Pexels", "pexels_search_videos"),
        searching("short video search", "Pexels", "pexels_search_videos", max_duration_seconds=20),
        searching("Pixabay photo search", "Pixabay", "pixabay_search_photos"),
        searching("Pixabay video search", "Pixabay", "pixabay_search_videos"),
        Target("address", "Pexels", f"photos/{ids[0]}", "pexels_search_photos", {"query": addresses[0]}),
        Target("Pixabay address", "Pixabay", f"id={ids[1]}", "pixabay_search_videos", {"query": addresses[1]}),
    ]


def _pexels(server, kind):
    for tool in "pexels_download_media", "pexels_preview_media", "site_add_media":
        for step, provider in ("lookup", "Pexels"), ("file", "Pexels' media host"):
            serial = next(_serials)
            match = f"/{media_id(serial)}/" if step == "file" else f"{kind}s/{media_id(serial)}"
            yield Target(f"{tool} {kind} {step}", provider, match, tool, using(tool, server, kind, serial))


def _pixabay(server, kind):
    for tool in "pexels_preview_media", "site_add_media":
        for step, provider in ("lookup", "Pixabay"), ("file", "Pixabay's media host"):
            serial = next(_serials)
            file = f"/{media_id(serial)}/" if kind == "photo" else f"/{media_id(serial)}_"
            match = file if step == "file" else f"id={media_id(serial)}"
            arguments = using(tool, server, kind, serial, "pixabay")
            yield Target(f"{tool} Pixabay {kind} {step}", provider, match, tool, arguments)


def using(tool, server, kind, serial, provider="pexels"):
    """The arguments with which `tool` fetches that photo or video."""
    token, path = server.token(kind, serial, provider), f"site/assets/{serial}.{'jpg' if kind == 'photo' else 'mp4'}"
    item = {"download_token": token, "name": f"item{serial}", "role": "card"}
    return {
        "pexels_download_media": {
            "download_token": token,
            "project_slug": SLUG,
            "relative_path": path,
            "max_width": 640,
        },
        "pexels_preview_media": {"download_tokens": [token]},
        "site_add_media": {"project_slug": SLUG, "items": [item]},
    }[tool]
