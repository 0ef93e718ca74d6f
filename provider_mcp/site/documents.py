"""Reads each of a site's files by its kind."""

import re
from collections.abc import Collection

from selectolax.lexbor import LexborHTMLParser
from tinycss2.bytes import decode_stylesheet_bytes

from provider_mcp.site import formats
from provider_mcp.site.reading import code, css, html
from provider_mcp.site.reading.document import Document
from provider_mcp.site.reading.nesting import MAX_NESTING, is_too_deep
from provider_mcp.site.walk import Published

READ = {*formats.PARSED, *formats.CODE, *formats.PROSE}
_PHP = re.compile(rb"<\?(?!xml).*?(?:\?>|\Z)", re.S)


def read_documents(site: Published) -> dict[str, Document]:
    return {path: _read(site, path, extension) for path, extension in site.extensions.items() if extension in READ}


def tree(site: Published, path: str) -> LexborHTMLParser:
    return html.parse(_markup(site, path))


def text(site: Published, path: str) -> str:
    source = site.source(path)
    if site.extensions[path] == ".css":
        return str(decode_stylesheet_bytes(source)[0])
    return source.decode("utf-8-sig", errors="replace")


def items_in(site: Published, path: str, addresses: Collection[str]) -> list[str]:
    """Those of the `media:NAME` addresses that the file holds."""
    if not addresses or b"media:" not in site.source(path):
        return []
    any_of_them = "|".join(map(re.escape, sorted(addresses, key=len, reverse=True)))
    return re.findall(rf"(?<![\w</-])(?:{any_of_them})(?![\w/-])", text(site, path))


def _read(site: Published, path: str, extension: str) -> Document:
    if extension in (*formats.PAGES, ".svg"):
        return _read_page(site, path)
    source = text(site, path)
    if extension == ".css":
        return Document(list(dict.fromkeys(css.references(source))))
    document = code.read_text(source)
    if extension in formats.SCRIPTS:
        code.note_imports(document, source)
    elif "manifest" in path:
        code.note_icons(document, source)
    return document


def _read_page(site: Published, path: str) -> Document:
    if is_too_deep(markup := _markup(site, path)):
        site.give_up_on(path, f"is over the limit of {MAX_NESTING:,} nested elements. Close its tags.")
        return Document()
    page = html.read_html(markup)
    if site.extensions[path] == ".php":
        page.is_template = True
        code.note_mentions(page, b"\n".join(_PHP.findall(site.source(path))).decode(errors="replace"))
    return page


def _markup(site: Published, path: str) -> bytes:
    """A page's HTML, with `{{}}` in place of each piece of PHP."""
    return _PHP.sub(b"{{}}", site.source(path)) if site.extensions[path] == ".php" else site.source(path)
