"""Scripts, data and templates. They are not run, so a file that they name is only possibly used."""

import html
import json
import posixpath
import re
from contextlib import suppress
from itertools import pairwise

from provider_mcp.site.formats import MEDIA
from provider_mcp.site.reading.document import Document, Reference, Use

_ENDING = re.compile(rf"\.(?:{'|'.join(extension[1:] for extension in MEDIA)}|(svg|ico|html?|m?js|css|json))\b", re.I)
_BEFORE_A_PATH = re.compile(r'["`<>\n]')
_ADDRESS = re.compile(r"""//[\w.-]++(?::\d+)?/[^\s"'`<>)\\]*+""")
_ESCAPE = re.compile(r"""\\+(?:u([\da-fA-F]{4})|u\{([\da-fA-F]{1,5})\}|x([\da-fA-F]{2})|([/'"]))""")
_NAME_IS_COMPUTED = re.compile(r"""(?:["'`}#*\]]|%\d*[ds])\Z""")
_UNFINISHED_PATH = re.compile(r"""(/[\w-]*+)(?:\$[{a-z]|\{[{$]|<\?|\*|["']\s*+[+.])""")
_FOLDER = re.compile(r"[\w-]+")  # It is matched backwards from a slash, in reversed text.
_LEADING_IMPORT = re.compile(
    r"""(?:[\s;]++|//[^\n]*+|/\*.*?\*/)*+(?:import(?:[\w$\s{},*]*?from)?|export[\w$\s{},*]*?from)\s*+(["'])([^"'\n]*+)\1(?!\s*with\b)""",
    re.S,
)


def unescaped(text: str) -> str:
    """`text` without the escapes of JavaScript, JSON and HTML."""
    text = _ESCAPE.sub(lambda escape: escape[4] or chr(int(escape[1] or escape[2] or escape[3], 16)), text)
    return html.unescape(text)


def note_mentions(document: Document, text: str) -> None:
    text = unescaped(text)
    for found in _UNFINISHED_PATH.finditer(text):
        if folder := _FOLDER.match(text[max(0, found.start() - 100) : found.start()][::-1]):
            document.beginnings.add(f"/{folder[0][::-1]}{found[1]}")
    document.addresses.update(_ADDRESS.findall(text))
    start, computes = 0, False
    for ending in _ENDING.finditer(text):
        before = text[max(start, ending.start() - 300) : ending.start()]
        start = ending.end()
        computes = computes or bool(not ending[1] and _NAME_IS_COMPUTED.search(before[-8:]))
        document.mentions.add(_BEFORE_A_PATH.split(before)[-1] + ending[0])
    if computes:
        document.words.update(re.findall(r"[\w-]+", text))


def may_compose(document: Document, path: str) -> bool:
    """Whether a script may put `path` together: "hero-828.avif" from "hero", or "f/007.webp" from "f" or "f/0"."""
    if not (document.words or document.beginnings):
        return False
    folder, name = posixpath.split(posixpath.splitext(path)[0])
    stem = re.sub(r"(-phone-)?\d+$", "", name)
    words = {name, stem, stem.rstrip("-_"), posixpath.basename(folder) if stem != name else name}
    steps = pairwise(path.split("/")[1:])
    beginnings = (f"/{parent}/{child[:end]}" for parent, child in steps for end in range(len(child) + 1))
    return not (document.words.isdisjoint(words) and document.beginnings.isdisjoint(beginnings))


def note_imports(document: Document, script: str) -> None:
    """Reads only the imports at the top of a script, where no string or comment can be mistaken for one."""
    position = 0
    while found := _LEADING_IMPORT.match(script, position):
        position = found.end()
        if found[2].startswith(("./", "../", "/", "http")):
            document.references.append(Reference(found[2], Use.MODULE))


def read_text(text: str) -> Document:
    document = Document()
    note_mentions(document, text)
    return document


def note_icons(document: Document, manifest: str) -> None:
    with suppress(ValueError, RecursionError, TypeError, KeyError):
        document.references += (Reference(str(icon["src"]), Use.FILE) for icon in json.loads(manifest)["icons"])
