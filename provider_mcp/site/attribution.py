"""A credit as HTML, Markdown and XMP. All outside text is escaped here."""

import re
from html import escape
from urllib.parse import quote

from provider_mcp.core.text import clean
from provider_mcp.site.markup import tag
from provider_mcp.store.records import PEXELS_LICENSE, Origin


def creator_name(origin: Origin) -> str:
    return clean(origin.creator.name if origin.creator else "", 100) or "Unknown"


def creator_url(origin: Origin) -> str | None:
    return origin.creator.url if origin.creator else None


def credit_html(origin: Origin) -> str:
    creator = tag("a", href=creator_url(origin) or origin.page_url) + escape(creator_name(origin))
    return f"{origin.noun} by {creator}</a> on {tag('a', href=origin.page_url)}Pexels</a>"


def credit_markdown(origin: Origin) -> str:
    def link(text: str, url: str | None) -> str:
        inert = re.sub(r"[\\`*_{}\[\]<>()#!|~&$]", r"\\\g<0>", text)
        return f"[{inert}]({quote(url or '', safe=':/?#@=&%+,')})"  # With its ";", "&amp;" would be read as "&".

    creator = link(creator_name(origin), creator_url(origin) or origin.page_url)
    return f"{origin.noun} by {creator} on {link('Pexels', origin.page_url)}"


def xmp(origin: Origin) -> bytes:
    terms = origin.license or PEXELS_LICENSE
    name, credit, terms_name, terms_url, page = (
        escape(clean(text, 600))
        for text in (creator_name(origin), origin.attribution_text, terms.name, terms.url or "", origin.page_url or "")
    )
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/"'
        ' xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" xmlns:xmpRights="http://ns.adobe.com/xap/1.0/rights/">'
        f"<dc:creator><rdf:Seq><rdf:li>{name}</rdf:li></rdf:Seq></dc:creator>"
        f'<dc:rights><rdf:Alt><rdf:li xml:lang="x-default">{terms_name}</rdf:li></rdf:Alt></dc:rights>'
        f"<dc:source>{page}</dc:source><photoshop:Credit>{credit}</photoshop:Credit>"
        f"<xmpRights:WebStatement>{terms_url}</xmpRights:WebStatement>"
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()
