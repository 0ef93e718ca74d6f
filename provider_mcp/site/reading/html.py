"""Pages: what a browser fetches for one, where it lets a visitor go, and what they can read."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from provider_mcp.site.addresses import SRCSET_CANDIDATE
from provider_mcp.site.formats import MEDIA, SHOWN_TYPES
from provider_mcp.site.reading import css
from provider_mcp.site.reading.code import note_imports, note_mentions
from provider_mcp.site.reading.document import Document, Reference, Use

Attributes = dict[str, str | None]
_USES: dict[str, dict[str, Use]] = {  # By attribute, then element.
    "href": {"a": Use.LINK, "area": Use.LINK, "image": Use.MEDIA, "use": Use.FILE, "feImage": Use.MEDIA},
    "src": {"video": Use.MEDIA, "audio": Use.FILE, "track": Use.FILE}
    | dict.fromkeys(("iframe", "frame", "embed"), Use.FRAME),
    "poster": {"video": Use.MEDIA},
    "data": {"object": Use.FRAME},
    "background": dict.fromkeys(("body", "table", "thead", "tbody", "tfoot", "tr", "td", "th"), Use.MEDIA),
    "formaction": {"button": Use.LINK, "input": Use.LINK},
    "action": {"form": Use.LINK},
}
_USES["xlink:href"] = _USES["href"]
_RELATIONS = {
    "stylesheet": Use.SHEET,
    "modulepreload": Use.MODULE,
    "manifest": Use.MANIFEST,
    **dict.fromkeys(("icon", "apple-touch-icon", "apple-touch-icon-precomposed", "preload", "prefetch"), Use.FILE),
    "mask-icon": Use.SPARE,
    "image_src": Use.SPARE,
}
_READ_BY_ELEMENT = "src", "srcset", "imagesrcset", "href", "content"  # By the functions in _ELEMENTS.
_NEVER_A_URL = frozenset(("class", "alt", "title", "width", "height", "d", "rel", "type", "role", "sizes"))
# What lazy loaders copy into `src`, `srcset`, `poster` or a background.
_LAZY = re.compile(
    r"data-(?:[\w-]+-)?(?:src(?:set)?|original|lazy(?:load)?|poster|bg(?:set)?|background)"
    r"(?:-image|-img|-src|-url|-set|-retina|-hidpi)?"
)
_A_FILE = re.compile(r"[^\s{\[(][^{|<\n]*?\.[a-zA-Z]\w{1,4}([?#].*)?")
_MEDIA_PATH = re.compile(rf"(?!//)[\w.-]*/[\w./-]*(?:{'|'.join(map(re.escape, MEDIA))})", re.I)
_BY_WIDTH = re.compile(r"\s\d+w\b")
_PIXELS = re.compile(r"[1-9][0-9]{0,5}")
_SHARE_TAG = re.compile(r"(og|twitter):(image|video)(:(url|secure_url|src))?", re.I)
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']*)""", re.I)
_SCRIPT_TYPE = re.compile(r"(text|application)/(x-)?(java|ecma)script|", re.I)
_UNSEEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_PAGE_START = re.compile(rb"<(?:!doctype|html|head|body|title)[\s>]", re.I)

_shared = lru_cache(2**15)(Reference)  # Most pages repeat the links of the others.


def parse(source: bytes) -> LexborHTMLParser:
    """As in browsers, a page that declares no encoding and is not UTF-8 is Windows-1252."""
    if b"charset" in source[:1024].lower() or source.decode(errors="ignore").encode() == source:
        return LexborHTMLParser(source, encoding=True)
    return LexborHTMLParser(source.decode("windows-1252", errors="replace"))


def read_html(source: bytes) -> Document:
    page = Document(is_fragment=not _PAGE_START.search(source), is_template=source.startswith(b"---"))
    _read(page, parse(source), depth=0)
    page.references = list(dict.fromkeys(page.references))
    return page


