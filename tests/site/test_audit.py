import json
import shutil
import subprocess
from urllib.parse import quote

import pytest

from provider_mcp.demo.simulator.messages import KEYS
from provider_mcp.site.walk import MAX_DOCUMENT_BYTES
from tests.support.clients import SLUG, snapshot

PHOTO = "assets/photo.jpg"
UNCREDITED = [("missing_credit", PHOTO)]
GOOGLE_KEY = "AIza" + "x" * 35


async def test_a_clean_site_has_no_findings_and_is_not_written_to(site):
    site.page(
        '<a href="#top">Top</a><a href="/">Home</a><a href="about.html">About</a><a href="mailto:a@cafe.example">x</a>'
    )
    site.write("about.html", '<link rel=stylesheet href=s.css><link rel=canonical href=/x><img src="data:," alt="">')
    site.write("s.css", "/* url(gone.png) */ a { mask: url(#m); content: 'gone.png' }")
    before = snapshot(site.tools.root)
    assert await site.findings() == []
    assert snapshot(site.tools.root) == before


async def test_planted_faults_come_in_order_with_errors_first(site):
    tools = site.tools
    _, second, third, fourth, *_ = await tools.tokens()
    for token, name in ((second, "bare.jpg"), (third, "changed.jpg"), (fourth, "spare.jpg")):
        await tools.download(token, name, max_width=120)
    site.picture("assets/changed.jpg")
    site.picture("assets/fake.jpg", "PNG")
    site.picture("assets/huge.png", "PNG", (700, 700))
    site.write("app.js", f"const key = '{KEYS['PEXELS_API_KEY']}'")
    site.old_stock("assets/old.jpg", 1).write_text("{")
    (tools.assets / "old.jpg").unlink()
    (tools.root / "pub").mkdir()
    await tools.download(site.token, project_slug="pub", max_width=200)
    site.page(
        '<img src="assets/bare.jpg"><img src=gone.jpg alt><img alt src="https://images.pexels.com/photos/1/a.jpeg">'
        "<img alt src=assets/huge.png><img alt src=assets/fake.jpg>"
    )
    await site.findings()
    assert [(each["code"], each["severity"], each["path"][:19]) for each in site.audit["findings"]] == [
        ("leaked_key", "error", "site/app.js"),
        ("missing_credit", "error", "site/assets/bare.jp"),
        ("missing_credit", "error", "site/assets/spare.j"),
        ("modified", "error", "site/assets/changed"),
        ("broken_reference", "error", "site/index.html"),
        ("hotlink", "error", "site/index.html"),
        ("bad_record", "error", ".neural-labs/media/"),
        ("unused", "warning", "site/assets/spare.j"),
        ("oversized", "warning", "site/index.html"),
        ("missing_alt", "warning", "site/index.html"),
        ("used_elsewhere", "warning", "site/assets/photo.j"),
    ]


WAYS_TO_REFER = {
    "index.html": [
        "<IMG SRC=assets/{} ALT=x>",
        "<picture><source srcset='data:a,b 1x,assets/{} 2x'></picture>",
        "<img alt srcset='data:,x, assets/{}'>",
        "<video poster=' ./assets/{}\n'></video>",
        "<meta name=twitter:image content=/assets/{}>",
        '<div style="background: URL(&quot;assets/{}&quot;)">',
        "<style>@media screen {{ a {{ background: image-set('assets/{}' 1x) }} }}</style><a>",
        "<link rel=preload as=image imagesrcset='assets/{} 1x'>",
        "<noscript><img alt src='%61ssets/{}?v=2#top'></noscript>",
        "<svg><image href='assets/{}'/></svg>",
        "<a href='assets\\{}'>Full size</a>",
        "<base href=/assets/><img alt src={}>",
    ],
    "menu/a b/Wine.HTM": ["<img alt src=../../assets/{}>", "<img alt src=/assets/{}>"],
    "css/main.css": [
        "a{{background:url( ../assets/{} )}}",
        "a{{--x:-webkit-image-set(url('/assets/{}?a') 2x); background:var(--x)}}",
    ],
}


async def test_references_are_read_as_people_write_them(site):
    site.write("styled.html", "<link rel=stylesheet href=css/main.css><a>")
    site.write("css/main.css", "")
    for path, ways in WAYS_TO_REFER.items():
        for way in ways:
            site.write(path, way.format("photo.jpg"))
            assert await site.findings() == UNCREDITED, way
            site.write(path, way.format("gone.jpg"))
            assert await site.findings() == [*UNCREDITED, ("broken_reference", path), ("unused", PHOTO)], way
        (site.tools.site / path).unlink()


