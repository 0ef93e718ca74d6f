"""What must not be published: a leak, a blank site or a stand-in. And warnings only where there is something to do."""

import base64
import json
import shutil
from urllib.parse import quote

import pytest
from PIL import ExifTags, Image

from tests.support.clients import SLUG
from tests.support.copies import photo
from tests.support.pictures import saved

BROKEN = [("broken_reference", "index.html")]


def set_layout(site, text):
    (site.tools.project / "neural-labs.toml").write_text(text)


async def test_private_files_block_until_they_are_excluded(site):
    site.page()
    site.write("jwt.js", 'if (pem.startsWith("-----BEGIN PRIVATE KEY-----")) read(pem)')
    site.write(".well-known/security.txt", "Contact: a@cafe.example")
    for path, private, content in (
        (".env.local", ".env.local", "SECRET=1"),
        ("prod.env", "prod.env", "SECRET=1"),
        (".dev.vars", ".dev.vars", "SECRET=1"),
        (".vscode/sftp.json", ".vscode/sftp.json", '{"password": "1"}'),
        (".git/config", ".git", "[core]"),
        ("old/.neural-labs/originals/a.jpg", "old/.neural-labs", "x"),
        (".claude/settings.json", ".claude", "{}"),
        ("deploy", "deploy", f"-----BEGIN OPENSSH PRIVATE KEY-----\n{'A' * 70}"),
        ("account.json", "account.json", f'{{"private_key": "-----BEGIN PRIVATE KEY-----\\n{"A" * 64}"}}'),
    ):
        site.write(path, content)
        set_layout(site, "")
        assert await site.errors() == [("private_file", private)]
        set_layout(site, site.fix().rpartition(": ")[2])
        assert await site.findings() == []
        (site.tools.site / private).rename(site.tools.project / private.replace("/", "-"))


async def test_the_proposed_exclude_keeps_the_present_one_and_foresees_the_records(site):
    site.page()
    (site.tools.project / ".neural-labs").rename(site.tools.root / "records")
    for path in "../index.html", "../.env", "../inbox/.env":
        site.write(path, "Words")
    set_layout(site, 'site = "."\nexclude = ["inbox"]')
    assert await site.errors() == [("private_file", ".env")]
    assert site.fix().endswith('exclude = ["inbox", "/.neural-labs", "/.env"]')


async def test_the_old_file_of_an_adopted_photo_is_said_to_matter_to_undo(site):
    site.picture("shop.png", "PNG", (300, 200))
    site.page("<img alt src=shop.png>")
    await site.tools.ok("site_update_pages", project_slug=SLUG, adopt=True)
    assert await site.findings() == [("unused", "shop.png")]
    assert "undone" in site.fix()


async def test_what_is_excluded_is_neither_counted_nor_served(site):
    site.page("<img alt src=inbox/a.jpg>")
    site.picture("inbox/a.jpg")
    set_layout(site, 'exclude = ["inbox/"]')
    assert await site.findings() == BROKEN
    assert "exclude" in site.fix()
    sizes = [(site.tools.site / name).stat().st_size for name in ("index.html", "assets/photo.jpg")]
    assert (site.audit["files"], site.audit["bytes"]) == (2, sum(sizes))


async def test_a_star_in_exclude_stops_at_a_slash_as_it_does_for_rsync(site):
    site.page()
    site.write("old/a/.env", "SECRET=1")
    for pattern, is_excluded in ("/*.env", False), ("old/*.env", False), ("a/*", True), ("/old/**/.env", True):
        set_layout(site, f'exclude = ["{pattern}"]')
        assert await site.errors() == [("private_file", "old/a/.env")] * (not is_excluded), pattern


def garden(format="JPEG", is_located=True):
    exif = Image.Exif()
    if is_located:
        exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (51.0, 30.0, 1.0), 3: "W", 4: (0.0, 7.0, 2.0)}
    return saved(photo(1, (900, 600)), format, exif=exif, quality=95)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF"])
async def test_a_located_photo_blocks_under_any_name(site, format):
    site.page()
    for name in "a.jpg_original", "a.jpg.bak", "a.jpg~", "a.jpg?w=800", "a.old", "a", "a.txt", "a.m4a", "photo.php":
        (site.tools.site / name).write_bytes(garden(format))
        assert await site.findings() == [("location_data", name)]
        (site.tools.site / name).write_bytes(garden(format, is_located=False))
        assert await site.findings() == []
        (site.tools.site / name).unlink()


