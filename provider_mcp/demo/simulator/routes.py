"""Which simulated provider answers for which host."""

from collections.abc import Callable

from provider_mcp.demo.simulator import google, klipy, pexels, pixabay
from provider_mcp.demo.simulator.messages import Request, Response

HOSTS: dict[str, Callable[[Request], Response]] = {
    "places.googleapis.com": google.places,
    "maps.googleapis.com": google.geocoding,
    "api.klipy.com": klipy.api,
    "api.pexels.com": pexels.api,
    "images.pexels.com": pexels.images,
    "videos.pexels.com": pexels.videos,
    "pixabay.com": pixabay.site,
    "cdn.pixabay.com": pixabay.cdn,
}
SLOW_HOSTS = ("images.pexels.com", "videos.pexels.com", "pixabay.com", "cdn.pixabay.com")  # They paint and encode.
