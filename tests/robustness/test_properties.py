"""Seeded properties of tokens, paths, provider replies and markup."""

import asyncio
import json
import posixpath
import string
import unicodedata
from contextlib import suppress
from functools import reduce
from operator import getitem
from urllib.parse import quote, unquote
from xml.etree import ElementTree

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from provider_mcp.core.errors import Refusal
from provider_mcp.core.text import clean
from provider_mcp.media.cut import Rendered, Rendition
from provider_mcp.site import attribution, markup
from provider_mcp.site.markup.element import write
from provider_mcp.sources.registry import MARKS
from provider_mcp.sources.selection import Selection, Selections
from provider_mcp.sources.source import MAX_MEDIA_ID
from provider_mcp.store import paths
from provider_mcp.store.records import Record
from tests.robustness import SOAK
from tests.support.web import simulated

often = settings(max_examples=3000 if SOAK else 200)
URL_SAFE = string.ascii_letters + string.digits + "-_"
SIGNER = Selections(bytes(range(32)))
selections = st.builds(
    Selection,
    st.sampled_from([marks.provider for marks in MARKS]),
    st.sampled_from(["photo", "video"]),
    st.integers(1, MAX_MEDIA_ID),
    st.text(URL_SAFE, min_size=4, max_size=4),
)
SYNTAX = [*"<>\"'&[]()*_`\\!#|~ \n\0\u202e", "&amp;", "</a>", "<!--", "]]>", "](x)", "<b>", "https://a.example"]
texts = st.lists(st.sampled_from(SYNTAX) | st.text(max_size=4), max_size=12).map("".join)


@often
@given(selections)
def test_a_token_is_short_and_names_its_selection(selection):
    token = SIGNER.sign(selection)
    assert len(token) <= 48
    assert SIGNER.verify(token) == selection
    with pytest.raises(Refusal, match="invalid"):
        Selections(bytes(32)).verify(token)


@often
@given(selections, st.integers(0, 48), st.integers(0, 2), st.text(URL_SAFE + ".=", max_size=2) | st.text(max_size=2))
def test_any_edit_of_a_token_is_invalid(selection, place, removed, inserted):
    token = SIGNER.sign(selection)
    edited = token[:place] + inserted + token[place + removed :]
    assume(edited != token)
    with pytest.raises(Refusal, match="invalid"):
        SIGNER.verify(edited)


names = st.sampled_from(["", ".", "..", "site", "assets", "a", "e\u0301", "a b", "%2e%2e", "\\", "\uff0f", "\u2025"])


@often
@given(
    st.sampled_from(["site/assets/", "./site//assets/", "site/assets", "/", ""]), st.lists(names | texts, max_size=4)
)
def test_a_path_is_refused_or_means_what_it_says_inside_the_assets(start, rest):
    path = start + "/".join(rest)
    with suppress(Refusal):
        parts = paths.new_asset(path, ("site", "assets"), "path")
        assert "/".join(parts) == posixpath.normpath(unicodedata.normalize("NFC", path))
        assert parts[:2] == ("site", "assets") and len(parts) > 2
        assert not any(name.startswith((".", "-")) or set(name) & set("/\\\"'<>%?#$`\0\n") for name in parts)
        assert paths.new_asset("/".join(parts), ("site", "assets"), "path") == parts


@often
@given(st.lists(st.text(st.characters(categories=["L", "N"]), min_size=1, max_size=20), min_size=1, max_size=8))
def test_letters_and_digits_of_any_script_make_a_path(rest):
    assert len(paths.new_asset("site/assets/" + "/".join(rest), ("site", "assets"), "path")) == len(rest) + 2


def record(name, link, file="a"):
    return Record(
        schema_version=2,
        provider="pexels",
        kind="photo",
        media_id=1,
        page_url="https://www.pexels.com/photo/1/",
        source_url="https://images.pexels.com/photos/1/1.jpeg",
        creator={"name": name, "url": link},
        attribution_text=f"Photo by {name} on Pexels",
        relative_path=f"site/assets/{file}",
        bytes=1,
        sha256="0" * 64,
        media_type="image/webp",
        width=4,
        height=3,
        downloaded_at="",
    )


links = texts.map(lambda text: "https://www.pexels.com/@" + clean(text).replace(" ", ""))


