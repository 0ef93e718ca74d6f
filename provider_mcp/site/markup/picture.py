"""The markup of a photo and of a share image."""

from collections.abc import Sequence

from provider_mcp.media.cut import Rendered, Rendition, Role
from provider_mcp.site.markup.element import Element, Value

_SIZES: dict[Role, str] = {
    "hero": "100vw",
    "content": "(min-width: 1280px) 1280px, 100vw",
    "card": "(min-width: 768px) 33vw, 100vw",
    "portrait": "(min-width: 768px) 25vw, 50vw",
}
_UPRIGHT_PHONE = "(max-width:767px) and (orientation:portrait)"


def picture(url: str, rendered: Rendered, role: Role, alt: str, sizes: str | None) -> Element:
    """An <img>, inside a <picture> if it has other sources."""
    main, phone, fallback = rendered.of("main"), rendered.of("phone"), rendered.of("fallback")
    widest, is_lazy, style = main[-1], role != "hero", position_style(rendered)
    sizes = sizes or "auto, " * is_lazy + _SIZES[role]
    if is_auto := sizes.startswith("auto"):  # Else CSS with `width: auto` would make it 300 pixels wide.
        style["contain-intrinsic-width"] = f"{widest.width}px"

    def choice(files: Sequence[Rendition]) -> dict[str, Value]:
        return {"srcset": ", ".join(f"{url}{file.ending} {file.width}w" for file in files), "sizes": sizes}

    sources, media_type = [], "image/avif" if fallback else None
    if phone:
        shape = {"width": phone[-1].width, "height": phone[-1].height}
        sources.append(Element("source", {"media": _UPRIGHT_PHONE, "type": media_type, **choice(phone), **shape}))
    own: dict[str, Value]
    if fallback:
        sources.append(Element("source", {"type": media_type, **choice(main)}))
        # A source's "auto" counts only if the image has it too.
        own = {"src": url + fallback[0].ending, "sizes": "auto" if is_auto else None}
    else:
        own = {"src": url + main[:3][-1].ending, **choice(main)}
    loading = {"loading": "lazy"} if is_lazy else {"fetchpriority": "high"}
    img = Element("img", {**own, "width": widest.width, "height": widest.height, "alt": alt, **loading, "style": style})
    return Element("picture", children=[*sources, img]) if sources else img


def share_image(url: str, rendered: Rendered, alt: str) -> list[Element]:
    file = rendered.of("main")[-1]
    facts: dict[str, Value] = {
        "": url + file.ending,
        ":width": str(file.width),
        ":height": str(file.height),
        ":alt": alt,
    }
    return [Element("meta", {"property": f"og:image{key}", "content": value}) for key, value in facts.items()]


def position_style(rendered: Rendered) -> dict[str, str]:
    """Keeps the subject in view under `object-fit: cover`. Empty for the centre, which is the default."""
    position = "{:.0%} {:.0%}".format(*rendered.position or (0.5, 0.5))
    return {} if position == "50% 50%" else {"object-position": position}