def is_hidden(node: LexborNode | None) -> bool:
    """Whether its own attributes hide it, or those of an element around it."""
    while node and node.is_element_node and not _hides_itself(node):
        node = node.parent
    return bool(node and node.is_element_node)


def _hides_itself(node: LexborNode) -> bool:
    return "hidden" in node.attributes or bool(_UNSEEN.search(node.attributes.get("style") or ""))


def visible(tree: LexborHTMLParser, hidden_by_rules: Iterable[LexborNode]) -> tuple[str, list[tuple[str, str]]]:
    """The text that a visitor can read, and each link's URL and label. It takes the rest out of the tree."""
    unseen = [*hidden_by_rules, *tree.css("script, noscript, style, head")]
    unseen += filter(_hides_itself, tree.css("[hidden], [style]"))
    for node in unseen:
        if node.tag not in ("html", "body"):  # These are hidden only until the page has loaded.
            node.decompose(recursive=False)
    links = [(node.attributes["href"] or "", _label(node)) for node in tree.css("a[href]")]
    # The text comes twice, since a tag may part two words or fall inside one.
    text = f"{tree.root.text(separator=' ')} {tree.root.text()}" if tree.root else ""
    return text, [link for link in links if link[1]]


def _label(link: LexborNode) -> str:
    return link.text().strip() or "".join(image.attributes["alt"] or "" for image in link.css("img[alt]"))


def _read(page: Document, tree: LexborHTMLParser, depth: int) -> None:
    found, other_text = page.references, []
    for node in tree.css("*"):
        tag, attributes = node.tag or "", node.attributes
        for name, value in attributes.items():
            if name in _NEVER_A_URL or not value:
                continue
            if name in ("id", "name"):
                page.ids.add(value)
            elif name in _USES and (use := _USES[name].get(tag)):
                found.append(_shared(value, Use.FILE if "download" in attributes else use))
            elif name == "style":
                named = css.references(value, styled=False)
                found += (each._replace(use=Use.MAYBE) if is_hidden(node) else each for each in named)
            elif name == "srcdoc" and depth < 3:
                _read(page, LexborHTMLParser(value), depth + 1)
            elif name.startswith("data-") and _LAZY.fullmatch(name):
                found += _lazy(name, value, tag)
                other_text.append(value)
            elif name in ("src", "poster") and "-" in tag and _A_FILE.fullmatch(value):  # A custom element.
                found.append(Reference(value, Use.FILE))
            elif "." in value and not (tag in _ELEMENTS and name in _READ_BY_ELEMENT):
                other_text.append(value)
                if name.startswith("data-") and _MEDIA_PATH.fullmatch(value):  # As for a lightbox.
                    found.append(Reference(value, Use.MAYBE, weighs=False))
        if reader := _ELEMENTS.get(tag):
            reader(page, node, attributes)
        elif tag == "input" and (attributes.get("type") or "").lower() == "image":
            found.append(Reference(attributes.get("src") or "", Use.MEDIA))
        elif tag == "base":
            page.base = page.base or attributes.get("href") or ""
        elif tag == "style":
            found += css.references(node.text())
        elif tag == "template":
            other_text.append(node.html or "")
    note_mentions(page, "\n".join(other_text))


def _candidates(srcset: str | None, use: Use) -> Iterator[Reference]:
    return (Reference(url.rstrip(","), use, weighs=False) for url, _ in SRCSET_CANDIDATE.findall(srcset or ""))


def _lazy(name: str, value: str, tag: str) -> Iterator[Reference]:
    """Scripts keep other things in these attributes too, so only what names a file counts."""
    named = _candidates(value, Use.FILE) if name.endswith("set") else [Reference(value.strip(), Use.FILE)]
    for url, *_ in [*css.references(f"background:{value}")] or named:
        if (file := _A_FILE.fullmatch(url)) or "//" in url:
            shown = file and url.removesuffix(file[1] or "").lower().endswith(MEDIA) and tag != "source"
            yield Reference(url, Use.FRAME if tag == "iframe" else Use.MEDIA if shown else Use.FILE)


