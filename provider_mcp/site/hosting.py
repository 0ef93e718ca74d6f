"""What a host answers although no file has that path: its own addresses, and its redirects and rewrites."""

import json
import re
import shlex
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from provider_mcp.core.errors import Refusal
from provider_mcp.store.folder import Folder
from provider_mcp.store.paths import Parts

MAX_CONFIG_BYTES = 2**20
# Cloudflare, Netlify, Vercel, Firebase, Azure and cPanel.
OWN_PATHS = re.compile(r"/(cdn-cgi|\.netlify|_vercel|_next/image|__|\.auth|cgi-sys)(/|$)")
_PLACEHOLDER = re.compile(r"/:(\w+)\*|:([a-zA-Z]\w*)(\+|\([^)]*\))?|(\*\*?|\(\.\*\))")


class Route(NamedTuple):
    pattern: re.Pattern[str]
    target: str

    def target_for(self, path: str) -> str | None:
        if not (found := self.pattern.search(path)):
            return None
        values = {f"${number}": value for number, value in enumerate(found.groups(), start=1)}
        values |= {f":{name}": value for name, value in found.groupdict().items()}
        return re.sub(r"(\$\d|:[a-zA-Z]\w*)\*?", lambda name: values.get(name[1], name[0]) or "", self.target)


def routes(project: Folder, published: Parts) -> list[Route]:
    """From the hosts' files in the published folder, and from those that are kept above it."""
    found: list[Route] = []
    for depth in range(len(published), -1, -1):
        for name, read in (_PUBLISHED | _KEPT_ABOVE if depth == len(published) else _KEPT_ABOVE).items():
            # What the host could not read either serves nothing.
            with (
                suppress(
                    OSError, Refusal, ValueError, TypeError, LookupError, AttributeError, RecursionError, re.error
                ),
                project.read(*published[:depth], name) as file,
            ):
                for route in read(file.read(MAX_CONFIG_BYTES).decode("utf-8-sig", errors="replace")):
                    found.append(route)
    return found


def _route(source: str, target: str, status: object = "") -> Iterator[Route]:
    """Of a path with `*` and `:name` placeholders."""
    if str(status).startswith(("404", "410")) or "://" in source:
        return
    pattern, position, source = "", 0, "/" + source.strip("/")
    for found in _PLACEHOLDER.finditer(source):
        rest, name, many, _ = found.groups()
        literal, position = source[position : found.start()], found.end()
        if name:
            pattern += f"{re.escape(literal)}(?P<{name}>{'.' if many else '[^/]'}+)"
        else:  # "/blog/*" serves "/blog" too.
            slash = "(?:/|$)" if rest or literal.endswith("/") else ""
            group = "" if "<splat>" in pattern and not rest else f"?P<{rest or 'splat'}>"
            pattern += f"{re.escape(literal.removesuffix('/'))}{slash}({group}.*)"
    with suppress(re.error):
        yield Route(re.compile(f"^{pattern}{re.escape(source[position:])}/?$"), target)


def _redirects(text: str) -> Iterator[Route]:
    for line in text.splitlines():
        fields = [field for field in line.split() if not re.fullmatch(r"[\w-]+=.*", field)]
        if len(fields) > 1 and not fields[0].startswith("#"):
            yield from _route(*fields[:3])


def _netlify(text: str) -> Iterator[Route]:
    for rule in tomllib.loads(text)["redirects"]:
        yield from _route(rule["from"], rule["to"], rule.get("status"))


def _vercel_or_firebase(text: str) -> Iterator[Route]:
    config = json.loads(text)
    config = config.get("hosting", config)
    for rule in (*config.get("redirects", ()), *config.get("rewrites", ())):
        if "source" in rule:
            yield from _route(rule["source"], rule.get("destination", "//function/"))


def _htaccess(text: str) -> Iterator[Route]:
    is_conditional = False
    for line in text.splitlines():
        with suppress(ValueError, re.error):
            directive, *fields = (field.strip('"') for field in shlex.split(line, posix=False))
            directive = directive.lower()
            if directive == "rewritecond":  # Those that ask whether the file exists hold here.
                is_conditional |= not re.search("REQUEST_(FILENAME|URI)", line)
            elif directive == "rewriterule":
                applies, is_conditional = not is_conditional, False
                source, target, *flags = fields
                if applies and target != "-" and "%" not in target:
                    pattern = f"^/(?:{source[1:]})" if source.startswith("^") else source
                    yield Route(re.compile(pattern, re.I * ("NC" in "".join(flags))), target)
            elif directive == "redirectmatch":
                source, target = fields[-2:]
                yield from [Route(re.compile(source), target)] * ("/" in target)
            elif directive.startswith("redirect"):
                source, target = fields[-2:]
                yield from [Route(re.compile(f"^{re.escape(source)}(.*)"), f"{target}$1")] * source.startswith("/")
            elif directive == "fallbackresource":
                yield from _route("/*", *fields[:1])


_Readers = dict[str, Callable[[str], Iterator[Route]]]
_PUBLISHED: _Readers = {"_redirects": _redirects, ".htaccess": _htaccess}
_KEPT_ABOVE: _Readers = {
    "netlify.toml": _netlify,
    "vercel.json": _vercel_or_firebase,
    "firebase.json": _vercel_or_firebase,
}
