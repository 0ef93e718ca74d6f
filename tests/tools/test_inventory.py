import json
import subprocess
import sys

import pytest

from provider_mcp.demo.simulator.messages import KEYS
from tests.support.parts import ROOT

LOCAL = {"site_list_media", "site_remove_media", "site_record_edit", "site_media_credits", "site_media_audit"}
LOCAL |= {"site_update_pages"}
SITE = LOCAL | {"site_add_media"}
GOOGLE = {
    "google_places_search",
    "google_place_details",
    "google_place_photo",
    "google_geocode_address",
    "google_reverse_geocode",
}
PEXELS = {
    "pexels_search_photos",
    "pexels_search_videos",
    "pexels_download_media",
    "pexels_preview_media",
}
PIXABAY = {"pixabay_search_photos", "pixabay_search_videos"}
WRITERS = {"pexels_download_media", "site_add_media", "site_remove_media", "site_record_edit", "site_update_pages"}


async def test_the_list_is_small_plain_and_truthful(tools):
    listed = await tools.client.list_tools()
    assert {tool.name for tool in listed} == SITE | GOOGLE | PEXELS | PIXABAY | {"search_gif"}
    written = json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in listed])
    assert len(written) <= 15_500
    assert not any(word in written for word in ("outputSchema", "anyOf", "$ref"))
    for tool in listed:
        assert tool.title
        assert tool.annotations.read_only_hint == (tool.name not in WRITERS)
        assert tool.annotations.open_world_hint == (tool.name not in LOCAL)


@pytest.mark.parametrize(
    ("key", "names"),
    [
        ("GOOGLE_PLACES_API_KEY", GOOGLE),
        ("KLIPY_API_KEY", {"search_gif"}),
        ("PEXELS_API_KEY", PEXELS),
        ("PIXABAY_API_KEY", PIXABAY),
    ],
)
async def test_a_key_lists_its_own_tools_and_the_others_name_theirs(start, key, names):
    async with start(**dict.fromkeys(KEYS.keys() - {key})) as tools:
        assert {tool.name for tool in await tools.client.list_tools()} == SITE | names
        absent = "pexels_search_photos" if key == "KLIPY_API_KEY" else "search_gif"
        assert "_API_KEY" in await tools.error(absent, query="a")


async def test_a_result_is_compact_text_and_the_same_object(tools):
    result = await tools.raw("google_places_search", query="cafe")
    assert tools.text == json.dumps(result.structured_content, separators=(",", ":"), ensure_ascii=False)
    assert "null" not in tools.text


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("search_gif", {}, "query is required"),
        ("search_gif", {"query": " "}, "query is required"),
        ("search_gif", {"query": "a" * 301}, "query must be at most 300 characters"),
        ("search_gif", {"query": "a", "limit": "many"}, "limit must be a whole number"),
        ("search_gif", {"query": "a", "limit": True}, "limit must not be true or false"),
        ("search_gif", {"query": "a", "per_page": 9}, "per_page is not known. search_gif takes query, limit"),
        ("search_gif", {"query": KEYS["PEXELS_API_KEY"]}, "holds a provider key"),
        ("pexels_search_photos", {"query": "a", "orientation": "wide"}, "'landscape', 'portrait' or 'square'"),
        ("pexels_search_photos", {"query": "a", "color": "teal"}, "color must be a hex colour"),
        ("pexels_search_photos", {"query": "a", "locale": "ar"}, "locale must be left out"),
        ("google_places_search", {"query": "a", "max_results": 21}, "max_results must be less than or equal to 20"),
        ("google_places_search", {"query": "a", "region_code": "GBR"}, "two-letter"),
        ("google_places_search", {"query": "a", "exclude_place_ids": ["a"] * 501}, "at most 500 entries"),
        ("google_place_details", {"place_id": "../x"}, "place_id must be an id"),
        ("google_reverse_geocode", {"latitude": "NaN", "longitude": 0}, "latitude must be a finite number"),
        (
            "site_add_media",
            {"project_slug": "a", "items": [{"name": "a"}]},
            "items[0] needs a download_token or a source",
        ),
    ],
)
async def test_invalid_arguments_are_worded_and_reach_no_provider(tools, web, tool, arguments, words):
    error = await tools.error(tool, **arguments)
    assert words in error
    assert not any(raw in error for raw in ("pydantic", "validation error", "input_value", "Input should"))
    assert not web.requests


def test_the_tool_reference_is_current():
    made = subprocess.run([sys.executable, ROOT / "scripts/tool_reference.py"], capture_output=True, check=True)
    assert made.stdout == (ROOT / "docs/tools.md").read_bytes(), "run: make docs"
