"""Reads a provider's address out of a query. Only an id is taken from it: the address is never fetched."""

import re
from urllib.parse import unquote

from provider_mcp.core.errors import Refusal
from provider_mcp.sources.registry import SOURCES
from provider_mcp.sources.source import MAX_MEDIA_ID, Kind, Source

# With a scheme it may stand among words, as in a client's message. Without one it must stand alone.
_ADDRESS = re.compile(
    r"""(?:(?<![a-z])[a-z]+://|^[<("']?(?://|(?=(?:[\w-]+\.)+[a-z]{2,}/\S*$)))([^\s/?#]*)([^\s?#<>"]*)""", re.IGNORECASE
)


def is_address(query: str) -> bool:
    return "/" in query and bool(_ADDRESS.search(query))


def identify(source: Source, query: str, expected: Kind) -> tuple[Kind, int]:
    (host, path), *others = _ADDRESS.findall(query)
    host = re.sub(r"^www\.|\.?(:443|:80)?$", "", host.lower())
    owner = next((each for each in SOURCES if re.fullmatch(rf"([\w-]+\.)?{re.escape(each.domain)}", host)), None)
    title = source.marks.title
    if not owner:
        raise Refusal(f"That address is not on {source.domain}, and no other is fetched. Search {title} in words.")
    if owner is not source:
        raise Refusal(f"That is a {owner.marks.title} address. Give it to {owner.marks.provider}_search_{expected}s.")
    named = [_identify(source, host, each, expected) for each in (path, *(path for _, path in others))]
    if len(set(filter(None, named))) > 1:
        raise Refusal("The query holds the addresses of several items. Search for one at a time.")
    if not named[0]:
        raise Refusal(f"That address names no one {title} photo or video. Give its page's address, or search in words.")
    return named[0]


def _identify(source: Source, host: str, path: str, expected: Kind) -> tuple[Kind, int] | None:
    found = source.identify(host + unquote(path).lower().rstrip(".,;:!)]'"), expected)
    return found if found and 0 < found[1] <= MAX_MEDIA_ID else None
