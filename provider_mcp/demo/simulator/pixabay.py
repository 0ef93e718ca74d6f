"""The Pixabay API, its signed photo links and its CDN. Every seventh id is made by AI."""

import re
import time
from typing import Any

from provider_mcp.demo.simulator import scenery
from provider_mcp.demo.simulator.messages import KEYS, Request, Response, as_html, as_json, number
from provider_mcp.demo.simulator.stock import clip, matches, picture, scene_of, size_of
from provider_mcp.sources.pixabay import PIXABAY_KEY

MOST_HITS, LINK_SECONDS = 500, 24 * 3600
_VIDEO_SIZES = {"large": (1920, 1080), "medium": (1280, 720), "small": (960, 540), "tiny": (640, 360)}


def _hit(media_id: int, page: str) -> dict[str, Any]:
    light = scenery.caption(scene_of(media_id)).rpartition(" ")[2]
    user = media_id % 97 + 1
    return {
        "id": media_id,
        "pageURL": f"https://pixabay.com/{page}-{media_id}/",
        "tags": f"cabin, lake, {light}, mountains, simulated, pines, shore, reflection, nature, lake, lake, cabin",
        "user_id": user,
        "user": f"simulated_studio{user}",
        "userURL": f"https://pixabay.com/users/{user}/",
        "isAiGenerated": media_id % 7 == 0,
    }


def photo(media_id: int) -> dict[str, Any]:
    width, height = size_of(media_id, 5400, 3600)
    link = f"https://pixabay.com/get/{media_id}/{int(time.time()) + LINK_SECONDS:x}"
    return _hit(media_id, "photos/cabin-lake-mountains-simulated") | {
        "type": "photo",
        "previewURL": f"https://cdn.pixabay.com/photo/2026/01/01/{media_id}/cabin-{media_id}_150.jpg",
        "webformatURL": f"{link}_640.jpg",
        "largeImageURL": f"{link}_1280.jpg",
        "imageWidth": width,
        "imageHeight": height,
    }


def video(media_id: int) -> dict[str, Any]:
    duration, files = 4 + number(media_id) % 30, {}
    for name, sides in _VIDEO_SIZES.items():
        width, height = size_of(media_id, *sides)
        link = f"https://cdn.pixabay.com/video/2026/01/01/{media_id}_{name}"
        facts = {"width": width, "height": height, "size": duration * width * height // 3}
        files[name] = {"url": f"{link}.mp4", **facts, "thumbnail": f"{link}.jpg"}
    if media_id % 4 == 3:
        files["large"] = {"url": "", "width": 0, "height": 0, "size": 0, "thumbnail": ""}
    return _hit(media_id, "videos/id") | {"type": "film", "duration": duration, "videos": files}


def site(request: Request) -> Response:
    if request.path in ("/api/", "/api/videos/"):
        return _api(request)
    if not (found := re.fullmatch(r"/get/(\d+)/([0-9a-f]+)_(640|1280)\.jpg", request.path)):
        return as_html("Not found", 404)
    if time.time() > int(found[2], 16):
        return _error("This URL is invalid or has expired.")
    side = int(found[3])
    return _jpeg(int(found[1]), side, round(side * 2 / 3))


def cdn(request: Request) -> Response:
    if thumbnail := re.fullmatch(r"/photo/2026/01/01/(\d+)/cabin-\1_150\.jpg", request.path):
        return _jpeg(int(thumbnail[1]), 150, 100)
    found = re.fullmatch(rf"/video/2026/01/01/(\d+)_({'|'.join(_VIDEO_SIZES)})\.(mp4|jpg)", request.path)
    if not found:
        return as_html("Not found", 404)
    media_id, sides = int(found[1]), _VIDEO_SIZES[found[2]]
    if found[3] == "jpg":
        return _jpeg(media_id, *sides)
    return Response(200, clip(scene_of(media_id), *size_of(media_id, *sides)), {"Content-Type": "video/mp4"})


def _api(request: Request) -> Response:
    given, hit = request.query, video if "videos" in request.path else photo
    if given.get("key") != KEYS[PIXABAY_KEY]:
        return _error("Invalid or missing API key.")
    if "id" in given:
        return as_json({"total": 1, "totalHits": 1, "hits": [hit(int(given["id"]))]})
    page, size = int(given.get("page", 1)), int(given.get("per_page", 20))
    if not 3 <= size <= 200 or not 0 <= (page - 1) * size < MOST_HITS:
        return _error('"page" or "per_page" is out of valid range.')
    orientation = {"horizontal": "landscape", "vertical": "portrait"}.get(given.get("orientation", ""), "")
    ids = matches(given.get("q", ""), orientation, range((page - 1) * size, min(page * size, MOST_HITS)))
    return as_json({"total": 8000 * bool(ids), "totalHits": MOST_HITS * bool(ids), "hits": list(map(hit, ids))})


def _jpeg(media_id: int, long: int, short: int) -> Response:
    body = picture(scene_of(media_id), size_of(media_id, long, short if media_id % 10 < 9 else long), 0, "jpeg")
    return Response(200, body, {"Content-Type": "image/jpeg"})


def _error(text: str) -> Response:
    return Response(400, f"[ERROR 400] {text}".encode(), {"Content-Type": "text/html"})
