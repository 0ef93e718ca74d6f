"""What a page, style sheet or script refers to, read as a browser would."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import tinycss2
from selectolax.lexbor import LexborHTMLParser, LexborNode
from tinycss2.bytes import decode_stylesheet_bytes

from provider_mcp.site.nesting import check_nesting
from provider_mcp.store.content import MEDIA_TYPES

_LOADING_ATTRIBUTES = {"src", "poster", "background", "xlink:href"}
_SET_ATTRIBUTES = {"srcset", "imagesrcset"}
_LOADING_LINKS = {"stylesheet", "icon", "apple-touch-icon", "preload", "modulepreload", "manifest", "mask-icon"}
_SHARED_MEDIA = re.compile(r"(og|twitter):(image|video)(:(url|secure_url|src))?|msapplication-tileimage|image", re.I)
_CSS_LOADS = re.compile(r"url\(|image-set\(|@import", re.I)
# Up to the next ; { or } that is outside comments, strings and URLs.
_CSS_STATEMENT = re.compile(
    r"""(?:[^;{}/"'\\(]++|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]++|\\\r?.)*+"?|'(?:[^'\\\n]++|\\\r?.)*+'?|\\."""
    r"""|(?<=url)\((?!\s*+["'])(?:[^)\\]++|\\.)*+|[/(])++""",
    re.I | re.S,
)
_MEDIA_ENDING = re.compile("(?:" + "|".join(map(re.escape, MEDIA_TYPES)) + r")\b", re.I)
_CANDIDATE = re.compile(r"([^\s,]\S*)(?:(?<=,)|[^,]*)")
_UNSEEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)


@dataclass
class Document:
    loads: list[str] = field(default_factory=list)  # URLs that a browser fetches.
    links: list[str] = field(default_factory=list)  # URLs that a visitor can follow.
    mentions: list[str] = field(default_factory=list)  # Media paths that a script may use.
    base: str = ""
    without_alt: list[str] = field(default_factory=list)
    seen_links: list[tuple[str, str]] = field(default_factory=list)  # Visible outward links: URL, text.
    text: str = ""  # What a visitor can read, if there are such links.


def read_css(source: bytes) -> Document:
    return Document(loads=list(_css_urls(decode_stylesheet_bytes(source)[0])))


def read_script(source: bytes) -> Document:
    return Document(mentions=list(_mentions(source.decode(errors="replace"))))


def read_html(source: bytes) -> Document:
    check_nesting(source)
    tree = LexborHTMLParser(source, encoding=True)
    page = Document()
    unseen = []
    for node in tree.css("*"):
        attributes = {name: value or "" for name, value in node.attributes.items()}
        _read_element(page, node, attributes)
        if (
            node.tag in ("script", "style", "head")
            or "hidden" in attributes
            or _UNSEEN.search(attributes.get("style", ""))
        ):
            unseen.append(node)
    for node in reversed(unseen):  # Children before their parents.
        if node.tag == "html":
            return page
        node.decompose()
    for node in tree.css("a[href]"):
        if "//" in (url := node.attributes.get("href") or ""):
            page.seen_links.append((url, node.text().strip() or _image_label(node)))
    if page.seen_links and tree.root:
        page.text = tree.root.text()
    return page


PARSERS: dict[str, Callable[[bytes], Document]] = {
    **dict.fromkeys((".html", ".htm", ".xhtml", ".svg"), read_html),
    ".css": read_css,
}
READERS = PARSERS | dict.fromkeys((".js", ".mjs", ".json", ".webmanifest", ".php"), read_script)


def _image_label(link: LexborNode) -> str:
    image = link.css_first("img[alt]")
    return (image.attributes["alt"] or "") if image else ""


def _read_element(page: Document, node: LexborNode, attributes: dict[str, str]) -> None:
    tag = node.tag
    for name, value in attributes.items():
        if name in _LOADING_ATTRIBUTES or (tag, name) in (("object", "data"), ("image", "href"), ("use", "href")):
            page.loads.append(value)
        elif name in _SET_ATTRIBUTES:
            page.loads += (match[1].rstrip(",") for match in _CANDIDATE.finditer(value))
        elif name == "style":
            page.loads += _css_urls(value)
        elif name.startswith(("data-", "on", "x-", ":", "@")) or name in ("srcdoc", "value"):
            page.mentions += _mentions(value)
    href = attributes.get("href", "")
    if tag in ("a", "area"):
        page.links.append(href)
    elif tag == "link" and _LOADING_LINKS & set(attributes.get("rel", "").lower().split()):
        page.loads.append(href)
    elif tag == "base":
        page.base = page.base or href
    elif tag == "meta":
        if any(_SHARED_MEDIA.fullmatch(attributes.get(key, "")) for key in ("property", "name", "itemprop")):
            page.loads.append(attributes.get("content", ""))
    elif tag == "style":
        page.loads += _css_urls(node.text())
    elif tag in ("script", "template"):
        page.mentions += _mentions(node.html or "")
    elif tag == "img" and "alt" not in attributes:
        page.without_alt.append(attributes.get("src", ""))


def _css_urls(css: str) -> Iterator[str]:
    if not _CSS_LOADS.search(css):
        return
    # The parser takes a second and 80 MB for each megabyte, so it gets only the statements that load something.
    for statement in _CSS_STATEMENT.finditer(css):
        if _CSS_LOADS.search(statement[0]):
            yield from _statement_urls(statement[0])


def _statement_urls(css: str) -> Iterator[str]:
    # Each entry: tokens, and whether a bare string among them is a URL.
    pending = [(tinycss2.parse_component_value_list(css, skip_comments=True), False)]
    while pending:
        tokens, strings_are_urls = pending.pop()
        importing = False
        for token in tokens:
            if token.type == "url" or (token.type == "string" and (strings_are_urls or importing)):
                yield token.value
            elif token.type == "function":
                pending.append((token.arguments, token.lower_name in ("url", "image-set", "-webkit-image-set")))
            elif token.type.endswith("block"):
                pending.append((token.content, False))
            if token.type != "whitespace":
                importing = token.type == "at-keyword" and token.lower_value == "import"


def _mentions(text: str) -> Iterator[str]:
    """Whatever ends like a media file, back to the quote or bracket before it."""
    start = 0
    for ending in _MEDIA_ENDING.finditer(text):
        before = text[max(start, ending.start() - 400) : ending.end()]
        start = ending.end()
        path = re.split(r"""["'`()<>,{}\n]""", before)[-1].replace("\\/", "/")
        yield path
        if " " in path:  # A name with a space in it, or prose before a name.
            yield path.rpartition(" ")[2]
