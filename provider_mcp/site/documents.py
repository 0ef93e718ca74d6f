"""Reads each of a site's files by its kind."""

import re
from collections.abc import Collection

from selectolax.lexbor import LexborHTMLParser
from tinycss2.bytes import decode_stylesheet_bytes

from provider_mcp.site import formats
from provider_mcp.site.reading import code, css, html
from provider_mcp.site.reading.document import Document
from provider_mcp.site.reading.nesting import TooDeep
from provider_mcp.site.walk import Published

READ = {*formats.PARSED, *formats.CODE, *formats.PROSE}


def read_documents(site: Published) -> dict[str, Document]:
    documents = {}
    for path, extension in site.extensions.items():
        if extension in READ:
            try:
                documents[path] = _read(site, path, extension)
            except TooDeep as error:
                site.give_up_on(path, str(error))
    return documents


def _markup(site: Published, path: str) -> bytes:
    source = site.source(path)
    return html.without_php(source) if site.extensions[path] == ".php" else source


def tree(site: Published, path: str) -> LexborHTMLParser:
    return html.parse(_markup(site, path))


def text(site: Published, path: str) -> str:
    source = site.source(path)
    if site.extensions[path] == ".css":
        return str(decode_stylesheet_bytes(source)[0])
    return source.decode("utf-8-sig", errors="replace")


def items_in(site: Published, path: str, addresses: Collection[str]) -> list[str]:
    """Which of some `media:NAME` addresses a file holds."""
    if not addresses or b"media:" not in site.source(path):
        return []
    any_of_them = "|".join(map(re.escape, sorted(addresses, key=len, reverse=True)))
    return re.findall(rf"(?<![\w</-])(?:{any_of_them})(?![\w/-])", text(site, path))


def _read(site: Published, path: str, extension: str) -> Document:
    if extension == ".css":
        return css.read_css(text(site, path))
    if extension in formats.PARSED:
        page = html.read_html(_markup(site, path))
        if extension == ".php":
            page.is_template = True
            code.note_mentions(page, html.php_in(site.source(path)))
        return page
    if extension in formats.SCRIPTS:
        return code.read_script(text(site, path))
    return (code.read_manifest if "manifest" in path else code.read_text)(text(site, path))