def data_url(picture, line_break="", kind="image/webp"):
    return f"data:{kind};base64," + base64.encodebytes(picture).decode().strip().replace("\n", line_break)


def svg(url):
    return f'<svg xmlns="http://www.w3.org/2000/svg"><image href="{url}"/></svg>'


async def test_a_located_photo_blocks_inside_a_data_url(site):
    site.page()
    for is_located in True, False:
        picture = garden("WEBP", is_located)  # It keeps its Exif at the end, so all of it must be read.
        picture += b"\0" * (-len(picture) % 3)  # Then no padding shows where the base64 ends.
        for path, text in (
            *(("a.svg", svg(data_url(picture, end))) for end in ("&#10;", "&#xA;", " ", "\r\n\t")),
            ("a.html", f'<img alt srcset="{data_url(picture)} 1200w">'),
            ("a.html", f"<img src={data_url(picture, kind='application/octet-stream')} class=a alt>"),
            ("a.css", f"p{{background:url({quote(data_url(picture, kind='image/webp;name=a'), ':;,=')})}}"),
            ("a.css", f"p{{background:url({data_url(svg(data_url(picture)).encode(), kind='image/svg+xml')})}}"),
            ("a.json", json.dumps(data_url(picture, "\n")).replace("/", "\\/")),
            ("a.md", "[a]: " + data_url(picture, "\n") + "\n\nHello"),
        ):
            site.write(path, text)
            assert await site.errors() == [("location_data", path)] * is_located, text[:80]
            (site.tools.site / path).unlink()


async def test_a_site_with_no_home_page_blocks(site):
    blank = [("broken_reference", "site")]
    shutil.rmtree(site.tools.assets)
    assert await site.errors() == blank
    site.write("en/index.html", "Welcome")
    assert await site.errors() == blank
    site.write("_redirects", "/ /en/ 302")
    assert await site.findings() == []
    site.write("index.html", "\n")
    assert await site.errors() == blank


async def test_an_app_that_was_not_built_blocks(site):
    site.page("<script type=module src=main.js></script>")
    site.write("App.vue", "<template></template>")
    site.write("a.css", "")
    for script, blocks in (
        ('import {createApp} from "vue"\nimport App from "./App.vue"', True),
        ('import "./a.css"', True),
        ('import sheet from "./a.css" with {type: "css"}', False),
    ):
        site.write("main.js", script)
        assert await site.findings() == [("unsupported_format", "main.js")] * blocks, script


async def test_pictures_with_no_alt_are_one_warning(site):
    site.picture("b.jpg")
    site.page("<img src=assets/photo.jpg>")
    site.write("menu.html", "<img src=b.jpg>")
    assert await site.findings() == [("missing_alt", "index.html")]
    assert site.fix().endswith("assets/photo.jpg, b.jpg.")


async def test_a_build_is_audited_as_the_layout_says(site):
    html = (await site.tools.add(site.token, "lake"))["html"].replace("assets/", "/shop/assets/")
    (site.tools.assets / "photo.jpg").unlink()
    set_layout(site, 'build = "dist"\nurl = "https://cafe.example/shop"')
    site.write("../dist/index.html", f"<script type=module src=https://cafe.example/shop/app.js></script>{site.credit}")
    site.write("../dist/app.js", f"document.body.innerHTML = `{html}`")
    assert await site.errors() == [("broken_reference", "dist/app.js")]
    assert 'lacks the files of "lake"' in site.fix()
    shutil.copytree(site.tools.assets, site.tools.project / "dist/assets")
    assert await site.findings() == []
    assert site.creator["name"] in await site.credits()

    site.write("../dist/app.js", 'show({src: "media:lake", media: e})')
    assert await site.errors() == [("broken_reference", "dist/app.js")]
    site.write("../dist/app.js", "")
    assert [code for code, _ in await site.findings()] == ["unused"]
    site.write("../src/Draft.astro", html)
    assert await site.findings() == []


async def test_an_address_of_an_item_that_is_still_in_a_page_blocks(site):
    await site.tools.ok("site_add_media", project_slug=SLUG, items=[{"download_token": site.token, "name": "lake"}])
    for markup in '<img alt src="media:lake">', "<style>p { background: url(media:lake) }</style>":
        site.page(markup)
        assert await site.findings() == BROKEN
        assert "site_update_pages" in site.fix()


