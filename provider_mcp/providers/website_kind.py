"""Tells from a URL alone whether a business has a site of its own."""

import re
from typing import Literal

from provider_mcp.providers import website_hosts

WebsiteKind = Literal["none", "social", "directory", "own"]

_HOSTS: dict[WebsiteKind, str] = {
    "social": website_hosts.SOCIAL,
    "directory": website_hosts.DIRECTORIES,
    "own": website_hosts.BUILDERS,
}
_KINDS = {host: kind for kind, hosts in _HOSTS.items() for host in hosts.split()}
_HOST = re.compile(r"https?://(?:[^/\\?#]*@)?([^/\\?#:]*)")
_COUNTRY = re.compile(r"\.(?:com|(?:com?\.)?[a-z]{2})$")
_MOST_LABELS = 5  # In a listed host, with its country.


def website_kind(url: str | None) -> WebsiteKind:
    """The longest listed host decides. A host that is not listed is the business's own."""
    if not url or not (host := _HOST.match(url.lower())):
        return "none"
    labels = host[1].rstrip(".").split(".")[-_MOST_LABELS:]
    for first in range(len(labels)):
        name = ".".join(labels[first:])
        if kind := _KINDS.get(name) or _KINDS.get(_COUNTRY.sub(".*", name)):
            return kind
    return "own"
