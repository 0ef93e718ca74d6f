"""Which simulated provider answers for which host."""

from collections.abc import Callable

from provider_mcp.demo.simulator import google, klipy, pexels
from provider_mcp.demo.simulator.messages import Request, Response

HOSTS: dict[str, Callable[[Request], Response]] = {
    "places.googleapis.com": google.places,
    "maps.googleapis.com": google.geocoding,
    "api.klipy.com": klipy.api,
    "api.pexels.com": pexels.api,
    "images.pexels.com": pexels.images,
    "videos.pexels.com": pexels.videos,
}
SLOW_HOSTS = ("images.pexels.com", "videos.pexels.com")  # They paint and encode.
