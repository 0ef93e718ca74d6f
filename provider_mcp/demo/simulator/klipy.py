"""KLIPY's native search."""

from typing import Any

from provider_mcp.core.settings import KLIPY_KEY
from provider_mcp.demo.simulator.messages import KEYS, Request, Response, as_json, number


def _gif(query: str, index: int) -> dict[str, Any]:
    serial = number(query, index)
    host = ("static", "static1", "static2")[index % 3]
    # As at KLIPY, the tier names are no ladder of sizes.
    tiers = {"hd": (400, 6_000_000), "md": (498, 900_000), "sm": (220, 200_000), "xs": (90, 40_000)}
    return {
        "id": 2**53 + 1 + serial * 2,
        "slug": f"simulated-{serial}",
        "title": f"Simulated GIF {index + 1}: {query[:40]}",
        "type": "gif",
        "blur_preview": "data:image/jpeg;base64," + "A" * 700,
        "file": {
            tier: {"gif": {"url": f"https://{host}.klipy.com/ii/{serial:032x}/{tier}.gif", "width": w, "size": size}}
            for tier, (w, size) in tiers.items()
        },
    }


def api(request: Request) -> Response:
    key = request.path.removeprefix("/api/v1/").removesuffix("/gifs/search")
    if key != KEYS[KLIPY_KEY]:
        return as_json({"result": False, "errors": {"message": [f"The provided API key is invalid: [{key}]"]}}, 404)
    query, size = request.query.get("q", ""), max(int(request.query.get("per_page", 24)), 8)
    gifs = [] if "nothing" in query else [_gif(query, index) for index in range(size)]
    reply = as_json({"result": True, "data": {"data": gifs, "current_page": 1, "per_page": size, "has_next": True}})
    reply.headers |= {"X-RateLimit-Limit": "100", "X-RateLimit-Remaining": "99"}
    return reply
