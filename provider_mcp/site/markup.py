"""The HTML that shows an item. All outside text is escaped here."""

from collections.abc import Sequence
from html import escape

from provider_mcp.media.cut import Rendered, Rendition, Role

_SIZES: dict[Role, str] = {
    "hero": "100vw",
    "content": "(min-width: 1280px) 1280px, 100vw",
    "card": "(min-width: 768px) 33vw, 100vw",
}
_UPRIGHT_PHONE = "(max-width:767px) and (orientation:portrait)"


def tag(name: str, **attributes: object) -> str:
    written = "".join(f' {key}="{escape(str(value))}"' for key, value in attributes.items() if value is not None)
    return f"<{name}{written}>"


def element(url: str, rendered: Rendered, role: Role, alt: str, sizes: str | None) -> str:
    """`url` is the item's, percent-encoded and without an ending."""
    slots = {file.slot: [each for each in rendered.files if each.slot == file.slot] for file in rendered.files}
    style = None
    if rendered.position and (position := "{:.0%} {:.0%}".format(*rendered.position)) != "50% 50%":
        style = f"object-position:{position}"
    if "video" in slots:
        return _video(url, slots["video"][0], slots["poster"][0], role, alt, style)
    main = slots["main"]
    widest = main[-1]
    if role == "social":
        facts = {"": url + widest.ending, ":width": widest.width, ":height": widest.height, ":alt": alt}
        return "".join(tag("meta", property=f"og:image{key}", content=value) for key, value in facts.items())

    lazy = role != "hero"
    sizes = sizes or "auto, " * lazy + _SIZES[role]
    if is_auto := sizes.startswith("auto"):  # Else CSS with `width: auto` would make it 300 pixels wide.
        style = ";".join(filter(None, (style, f"contain-intrinsic-width:{widest.width}px")))

    def choice(files: Sequence[Rendition]) -> dict[str, str | None]:
        return {"srcset": ", ".join(f"{url}{file.ending} {file.width}w" for file in files), "sizes": sizes}

    sources, kind = "", "image/avif" if "fallback" in slots else None
    if phone := slots.get("phone"):
        shape = {"width": phone[-1].width, "height": phone[-1].height}
        sources += tag("source", media=_UPRIGHT_PHONE, type=kind, **choice(phone), **shape)
    if kind:
        sources += tag("source", type=kind, **choice(main))
        # A source's "auto" counts only if the image has it too.
        own = {"src": url + slots["fallback"][0].ending, "sizes": "auto" if is_auto else None}
    else:
        own = {"src": url + main[:3][-1].ending, **choice(main)}
    loading = {"loading": "lazy"} if lazy else {"fetchpriority": "high"}
    img = tag("img", **own, width=widest.width, height=widest.height, alt=alt, **loading, style=style)
    return f"<picture>{sources}{img}</picture>" if sources else img


def _video(url: str, clip: Rendition, poster: Rendition, role: Role, alt: str, style: str | None) -> str:
    shared = {"poster": url + poster.ending, "width": clip.width, "height": clip.height, "aria-label": alt or None}
    if role == "scrub":
        start = tag("video", src=url + clip.ending, **shared, style=style, preload="auto")
        return f"{start[:-1]} muted playsinline></video>"
    # With no source that applies, the poster stays.
    source = tag("source", src=url + clip.ending, media="(prefers-reduced-motion:no-preference)")
    return f"{tag('video', **shared, style=style)[:-1]} autoplay muted loop playsinline>{source}</video>"
