from blake3 import blake3
from PIL import Image
from selectolax.lexbor import LexborHTMLParser

from provider_mcp.demo.simulator import pexels
from tests.support.clients import SLUG, snapshot

ODD = """O'Neil "<script>alert(1)</script>" & [x](y) 山田 *_`"""


def element(html, selector):
    return LexborHTMLParser(html).css_first(selector)


async def test_a_batch_gives_markup_files_and_records_within_budget(tools, web):
    photos, video = await tools.tokens(), await tools.token("videos")
    roles = ["hero", "content", "card", "social"]
    items = [{"download_token": token, "name": role, "role": role} for token, role in zip(photos, roles, strict=False)]
    items.append({"downloadToken": video, "name": "clips/lake.mp4", "role": "Hero"})
    progress = []

    async def note(done, total, message):
        progress.append((done, total))

    result = await tools.client.call_tool(
        "site_add_media", {"project_slug": SLUG, "items": items}, progress_handler=note
    )
    assert progress == [(n, 5) for n in range(1, 6)]
    assert len(result.content[0].text) <= 5 * 1000
    hero, content, card, social, clip = (item["html"] for item in result.structured_content["items"])

    for html, widths in ((hero, 5), (content, 4), (card, 3)):
        image = element(html, "img").attributes
        source = element(html, "source:not([media])").attributes
        candidates = [candidate.split() for candidate in source["srcset"].split(",")]
        assert len(candidates) >= widths
        for url, width in candidates:
            with Image.open(tools.site / url) as file:
                assert f"{file.width}w" == width
        assert (int(image["width"]), int(image["height"])) == file.size
        assert Image.open(tools.site / image["src"]).format == "WEBP"
        assert source["sizes"].endswith("100vw")
        assert image["alt"].startswith("A cabin")
        assert (image.get("fetchpriority"), image.get("loading")) == (
            ("high", None) if html == hero else (None, "lazy")
        )
    assert element(social, "[property='og:image']").attributes["content"] == "assets/social-1200.jpg"
    loop = element(clip, "video").attributes
    assert (element(clip, "source:last-child").attributes["src"], loop["poster"]) == (
        "assets/clips/lake.mp4",
        "assets/clips/lake-poster.webp",
    )
    assert loop["aria-label"].startswith("A cabin by a mountain lake")

    records = {path: record for path, record in tools.records().items() if path.startswith("site/")}
    assert records.keys() == {str(path.relative_to(tools.project)) for path in tools.assets.rglob("*.*")}
    for path, record in records.items():
        assert record["blake3"] == blake3((tools.project / path).read_bytes()).hexdigest()
        assert record["recipe"]["tool"] == "site_add_media"
    parent = await tools.download(photos[0], max_width=2560)
    assert records["site/assets/hero-480.avif"]["derivedFrom"] == parent["blake3"]
    assert (tools.project / f".neural-labs/originals/{parent['blake3']}.jpg").stat().st_size == parent["bytes"]


async def test_failing_items_do_not_fail_the_others(tools):
    first, second, *_ = await tools.tokens()
    asked = [(first, "a"), ("bad", "b"), (second, "../c"), (second, "a"), (first, "a"), (second, "<i>"), (second, "d")]
    items = [{"download_token": token, "name": name, "role": "card"} for token, name in asked]
    outcomes = (await tools.ok("site_add_media", project_slug=SLUG, items=items))["items"]
    expected = [None, "invalid", '".."', "same name", None, "may hold letters", None]
    for outcome, words in zip(outcomes, expected, strict=True):
        assert words in outcome["error"] if words else outcome["status"] == "added"
    assert {path.name[0] for path in tools.assets.iterdir()} == {"a", "d"}


async def test_a_taken_name_installs_none_of_the_items_files(tools):
    first, second, *_ = await tools.tokens()
    await tools.add(first, "mine")
    (tools.assets / "photo-480.avif").write_bytes(b"the owner's")
    before = snapshot(tools.project)
    assert "photo-480.avif already exists" in (await tools.add(first))["error"]
    assert "already exists" in (await tools.add(second, "mine"))["error"]
    assert "already exists" in (await tools.add(first, "mine", focus=[0, 0]))["error"]
    assert snapshot(tools.project) == before


async def test_a_repeat_finishes_what_is_missing_and_changes_nothing_else(tools, web):
    token = await tools.token()
    first = await tools.add(token)
    before, requests = snapshot(tools.project), len(web.requests)
    assert await tools.add(token) == first
    assert (snapshot(tools.project), len(web.requests)) == (before, requests)
    (tools.assets / "photo-480.avif").unlink()
    assert await tools.add(token) == first
    after = snapshot(tools.project)
    assert after.pop("site/assets/photo-480.avif")[0] == before.pop("site/assets/photo-480.avif")[0]
    assert after == before


async def test_names_and_alt_text_stay_text(tools, web):
    odd_url = 'https://www.pexels.com/@a"onmouseover="x)(<b>'
    web.reply("api.pexels", {"photos": [pexels.photo(10) | {"photographer": ODD, "photographer_url": odd_url}]})
    item = await tools.add(await tools.token(), "café 山", alt=ODD)
    tree = LexborHTMLParser(item["html"] + item["creditHtml"])
    assert [node.tag for node in tree.css("body *")] == ["picture", "source", "img", "a", "a"]
    assert tree.css_first("img").attributes["alt"] == tree.css_first("a").text() == ODD
    assert tree.css_first("a").attributes == {"href": odd_url}
    (tools.site / "index.html").write_text(item["html"] + item["creditHtml"])
    assert (await tools.ok("site_media_audit", project_slug=SLUG))["findings"] == []


async def test_an_empty_alt_marks_a_decoration(tools):
    assert ' alt=""' in (await tools.add(await tools.token(), alt=""))["html"]
