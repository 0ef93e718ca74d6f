"""The Pexels API and its two media hosts. All that is known of a photo or video follows from its id."""

import re
from typing import Any

from provider_mcp.demo.simulator import scenery
from provider_mcp.demo.simulator.messages import KEYS, Request, Response, as_html, as_json, number
from provider_mcp.demo.simulator.stock import clip, matches, picture, scene_of, size_of
from provider_mcp.sources.pexels import PEXELS_KEY

_NAMED_SIZES = "large2x", "large", "medium", "small", "portrait", "landscape", "tiny"


def _credited(media_id: int, kind: str) -> tuple[str, str, str]:
    """The page's URL, and the creator's name and URL."""
    words = scenery.caption(scene_of(media_id)).lower().replace(" ", "-")
    studio = media_id % 97 + 1
    page = f"https://www.pexels.com/{kind}/{words}-{media_id}/"
    return page, f"Simulated Studio {studio}", f"https://www.pexels.com/@simulated-studio-{studio}"


def photo(media_id: int) -> dict[str, Any]:
    page, name, profile = _credited(media_id, "photo")
    width, height = size_of(media_id, 5400, 3600)
    original = f"https://images.pexels.com/photos/{media_id}/simulated-{number(media_id):x}.jpeg"
    named = dict.fromkeys(_NAMED_SIZES, f"{original}?auto=compress&cs=tinysrgb&h=650&w=940")
    return {
        "id": media_id,
        "width": width,
        "height": height,
        "url": page,
        "photographer": name,
        "photographer_url": profile,
        "photographer_id": media_id % 97,
        "avg_color": "#85928B",
        "src": {"original": original, **named},
        "liked": False,
        "alt": f"{scenery.caption(scene_of(media_id))}, with pines along the shore (simulated picture).",
    }


def video(media_id: int) -> dict[str, Any]:
    page, name, profile = _credited(media_id, "video")
    duration = 4 + number(media_id) % 30
    files: list[dict[str, Any]] = []
    for long, short in (960, 540), (3840, 2160), (640, 360), (1920, 1080), (2560, 1440), (1280, 720):
        width, height = size_of(media_id, long, short)
        link = f"https://videos.pexels.com/video-files/{media_id}/{number(media_id, long)}_{width}_{height}_25fps.mp4"
        facts = {"width": width, "height": height, "link": link, "size": duration * width * height // 3}
        files.append({"id": long, "quality": None, "file_type": "video/mp4", "fps": 25, **facts})
    playlist = f"https://videos.pexels.com/video-files/{media_id}/playlist.m3u8"
    files.append({"quality": "hls", "file_type": "video/mp4", "width": None, "height": None, "link": playlist})
    stills = f"https://images.pexels.com/videos/{media_id}"
    width, height = size_of(media_id, 3840, 2160)
    return {
        "id": media_id,
        "width": width,
        "height": height,
        "duration": duration,
        "url": page,
        "image": f"{stills}/poster.jpeg?auto=compress&cs=tinysrgb&fit=crop&h=630&w=1200",
        "user": {"id": media_id % 97, "name": name, "url": profile},
        "video_files": files,
        "video_pictures": [{"id": n, "nr": n, "picture": f"{stills}/pictures/preview-{n}.jpg"} for n in range(15)],
    }


def api(request: Request) -> Response:
    if request.headers.get("user-agent", "python").lower().startswith("python"):
        return as_html("Blocked", 403)
    if request.headers.get("authorization") != KEYS[PEXELS_KEY]:
        return as_json({"code": "Unauthorized", "message": "Invalid API key", "status": 401}, 401)
    if one := re.fullmatch(r"/v1/(photos|videos/videos)/(\d+)", request.path):
        return as_json((photo if one[1] == "photos" else video)(int(one[2])))
    if request.path not in ("/v1/search", "/v1/videos/search"):
        return as_json({"status": 404}, 404)
    if not (query := request.query.get("query")):
        return as_json({"status": 400, "code": "No query param given"}, 400)
    page, size = int(request.query.get("page", 1)), min(int(request.query.get("per_page", 15)), 80)
    ids = matches(query, request.query.get("orientation", ""), range((page - 1) * size, page * size))
    listing = {"videos": list(map(video, ids))} if "videos" in request.path else {"photos": list(map(photo, ids))}
    # The doubled /v1 is Pexels' own mistake.
    more = {"next_page": f"https://api.pexels.com/v1{request.path}?page={page + 1}"} if ids else {}
    return as_json({"page": page, "per_page": size, **listing, "total_results": 8000 * bool(ids), **more})


def images(request: Request) -> Response:
    found = re.fullmatch(
        r"/(photos|videos)/(\d+)/(?:simulated-(\w+)|poster|pictures/preview-(\d+))\.jpe?g", request.path
    )
    if not found or found[3] not in (None, f"{number(int(found[2])):x}"):
        return as_html("Not found", 404)
    media_id = int(found[2])
    width, height = size_of(media_id, *((5400, 3600) if found[1] == "photos" else (1280, 720)))
    scale = min(1, int(request.query.get("w", width)) / width, int(request.query.get("h", height)) / height)
    # As on the real host, the format follows `fm`, then Accept, and never the extension.
    offered = next((name for name in ("avif", "webp") if name in request.headers.get("accept", "")), "jpeg")
    kind = {"jpg": "jpeg", "png": "png", "webp": "webp"}.get(request.query.get("fm", ""), offered)
    size = round(width * scale), max(1, round(height * scale))
    return Response(200, picture(scene_of(media_id), size, int(found[4] or 0), kind), {"Content-Type": f"image/{kind}"})


def videos(request: Request) -> Response:
    found = re.fullmatch(r"/video-files/(\d+)/\d+_(\d+)_(\d+)_25fps\.mp4", request.path)
    if not found:
        return as_html("Not found", 404)
    media_id, width, height = map(int, found.groups())
    return Response(200, clip(scene_of(media_id), width, height), {"Content-Type": "video/mp4"})
