import json

import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from provider_mcp.workers.pool import Lane, OverTime
from tests.support.clients import SLUG

ODD = """O'Neil "<script>alert(1)</script>" &amp; [x](y) 山田 *a* _b_ `c` \\"""


async def test_credits_name_each_stock_once_and_clear_the_finding(site):
    _, second, unused, *_ = await site.tools.tokens()
    html = [(await site.tools.add(token, name))["html"] for token, name in ((site.token, "a"), (second, "b"))]
    await site.tools.add(unused, "c")
    site.write("index.html", "".join(html) + "<img alt src=assets/photo.jpg>")
    assert len(await site.credits(format="JSON")) == 3
    assert [code for code, _ in await site.findings()].count("missing_credit") == 3
    site.write("credits/index.html", await site.credits())
    assert {code for code, _ in await site.findings()} == {"unused"}


@pytest.mark.parametrize("form", ["html", "markdown"])
async def test_a_name_stays_text(site, form):
    site.old_stock("assets/old.jpg", 3, ODD)
    (site.tools.assets / "photo.jpg").unlink()
    site.write("index.html", "<img alt src=assets/old.jpg>")
    credits = await site.credits(format=form)
    tree = LexborHTMLParser(MarkdownIt().render(credits) if form == "markdown" else credits)
    assert [node.tag for node in tree.css("body *")] == ["ul", "li", "a", "a"]
    assert tree.css_first("li").text() == f"Photo by {ODD} on Pexels"


@pytest.mark.parametrize("form", ["html", "markdown", "json"])
async def test_many_credits_come_in_pages_and_none_is_lost(site, form):
    for number in range(300):
        site.old_stock(f"assets/{number}.jpg", number)
    site.write("index.html", "".join(f"<img alt src=assets/{number}.jpg>" for number in range(300)))
    pages = []
    while not pages or "shortened" in pages[-1]:
        pages.append(await site.tools.ok("site_media_credits", project_slug=SLUG, format=form, page=len(pages) + 1))
    assert len(pages) > 1
    assert all(json.dumps(pages).count(f"/photo/old-{number}/") == 1 for number in range(300))


async def test_a_site_too_slow_for_a_call_is_sent_to_the_command(site, monkeypatch):
    async def over_time(*_, **__):
        raise OverTime("Use a smaller or simpler file.")

    monkeypatch.setattr(Lane, "run", over_time)
    for name in ("audit", "credits"):
        error = await site.tools.error(f"site_media_{name}", project_slug=SLUG)
        assert error.endswith(f"provider-mcp {name} {SLUG}")