def _image(page: Document, node: LexborNode, attributes: Attributes) -> None:
    src, srcset, width, height = (attributes.get(name) or "" for name in ("src", "srcset", "width", "height"))
    is_tracking_pixel = width == height == "1"
    # Browsers ignore src when srcset gives widths.
    use = Use.MAYBE if _BY_WIDTH.search(srcset) else Use.FILE if is_tracking_pixel else Use.MEDIA
    page.references.append(_shared(src, use, weighs=not (node.parent and node.parent.tag == "picture")))
    page.references += _candidates(srcset, Use.MEDIA)
    if _PIXELS.fullmatch(width) and _PIXELS.fullmatch(height):
        page.shapes.append((src, int(width) / int(height)))
    is_decoration = is_tracking_pixel or attributes.get("role") in ("presentation", "none")
    if not is_decoration and attributes.keys().isdisjoint(("alt", ":alt", "aria-label")):
        page.without_alt.append(src)


def _source(page: Document, node: LexborNode, attributes: Attributes) -> None:
    """Browsers pass over a type that they cannot show."""
    kind = (attributes.get("type") or "").strip().lower()
    page.references += _candidates(attributes.get("srcset"), Use.MEDIA if kind in {"", *SHOWN_TYPES} else Use.FILE)


def _player(page: Document, node: LexborNode, attributes: Attributes) -> None:
    """Browsers take the first source that works, so only the last has no fallback."""
    sources = [source.attributes for source in node.css("source[src]")]
    tried: tuple[str, ...] = ()
    for source in sources:
        use = Use.MEDIA if node.tag == "video" and source is sources[-1] else Use.FILE
        page.references.append(Reference(source["src"] or "", use, after=tried))
        if "media" not in source:
            tried = (*tried[:8], source["src"] or "")


def _link(page: Document, node: LexborNode, attributes: Attributes) -> None:
    relations = (attributes.get("rel") or "").lower().split()
    if attributes.get("as") == "style":
        relations.insert(0, "stylesheet")
    if use := next((_RELATIONS[name] for name in relations if name in _RELATIONS), None):
        is_applied = "alternate" not in relations and (attributes.get("media") != "print" or "onload" in attributes)
        page.references.append(Reference(attributes.get("href") or "", use if is_applied else Use.FILE))
        page.references += _candidates(attributes.get("imagesrcset"), Use.FILE)


def _meta(page: Document, node: LexborNode, attributes: Attributes) -> None:
    name = (attributes.get("property") or attributes.get("name") or attributes.get("itemprop") or "").lower()
    content = attributes.get("content") or ""
    if _SHARE_TAG.fullmatch(name):
        page.references.append(Reference(content, Use.MEDIA if "image" in name else Use.FRAME, weighs=False))
        if name.startswith("og:image"):
            page.share_images.append(content)
    elif name in ("image", "msapplication-tileimage"):
        page.references.append(Reference(content, Use.SPARE))
    elif (attributes.get("http-equiv") or "").lower() == "refresh" and (refresh := _REFRESH.match(content)):
        page.references.append(Reference(refresh[1], Use.LINK))
    else:
        note_mentions(page, content)


def _script(page: Document, node: LexborNode, attributes: Attributes) -> None:
    kind = (attributes.get("type") or "").strip().lower()
    if source := attributes.get("src"):
        runs = _SCRIPT_TYPE.fullmatch(kind) and "nomodule" not in attributes
        page.references.append(Reference(source, Use.MODULE if kind == "module" else Use.FILE if runs else Use.SPARE))
        return
    note_mentions(page, node.text())
    if kind == "module":
        note_imports(page, node.text())


_ELEMENTS = {
    "img": _image,
    "source": _source,
    "video": _player,
    "audio": _player,
    "link": _link,
    "meta": _meta,
    "script": _script,
}
