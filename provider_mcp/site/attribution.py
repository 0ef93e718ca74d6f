"""A credit as HTML, Markdown and XMP. All outside text is escaped here."""

import re
from html import escape
from urllib.parse import quote

from provider_mcp.core.text import clean
from provider_mcp.site.markup.element import Element, write
from provider_mcp.store.records import Origin


def words(origin: Origin) -> str:
    return clean(origin.attribution_text, 600)


def provider_name(origin: Origin) -> str:
    return clean(origin.provider, 40).capitalize()


def creator_name(origin: Origin) -> str:
    return clean(origin.creator.name if origin.creator else "", 100) or "Unknown"


def creator_url(origin: Origin) -> str | None:
    return origin.creator.url if origin.creator else None


def credit_nodes(origin: Origin) -> list[Element | str]:
    """Only an empty text for an owner's file that owes no credit."""
    if not origin.is_stock:
        return [words(origin)]
    creator = Element("a", {"href": creator_url(origin) or origin.page_url}, [creator_name(origin)])
    return [f"{origin.noun} by ", creator, " on ", Element("a", {"href": origin.page_url}, [provider_name(origin)])]


def credit_html(origin: Origin) -> str:
    return write(credit_nodes(origin))


def credit_markdown(origin: Origin) -> str:
    def inert(text: str) -> str:
        return re.sub(r"[\\`*_{}\[\]<>()#!|~&$]", r"\\\g<0>", text)

    def link(text: str, url: str | None) -> str:
        # With its ";", "&amp;" would be read as "&".
        return f"[{inert(text)}]({quote(url or '', safe=':/?#@=&%+,')})"

    if not origin.is_stock:
        return re.sub(r"^(\d*)([-+.])", r"\1\\\2", inert(words(origin)))  # Or it could open a list.
    creator = link(creator_name(origin), creator_url(origin) or origin.page_url)
    return f"{origin.noun} by {creator} on {link(provider_name(origin), origin.page_url)}"


def xmp(origin: Origin) -> bytes:
    """Empty for an owner's file that owes no credit."""
    terms = origin.license
    facts = {
        "<dc:creator><rdf:Seq><rdf:li>{}</rdf:li></rdf:Seq></dc:creator>": origin.creator and creator_name(origin),
        '<dc:rights><rdf:Alt><rdf:li xml:lang="x-default">{}</rdf:li></rdf:Alt></dc:rights>': terms and terms.name,
        "<dc:source>{}</dc:source>": origin.page_url,
        "<photoshop:Credit>{}</photoshop:Credit>": words(origin),
        "<xmpRights:WebStatement>{}</xmpRights:WebStatement>": terms and terms.url,
    }
    body = "".join(form.format(escape(clean(text, 600))) for form, text in facts.items() if text)
    if not body:
        return b""
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/"'
        ' xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" xmlns:xmpRights="http://ns.adobe.com/xap/1.0/rights/">'
        f"{body}</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()