async def test_an_update_of_the_pages_clears_what_is_said_of_stale_markup(site):
    html = (await site.tools.add(site.token, "lake"))["html"]
    site.page(html)
    site.write("menu/index.html", html)
    items = [{"name": "lake", "replace": True, "aspect": "1:1"}]
    await site.tools.ok("site_add_media", project_slug=SLUG, items=items)
    assert {code for code, _ in await site.findings()} == {"broken_reference", "stale_markup"}
    assert all(finding["fix"].endswith("Call site_update_pages.") for finding in site.audit["findings"])
    await site.tools.ok("site_update_pages", project_slug=SLUG)
    assert await site.findings() == []


async def test_stand_in_pictures_block_unless_they_are_only_a_fallback(site):
    for host in "via.placeholder.com", "placehold.co", "picsum.photos", "source.unsplash.com":
        site.page(f"<img alt src=https://{host}/600><img alt src=https://{host}/300>")
        assert await site.errors() == [("placeholder", "index.html")]
        assert await site.findings(ignore=[host]) == []
    site.write("a.js", "a||b;show(`https://picsum.photos/seed/${n}/600`)")
    site.page("""<img alt src=assets/photo.jpg onerror="this.src='https://placehold.co/600'">""")
    assert (await site.findings(), site.audit["ok"]) == ([("placeholder", "index.html")], True)
    site.page("<script src=a.js></script>")
    assert await site.errors() == [("placeholder", "a.js")]


async def test_pictures_from_another_host_are_one_warning_a_host(site):
    urls = (
        "a.example/1.jpg",
        "a.example/2.jpg",
        "b.example/1",
        "cafe.example/assets/photo.jpg",
        "i.ytimg.com/vi/a/0.jpg",
    )
    counter = "<img width=1 height=1 src=https://c.example/count><a href=https://d.example/1.jpg>See</a>"
    site.page("".join(f"<img alt src=https://{url}>" for url in urls) + counter)
    assert (await site.findings(), site.audit["ok"]) == ([("remote_media", "index.html")] * 2, True)
    assert await site.findings(ignore=["a.example", "b.example"]) == []


async def test_a_link_to_an_id_that_its_page_lacks(site):
    site.write("menu.html", "<h2 id=café>Coffee</h2><a name=old></a><script>a.innerHTML = '<p id=\"made\">'</script>")
    sound = "#", "#top", "#/route", "menu.html#caf%C3%A9", "menu.html#old", "menu.html#made", "menu.html#:~:text=a"
    for urls, broken in (sound, False), (["#prices"], True), (["menu.html#prices"], True):
        site.page("".join(f'<a href="{url}">x</a>' for url in urls))
        assert await site.findings() == [("broken_anchor", "index.html")] * broken


async def test_a_missing_folder_is_one_finding(site):
    site.page("".join(f"<img alt src=images/{number % 3}/{number}.jpg>" for number in range(88)))
    assert await site.findings() == BROKEN
    assert site.fix().startswith("site/images/ is missing, and 88 URLs")


async def test_weight_is_judged_by_what_a_page_loads(site):
    for number in range(4):
        site.picture(f"{number}.png", "PNG", (400, 400))
    site.picture("gallery/pexels-photo-1234567.png", "JPEG", (1400, 1400))
    site.page("<img alt src=0.png><a href=1.png>Large</a><a href=2.png>Large</a>")
    assert await site.findings() == []
    styled = "<style>p { background: url(1.png) } .absent { background: url(3.png) }</style>"
    site.page(f"<img alt src=0.png>{styled}<img alt src=2.png srcset='2.png 400w, 3.png 800w'>")
    assert await site.findings() == [("oversized", "index.html")]
    assert [f"{number}.png" in site.fix() for number in range(4)] == [True, True, True, False]
    assert "site_update_pages with adopt" in site.fix()


async def test_a_heavy_picture_that_cannot_be_adopted_for_its_name_gets_another_fix(site):
    site.picture("shop.png?w=800", "PNG", (800, 800))
    site.page("<img alt src=shop.png%3Fw=800>")
    assert await site.findings() == [("oversized", "index.html")]
    assert "site_add_media" in site.fix()
