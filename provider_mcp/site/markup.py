"""The HTML that shows an item. All outside text is escaped here."""

from collections.abc import Sequence
from html import escape
from urllib.parse import quote

from provider_mcp.media.plan import Role
from provider_mcp.store.records import Record

_SIZES: dict[Role, str] = {
    "hero": "100vw",
    "content": "(min-width: 1280px) 1280px, 100vw",
    "card": "(min-width: 768px) 33vw, 100vw",
}


def tag(name: str, **attributes: str | int | None) -> str:
    written = "".join(f' {key}="{escape(str(value))}"' for key, value in attributes.items() if value is not None)
    return f"<{name}{written}>"


def _url(record: Record) -> str:
    return quote(record.relative_path.removeprefix("site/"))


def image(renditions: Sequence[Record], role: Role, alt: str) -> str:
    """`renditions` come narrowest first."""
    widest = renditions[-1]
    if role == "social":
        facts = {"": _url(widest), ":width": widest.width, ":height": widest.height, ":alt": alt}
        return "".join(tag("meta", property=f"og:image{key}", content=value) for key, value in facts.items())
    return tag(
        "img",
        src=_url(renditions[min(2, len(renditions) - 1)]),
        srcset=", ".join(f"{_url(record)} {record.width}w" for record in renditions),
        sizes=_SIZES[role],
        width=widest.width,
        height=widest.height,
        alt=alt,
        fetchpriority="high" if role == "hero" else None,
        loading=None if role == "hero" else "lazy",
    )


def video(clip: Record, poster: Record, alt: str) -> str:
    label = {"aria-label": alt or None}
    start = tag("video", src=_url(clip), poster=_url(poster), width=clip.width, height=clip.height, **label)
    return f"{start[:-1]} autoplay muted loop playsinline></video>"
