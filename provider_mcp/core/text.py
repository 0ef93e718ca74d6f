"""Bounded, inert text."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote

# Controls, direction overrides, lone surrogates, invisible tag characters and what XML forbids.
# Joiners stay: Persian, Indic scripts and emoji need them.
_HIDDEN = re.compile(
    "[\x00-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069"
    "\ud800-\udfff\ufeff\ufffe\uffff\U000e0000-\U000e007f]"
)


def clean(text: str, limit: int = 200) -> str:
    """`text` on one line, without hidden characters, cut to `limit` with an ellipsis."""
    if not text.isprintable() or "  " in text:
        text = " ".join(_HIDDEN.sub("", " ".join(text.split())).split())
    text = text.strip()
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def site_address(written: str) -> str:
    """A site's public address as people write it, made whole and ending in a slash."""
    found = re.fullmatch(
        r"(https?://|//)?([\w.-]+(?::\d{1,5})?)(/[^\s?#]*?)?(?:(?<=/)index\.html?)?(?:[?#].*)?", written.strip(), re.I
    )
    if not found:
        raise ValueError("must be a web address, as in https://example.com/")
    scheme = "http" if (found[1] or "").lower() == "http://" else "https"
    return f"{scheme}://{found[2].lower()}{quote((found[3] or '').rstrip('/'), safe='/%@:,;=+')}/"


def listed(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(map(clean, names[:most])) + (f" and {len(names) - most} more" if len(names) > most else "")


def one_note(notes: Iterable[str | None]) -> str | None:
    return " ".join(filter(None, notes)) or None


def megabytes(count: int) -> str:
    return f"{count / 2**20:.3g} MiB" if count >= 2**20 else f"{count} bytes"
