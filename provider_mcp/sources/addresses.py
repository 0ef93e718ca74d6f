"""Reads a provider's address out of a query. Only an id is taken from it: the address is never fetched."""

import re
from urllib.parse import unquote

from provider_mcp.core.errors import Refusal
from provider_mcp.sources.registry import SOURCES
from provider_mcp.sources.source import MAX_MEDIA_ID, Source
from provider_mcp.store.records import Medium

_DOMAINS = "|".join(re.escape(source.domain) for source in SOURCES)
# It may stand among words, as in a client's message or a page's markup.
_ADDRESS = re.compile(
    rf"""
    (?: (?<![a-z])[a-z]+://
      | (?<![\w.@/-])(?://)?(?=(?:[\w-]+\.)*(?:{_DOMAINS})/)  # A source's needs no scheme.
      | ^[<("']?(?://|(?=(?:[\w-]+\.)+[a-z]{{2,}}/\S*$))      # Nor does one that stands alone.
    )
    (?P<host>[^\s/?\#]*) (?P<path>[^\s?\#&<>"\]]*)
    [^\s<>"]*  # The tail, in which another address means nothing.
    """,
    re.IGNORECASE | re.VERBOSE,
)


def is_address(query: str) -> bool:
    return "/" in query and bool(_ADDRESS.search(query))


def identify(source: Source, query: str, expected: Medium) -> tuple[Medium, int]:
    addresses = [_plain(host, path) for host, path in _ADDRESS.findall(query)]
    owner = next((each for each in SOURCES if _is_on(each.domain, addresses[0])), None)
    title = source.marks.title
    if not owner:
        raise Refusal(f"That address is not on {source.domain}, and no other is fetched. Search {title} in words.")
    if owner is not source:
        raise Refusal(f"That is a {owner.marks.title} address. Give it to {owner.marks.provider}_search_{expected}s.")
    found = (source.identify(address, expected) for address in addresses if _is_on(source.domain, address))
    named = {each for each in found if each and 0 < each[1] <= MAX_MEDIA_ID}
    if len(named) > 1:
        raise Refusal("The query holds the addresses of several items. Search for one at a time.")
    if not named:
        raise Refusal(f"That address names no one {title} photo or video. Give its page's address, or search in words.")
    return named.pop()


def _plain(host: str, path: str) -> str:
    """As `Source.identify` takes it, and without the punctuation that followed it."""
    host = re.sub(r"^www\.|\.?(:443|:80)?$", "", host.lower())
    return host + re.sub(r"(?<!\W)\W+$", "", unquote(path).lower())


def _is_on(domain: str, address: str) -> bool:
    return bool(re.match(rf"([\w-]+\.)?{re.escape(domain)}(/|$)", address))