async def test_media_used_by_a_script_or_an_absolute_url_needs_its_credit(site):
    for path, text in (
        ("index.html", '<meta property="og:image" content="https://cafe.example/assets/photo.jpg">'),
        ("index.html", '<img alt data-src="assets/photo.jpg">'),
        ("index.html", '<template><img src="assets/photo.jpg"></template>'),
        (
            "index.html",
            '<script type="application/ld+json">{"image":"https:\\/\\/cafe.example\\/assets\\/photo.jpg"}</script>',
        ),
        ("js/gallery.js", "show(`${folder}/photo.jpg`, 'absent.jpg')"),
    ):
        site.write("other.html", "A page")
        site.write(path, text)
        assert await site.findings() == UNCREDITED, text
        (site.tools.site / path).unlink()


async def test_what_counts_as_a_credit(site):
    name, url = site.creator["name"], site.creator["url"]
    for credit, counts in (
        (f"<!-- {site.credit} -->", False),
        (f"<template>{site.credit}</template>", False),
        (f"<script>/* {site.credit} */</script>", False),
        (f"<div hidden>{site.credit}</div>", False),
        (f'<div style="display: none">{site.credit}</div>', False),
        (f"<style>p {{ visibility: hidden }}</style>{site.credit}", False),
        (f"<style>p {{ visibility: hidden }}</style><script>reveal()</script>{site.credit}", True),
        (f"<noscript>{site.credit}</noscript>", False),
        (f"<style>footer .small {{ display: none }}</style><footer><div class=small>{site.credit}</div>", False),
        (
            f"<style>.small {{ display: none }} @media screen {{ .wide {{ display: flex }} }}</style>"
            f"<div class='small wide'>{site.credit}</div>",
            True,
        ),
        (
            f"<style>@media (width < 9em) {{ p {{ display: none }} }} p:after {{display:none}}</style>{site.credit}",
            True,
        ),
        (f"<style>.box {{ display: none }} .box.open {{ display: block }}</style><div class=box>{site.credit}", True),
        (f'Photo by {name} on <a href="https://www.pexels.com">Pexels</a>', False),
        (f'<a href="{site.page_url}">Photo on Pexels</a>', False),
        (f'Photo by <a href="{url}">{name}</a>', False),
        (f'<a href="{site.page_url}">Photo by {name} on Pexels</a>', True),
        (f"<A HREF={url}/?utm=a>{name.upper().replace(' ', '&nbsp; ')}</A> <a href=//pexels.com>Pexels</a>", True),
    ):
        site.write("index.html", f'<img src="{PHOTO}" alt="">{credit}')
        assert await site.findings() == ([] if counts else UNCREDITED), credit


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
async def test_a_page_in_any_declared_encoding(site, encoding):
    site.old_stock("assets/café.jpg", 7, "Simulated Estúdio")
    site.page()
    declared = "<meta charset=windows-1252>" * (encoding == "windows-1252")
    page = f"{declared}<img alt\r\nsrc=assets/café.jpg><a href=https://pexels.com/@old-7>Simulated Estúdio</a>"
    site.write("other.html", page.encode(encoding))
    assert await site.findings() == []


async def test_hotlinks(site):
    for url, flagged in (
        ("//videos.pexels.com/video-files/1/a.mp4", True),
        ("https://lh3.googleusercontent.com/place-photos/abc=s4800", True),
        ("https://places.googleapis.com/v1/places/a/photos/b/media?maxWidthPx=9", True),
        ("https://static.klipy.com/ii/a.gif", False),
    ):
        site.page(f'<p style="background:url({url})">')
        assert await site.findings() == [("hotlink", "index.html")] * flagged, url


async def test_keys(site):
    site.page()
    embed = "<iframe src='https://www.google.com/maps/embed/v1/place?q=a&amp;key={}'></iframe>"
    for path, text, flagged in (
        ("map.html", embed.format(quote(KEYS["GOOGLE_PLACES_API_KEY"], safe="")), True),
        ("map.html", embed.format(GOOGLE_KEY), False),
        ("map.html", f"<!-- https://maps.googleapis.com/maps/api/geocode/json?key={GOOGLE_KEY} -->", True),
        ("a.js", f"fetch('https://api.klipy.com/api/v1/{'k' * 64}/gifs/search')", True),
        ("wide.html", KEYS["KLIPY_API_KEY"].encode("utf-16"), True),
        ("huge.log", "x" * (MAX_DOCUMENT_BYTES - 9) + KEYS["KLIPY_API_KEY"], True),
        ("keys.ini", f"PEXELS_API_KEY={'k' * 56}", True),
    ):
        site.write(path, text)
        assert await site.findings() == [("leaked_key", path)] * flagged, text[-99:]
        (site.tools.site / path).unlink()


