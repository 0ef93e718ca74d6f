"""The markup of a clip."""

from provider_mcp.media.cut import Rendered, Role
from provider_mcp.site.markup.element import Element, Value
from provider_mcp.site.markup.picture import position_style


def video(url: str, rendered: Rendered, role: Role, alt: str) -> Element:
    clip, poster = rendered.of("video")[0], rendered.of("poster")[0]
    shared: dict[str, Value] = {
        "poster": url + poster.ending,
        "width": clip.width,
        "height": clip.height,
        "aria-label": alt or None,
        "style": position_style(rendered),
    }
    if role == "scrub":
        still: dict[str, Value] = {"preload": "auto", "muted": True, "playsinline": True}
        return Element("video", {"src": url + clip.ending, **shared, **still})
    # With no source that applies, the poster stays.
    source = Element("source", {"src": url + clip.ending, "media": "(prefers-reduced-motion:no-preference)"})
    return Element("video", {**shared, "autoplay": True, "muted": True, "loop": True, "playsinline": True}, [source])
