"""The markup of a clip."""

from provider_mcp.media.cut import Rendered, Role
from provider_mcp.site.markup.element import Element, Value
from provider_mcp.site.markup.picture import position_style


def video(url: str, rendered: Rendered, role: Role, alt: str) -> Element:
    clip, poster = rendered.of("video")[0], rendered.of("poster")[0]
    shape: dict[str, Value] = {"width": clip.width, "height": clip.height}
    style, loading = position_style(rendered), None if role == "hero" else "lazy"
    if clip.ending.endswith(".webp"):
        still = Element("source", {"media": "(prefers-reduced-motion:reduce)", "srcset": url + poster.ending})
        image = Element("img", {"src": url + clip.ending, **shape, "alt": alt, "loading": loading, "style": style})
        return Element("picture", {}, [still, image])

    shared: dict[str, Value] = {"poster": url + poster.ending, **shape, "aria-label": alt or None, "style": style}
    playback: dict[str, Value]
    if role == "scrub":  # It is not lazy, since a script needs all of it as soon as it comes into view.
        playback = {"preload": "auto", "muted": True}
        return Element("video", {"src": url + clip.ending, **shared, **playback, "playsinline": True})
    if rendered.sound:
        playback, media = {"controls": True, "preload": "none"}, None
    else:  # With no source that applies, the poster stays.
        playback, media = {"autoplay": True, "muted": True, "loop": True}, "(prefers-reduced-motion:no-preference)"
    sources: list[Element | str] = [
        Element(
            "source",
            {"src": url + file.ending, "type": file.codecs and f"video/mp4;codecs={file.codecs}", "media": media},
        )
        for file in (*rendered.of("av1"), clip)
    ]
    return Element("video", {**shared, "loading": loading, **playback, "playsinline": True}, sources)
