"""What a host answers although no file has that path. Only plain redirects and rewrites are followed."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote

from provider_mcp.core.errors import Refusal
from provider_mcp.site.walk import Published
from provider_mcp.store.folder import Folder

MAX_CONFIG_BYTES = 2**20
# Cloudflare, Netlify, Vercel, Firebase, Azure and cPanel.
OWN_PATHS = re.compile(r"/(cdn-cgi|\.netlify|_vercel|_next/image|__|\.auth|cgi-sys)(/|$)")
_UNREADABLE = OSError, Refusal, ValueError, TypeError, LookupError, AttributeError, RecursionError
_PLAIN_SOURCE = re.compile(r"([^*+?()\[\]{}|\\^$]*?)(\*\*?|\(\.\*\)|:([a-zA-Z]\w*)\*)?")
_NOT_PLAIN_KEYS = {"has", "missing", "conditions", "query", "src", "regex"}  # Conditions and regular expressions.
# A redirect to the same path, as from www to the bare name, serves no missing file.
_KEEPS_THE_PATH = re.compile(r"https?://[^/]*?/?(\$1|:\w+\*?|%\{REQUEST_URI\})")
# The files of Netlify, Cloudflare Pages and GitHub Pages, which add .html unasked.
_ADD_HTML = "netlify.toml", "_redirects", "CNAME", ".nojekyll"


class Route(NamedTuple):
    pattern: re.Pattern[str]
    target: str | None = None  # None: the rule has a condition or cannot be read, and may serve what `pattern` matches.

    def target_for(self, path: str) -> str | None:
        if not (self.target and (found := self.pattern.match(path))):
            return None
        values = {f"${number}": value for number, value in enumerate(found.groups(), start=1)}
        values |= {f":{name}": value for name, value in found.groupdict().items()}
        return re.sub(r"(\$\d|:[a-zA-Z]\w*)\*?", lambda name: values.get(name[1], name[0]) or "", self.target)


class Host:
    """What the hosts' configuration files say, in the published folder or above it."""

    def __init__(self, project: Folder, site: Published) -> None:
        self.adds_html = any(f"/{name}" in site.sizes for name in _ADD_HTML)
        self.renders_markdown = "/_config.yml" in site.sizes
        self.routes: dict[Route, str] = {}  # Each with the name of its file.
        above = [(site.parts[:depth], name) for depth in reversed(range(len(site.parts))) for name in _KEPT_ABOVE]
        for folder, name in (*((site.parts, name) for name in _READERS), *above):
            # A host would reject a malformed file too, so its rules serve nothing.
            with suppress(*_UNREADABLE), project.read(*folder, name) as file:
                text = file.read(MAX_CONFIG_BYTES).decode("utf-8-sig", errors="replace")
                self.adds_html |= name in _ADD_HTML or bool(re.search(r'"cleanUrls"\s*:\s*true', text))
                self.routes |= dict.fromkeys(_READERS[name](text), name)


def _route(source: str, target: str, status: object = "", is_plain: bool = True) -> Iterator[Route]:
    """`is_plain`: the rule has no condition, and its source is a path with `:name` placeholders and a last `*`."""
    if str(status).startswith(("404", "410")):
        return
    path = unquote(re.sub(r"^https?://[^/]*", "", source))
    if is_plain and "://" not in source and (plain := _PLAIN_SOURCE.fullmatch("/" + path.strip("/"))):
        start, rest, name = plain.groups()
        pattern = re.sub(r":([a-zA-Z]\w*)", r"(?P<\1>[^/]+)", re.escape(start.rstrip("/")))
        slash = "(?:/|$)" if start.endswith("/") else ""  # "/blog/*" serves "/blog" too.
        with suppress(re.error):
            yield Route(re.compile(pattern + (f"{slash}(?P<{name or 'splat'}>.*)" if rest else "/?$")), target)
        return
    # All that is known of such a rule is the plain start of its pattern.
    start = "" if "|" in path or not path.startswith(("^", "/")) else re.split(r".?[^\w/-]", path.lstrip("^/"))[0]
    if start or not _KEEPS_THE_PATH.fullmatch(target):
        yield Route(re.compile(f"/{start}", re.I))


def _redirects_routes(text: str) -> Iterator[Route]:
    for fields in map(str.split, text.splitlines()):
        plain = [field for field in fields if not re.fullmatch(r"[\w-]+=.*", field)]
        if len(plain) > 1 and not plain[0].startswith("#"):
            yield from _route(plain[0], plain[1], "".join(plain[2:3]), is_plain=plain == fields)


def _config_routes(config: dict[str, Any]) -> Iterator[Route]:
    """The rules of Netlify, Vercel or Firebase, which may hold a list of sites."""
    sites = config.get("hosting", config)
    for site in sites if isinstance(sites, list) else [sites]:
        for rule in (rule for kind in ("redirects", "rewrites", "routes") for rule in site.get(kind, ())):
            source = rule.get("source") or rule.get("from") or rule.get("src") or rule.get("regex")
            target = rule.get("destination") or rule.get("to") or "//function/"
            if source:
                yield from _route(source, target, rule.get("status"), is_plain=_NOT_PLAIN_KEYS.isdisjoint(rule))


def _htaccess_routes(text: str) -> Iterator[Route]:
    for line in text.replace('"', "").splitlines():
        directive, *fields = line.split() or [""]
        match directive.lower(), fields:
            case "redirect" | "redirectpermanent" | "redirecttemp", [*_, source, target] if source.startswith("/"):
                yield from _route(source, target)
                yield from _route(f"{source.rstrip('/')}/*", f"{target.rstrip('/')}/:splat")
            case ("rewriterule", [source, target, *_]) | ("redirectmatch", [*_, source, target]) if target != "-":
                yield from _route(source, target, is_plain=False)
            case "fallbackresource", [target]:
                yield from _route("/*", target)
            case "directoryindex", _:
                yield Route(re.compile(r"[^.]*$"))


_READERS: dict[str, Callable[[str], Iterator[Route]]] = {
    "_redirects": _redirects_routes,
    ".htaccess": _htaccess_routes,
    "netlify.toml": lambda text: _config_routes(tomllib.loads(text)),
    "vercel.json": lambda text: _config_routes(json.loads(text)),
    "firebase.json": lambda text: _config_routes(json.loads(text)),
}
_KEPT_ABOVE = "netlify.toml", "vercel.json", "firebase.json"
