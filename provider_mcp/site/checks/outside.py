"""What is wrong with a URL on another host. No such host is ever asked."""

import re
from collections.abc import Sequence

from provider_mcp.core.marks import StockMarks
from provider_mcp.core.text import clean
from provider_mcp.site import formats
from provider_mcp.site.addresses import Address
from provider_mcp.site.findings import Fault
from provider_mcp.site.reading.document import Use
from provider_mcp.store import content

_GOOGLE_PHOTO = re.compile(
    r"lh\d\.(googleusercontent|ggpht)\.com/(place-photos|places|p|gps-[\w-]+|grass-cs|geougc[\w-]*)/."
    r"|places\.googleapis\.com/.*/media|maps\.googleapis\.com/maps/api/place/(js/)?photo",
    re.I,
)
_PLACEHOLDER = re.compile(
    r"(\w+\.)?(placehold\.(co|it|jp)|picsum\.photos|unsplash\.it|source\.unsplash\.com|fakeimg\.pl|pravatar\.cc"
    r"|(placeholder|placekitten|placeimg|lorempixel|loremflickr|dummyimage)\.com|randomuser\.me/api/portraits)/"
)
# KLIPY's content may not be stored, a package's files never change, and a video's thumbnail belongs with the video.
_MEANT_TO_BE_LINKED = ".klipy.com", "cdnjs.cloudflare.com", ".jsdelivr.net", "unpkg.com", "ytimg.com", ".youtube.com"


def fault(address: Address, use: Use, providers: Sequence[StockMarks]) -> Fault | None:
    url, host = (address.host + address.path)[:1000], clean(address.host)
    if address.is_private:
        fix = "{} works only on its author's machine or network. Put the file in the site and use a relative URL."
        return Fault("broken_reference", address.host, fix)
    if _GOOGLE_PHOTO.match(url):
        fix = "a Google photo URL expires and may not be stored. Use the owner's photos or stock."
        return Fault("hotlink", "google", f"Remove each {host} photo: {fix}", is_breach=True)
    if use is Use.LINK:
        return None
    for marks in providers:
        if re.match(marks.media_url, url) and (extension := content.extension(url)):
            kind = "videos" if "video" in host + formats.SHOWN.get(extension, "") else "photos"
            fix = f"Call {marks.provider}_search_{kind} with query https://{url} and then site_add_media."
            return Fault("hotlink", url, fix)
    if _PLACEHOLDER.match(url):
        return Fault("placeholder", host, "Replace the stand-in {} with the owner's photos or stock (site_add_media).")
    if use is Use.MEDIA and not host.endswith(_MEANT_TO_BE_LINKED):
        fix = f"Nobody checked that {{}} can be loaded. Copy it into the site, or add {host} to ignore."
        return Fault("remote_media", host, f"{fix} If that is the site's own address, give site_url.")
    return None