@often
@given(texts, links, st.sampled_from(["html", "markdown"]))
def test_a_credit_is_two_links_whatever_the_name(name, link, form):
    origin = record(name, link)
    html = (
        MarkdownIt().render(attribution.credit_markdown(origin))
        if form == "markdown"
        else attribution.credit_html(origin)
    )
    body = LexborHTMLParser(html).body
    creator, pexels = (node for node in body.css("*") if node.tag not in ("body", "p"))
    assert body.text().strip() == f"Photo by {clean(name) or 'Unknown'} on Pexels"
    assert (list(creator.attributes), pexels.attributes) == (["href"], {"href": origin.page_url})
    assert unquote(creator.attributes["href"]) == unquote(link)


@often
@given(texts.map(clean), texts.map(clean))
def test_alt_text_and_file_names_stay_in_their_attributes(alt, file):
    url = quote(f"assets/{file}")
    picture = Rendered((Rendition(".webp", "main", 4, 3),))
    clip = Rendered((Rendition(".mp4", "video", 4, 3), Rendition(".webp", "poster", 4, 3)))
    for rendered, role, count, label, source in [
        (picture, "hero", 1, "alt", "src"),
        (clip, "scrub", 1, "aria-label", "poster"),
        (picture, "social", 4, "content", "content"),
    ]:
        nodes = LexborHTMLParser(write(markup.elements(url, rendered, role, alt, alt))).css("head *, body *")
        assert len(nodes) == count
        assert (nodes[-1].attributes.get(label) or "") == alt
        assert unquote(nodes[0].attributes[source]) == f"assets/{file}.webp"


@often
@given(texts)
def test_xmp_is_well_formed_whatever_the_name(name):
    creator = ElementTree.fromstring(attribution.xmp(record(name, None))).find(".//{*}creator/*/*")
    assert (creator.text or "", len(creator)) == (clean(name) or "Unknown", 0)


PLACE = "ChIJsimulated00000000000001"
LOOKUPS = {
    "google_places_search": {"query": "cafe", "max_results": 2},
    "google_place_details": {"place_id": PLACE},
    "google_place_photo": {"photo_name": f"places/{PLACE}/photos/0"},
    "google_geocode_address": {"address": "1 Main St"},
    "search_gif": {"query": "cat", "limit": 8},
    "pexels_search_photos": {"query": "lake", "limit": 8},
    "pexels_search_videos": {"query": "lake", "limit": 8},
}
GONE = object()
extremes = st.sampled_from([GONE, "", "\ud83d", "x" * 20_000, "https://" + "x" * 1900, -1, 10**400, 1e308, [], {}])
values = extremes | st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=4,
)


def places_in(value, path=()):
    """The path of every value, in the first entry of each list."""
    entries = value.items() if isinstance(value, dict) else enumerate(value[:1]) if isinstance(value, list) else ()
    for key, inner in entries:
        yield (*path, key)
        yield from places_in(inner, (*path, key))


def strings_in(value):
    found = []
    json.loads(value, object_pairs_hook=lambda pairs: found.extend(each for _, each in pairs if isinstance(each, str)))
    return found


@pytest.mark.parametrize("tool", LOOKUPS)
async def test_any_change_to_a_reply_gives_a_clean_result_or_blames_the_provider(start, web, tool):
    loop, serials = asyncio.get_running_loop(), iter(range(10**9))
    async with start(NEURAL_LABS_GOOGLE_DAILY_CALLS=10**6) as tools:
        await tools.ok(tool, **LOOKUPS[tool])
        sent = web.requests[0]
        usual = simulated(sent).body

        @often
        @given(st.sampled_from(list(places_in(json.loads(usual)))), values)
        def check(path, value):
            reply = json.loads(usual)
            holder = reduce(getitem, path[:-1], reply)
            holder.pop(path[-1]) if value is GONE else holder.__setitem__(path[-1], value)
            web.clear()
            web.reply(sent.url.host, content=json.dumps(reply), times=1)
            uncached = {"query": f"lake {next(serials)}"} if tool.startswith("pexels") else {}
            result = asyncio.run_coroutine_threadsafe(tools.raw(tool, **LOOKUPS[tool] | uncached), loop).result()
            if result.is_error:
                assert "The server has a fault" not in tools.text
                assert not isinstance(path[-1], int) or not tool.endswith(("search", "gif", "photos", "videos"))
            else:
                assert all(clean(text, len(text)) == text for text in strings_in(tools.text))

        await asyncio.to_thread(check)