async def test_moved_and_copied_files_are_found_by_digest(site):
    site.write("img/copy.jpg", (site.tools.assets / "photo.jpg").read_bytes())
    (site.tools.assets / "photo.jpg").rename(site.tools.site / "moved.jpg")
    site.write("index.html", "<img alt src=img/copy.jpg>")
    assert await site.findings() == [("missing_credit", "img/copy.jpg"), ("unused", "moved.jpg")]


async def test_old_records_are_read_as_they_are_with_no_key(site, start):
    stored = site.old_stock("assets/old.jpg", "77")
    site.page("<img alt src=assets/old.jpg>")
    before = stored.read_bytes()
    async with start(**dict.fromkeys(KEYS)) as site.tools:
        assert await site.findings() == [("missing_credit", "assets/old.jpg")]
        site.write("credits.html", await site.credits())
        assert await site.findings() == []
        site.picture("assets/old.jpg")
        assert await site.findings() == [("modified", "assets/old.jpg")]
    assert stored.read_bytes() == before


@pytest.mark.parametrize(
    "change",
    [{"schemaVersion": 99}, {"pageUrl": "javascript:alert(1)"}, {"blake3": "0" * 64}, {"bytes": 1}, {"creator": 3}],
)
async def test_a_damaged_record(site, change):
    site.page()
    (path,) = site.tools.project.glob(".neural-labs/media/*/*.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    assert ("bad_record", str(path.relative_to(site.tools.project))) in await site.findings()


async def test_no_symlink_is_followed(site, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "secret.html").write_text(f"<img src=gone.jpg>{KEYS['KLIPY_API_KEY']}")
    (outside / "a.jpg").touch()
    (site.tools.site / "out").symlink_to(outside)
    (site.tools.site / "page.html").symlink_to(outside / "secret.html")
    site.page("<img alt src=out/a.jpg><img alt src=../../../outside/a.jpg>")
    broken = [("broken_reference", "index.html")] * 2
    assert await site.findings() == [*broken, ("untracked", "out")]
    assert "symlink" in site.audit["findings"][1]["fix"]
    shutil.rmtree(site.tools.site)
    site.tools.site.symlink_to(outside)
    for tool in ("site_media_audit", "site_media_credits"):
        assert "symlink" in await site.tools.error(tool, project_slug=SLUG)


async def test_a_tar_archive_audits_the_same_elsewhere(site, start, tmp_path):
    site.old_stock("assets/old.jpg", 5)
    site.page((await site.tools.add(site.token, "card"))["html"] + "<img src=assets/old.jpg>")
    expected = await site.findings(), await site.credits()
    assert expected[0] == [("missing_credit", "assets/old.jpg"), ("missing_alt", "index.html")]
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    subprocess.run(["tar", "-cf", tmp_path / "a.tar", "-C", site.tools.root, SLUG], check=True)
    subprocess.run(["tar", "-xf", tmp_path / "a.tar", "-C", elsewhere], check=True)
    shutil.rmtree(site.tools.root)
    async with start(NEURAL_LABS_PROJECTS_ROOT=elsewhere, NEURAL_LABS_STATE_DIR=tmp_path / "new") as site.tools:
        assert (await site.findings(), await site.credits()) == expected


async def test_a_long_list_is_shortened_with_errors_first(site):
    site.page("".join(f"<img src=gone-{number}.jpg>" for number in range(500)))
    assert {code for code, _ in await site.findings()} == {"broken_reference"}
    assert " of 501" in site.audit["shortened"]


async def test_nesting_past_the_limit_is_refused_and_a_long_page_is_not(site):
    site.page("<ul><li><br><svg><path d='M0'/></svg></ul><!-- <div> --><script>'<div>'</script>" * 3000)
    assert await site.findings() == []
    site.page("<div>" * 200_000)
    error = await site.tools.error("site_media_audit", project_slug=SLUG)
    assert "site/index.html is over the limit of 1,000 nested" in error
