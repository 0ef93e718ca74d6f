"""What adoption writes, what it leaves, and what later updates do with it. The look is in test_adoption_look.py."""

import re
import shutil

import pytest
from PIL import ExifTags, Image

from provider_mcp.pages.adoption.plan import Summary
from tests.support.clients import SLUG

TEXT = f"<p>{'Fresh bread every day. ' * 60}</p>"


def page(body, head=""):
    return f"<!doctype html><html><head><title>Bakery</title>{head}</head><body>{body}</body></html>"


def old_photo(site, path="img/bread.png", size=(640, 400)):
    return site.photo(f"site/{path}", size)


def attribute(html, name):
    return re.findall(rf' {name}="([^"]*)"', html)


async def test_a_photo_becomes_an_item_and_the_rest_of_the_page_stays(site):
    old = site.project / old_photo(site, "img/Rye Loaf.PNG")
    before = old.read_bytes()
    start, end = (
        "<!DOCTYPE html>\r\n<title>é</title><!-- <img src='img/Rye Loaf.PNG'> -->\r\n<IMG ",
        " >\r\n<?php f() ?>",
    )
    html = await site.updated(f"{start}src='img/Rye%20Loaf.PNG?v=2' class=a alt='A &amp; B'{end}", adopt=True)
    assert html.startswith(f"{start}src=\"assets/rye-loaf-640.avif\" class=a alt='A &amp; B' ") and html.endswith(end)
    assert not site.missing(html) and old.read_bytes() == before
    widest = (site.assets / "rye-loaf-640.avif").stat().st_size
    assert site.result["adopted"] == {"pictures": 1, "bytesBefore": len(before), "bytesAfter": widest, "left": {}}
    files = site.snapshot()
    assert (await site.update())["changed"] == 0 and site.snapshot() == files
    assert attribute(await site.updated(page('<img src="media:rye-loaf">'), "site/new.html"), "alt") == ["A &amp; B"]


async def test_a_dry_run_writes_nothing_and_an_undo_is_followed_by_the_same_pages(site):
    old_photo(site)
    site.write("site/index.html", html := page('<img src="img/bread.png" alt="">'))
    files = site.snapshot()
    result = await site.update(adopt=True, dry_run=True)
    assert (result["pages"], result["adopted"]["pictures"]) == (["site/index.html"], 1) and site.snapshot() == files
    adopted = await site.updated(adopt=True)
    await site.update(undo=True)
    assert site.read() == html
    assert await site.updated(adopt=True) == adopted and len(await site.listed()) == 1


async def test_an_item_that_lacks_files_is_finished_under_its_own_name(site):
    old_photo(site)
    adopted = await site.updated(page('<img src="img/bread.png" alt="">'), adopt=True)
    await site.update(undo=True)
    (site.assets / "bread-480.avif").unlink()
    assert await site.updated(adopt=True) == adopted and not site.missing(adopted)


async def test_names_follow_the_files_and_copies_share_one_item(site):
    paths = "a/cake.png", "b/cake.png", "gallery/1.png", "c/Café ünd.png", "c/tart.png"
    for path in paths:
        old_photo(site, path, (200, 150))
    shutil.copy(site.tools.site / "a/cake.png", site.tools.site / "c/copy.png")
    site.write("site/assets/tart-200.avif", "somebody else's")
    await site.updated(page("".join(f'<img src="{path}" alt="">' for path in (*paths, "c/copy.png"))), adopt=True)
    assert {item["name"] for item in await site.listed()} == {"cake", "b-cake", "gallery-1", "café-ünd", "c-tart"}


@pytest.mark.parametrize(
    ("path", "url", "new"),
    [
        ("menu/index.html", "../img/bread.png", "../assets/bread-300.avif"),
        ("404.html", "/img/bread.png", "/assets/bread-300.avif"),
        ("index.html", "https://www.bakery.example/img/bread.png", "https://www.bakery.example/assets/bread-300.avif"),
        ("parts/fetched.html", "img/bread.png", "assets/bread-300.avif"),
    ],
)
async def test_a_new_url_starts_where_the_old_one_did(site, path, url, new):
    old_photo(site, size=(300, 200))
    tag = f'<img src="{url}" alt="">'
    html = await site.updated(
        tag if "parts" in path else page(tag), f"site/{path}", adopt=True, site_url="bakery.example"
    )
    assert attribute(html, "src") == [new]


async def test_only_images_below_the_first_screen_and_outside_carousels_are_lazy(site):
    old_photo(site)
    image = '<img src="img/bread.png" alt="">'
    body = f'{image.replace("alt", "loading=lazy alt")}{TEXT}{image}<div class="swiper"><div>{image}</div></div>'
    html = await site.updated(page(body), adopt=True)
    assert ["lazy" in tag for tag in re.findall("<img[^>]*>", html)] == [False, True, False]


async def test_no_image_is_made_lazy_where_a_script_waits_for_them_all(site):
    old_photo(site)
    site.write("site/app.js", "Promise.all([...document.images].map(each => each.decode())).then(hideSpinner)")
    html = await site.updated(page(f'{TEXT}<img src="img/bread.png" alt=""><script src="app.js"></script>'), adopt=True)
    assert "srcset" in html and "lazy" not in html


@pytest.mark.parametrize(
    ("reason", "body", "files"),
    [
        ("only a script names it", "<script src=a.js></script>", {"a.js": "show('img/bread.png')"}),
        ("has alternatives that its author chose", '<picture><source srcset="x.webp">IMAGE</picture>', {}),
        ("has alternatives that its author chose", '<p style="background:image-set(url(img/bread.png) 2x)">', {}),
        ("a script or style depends on its name", "IMAGE<style>img[src$='.png']{width:9px}</style>", {}),
        ("a script or style depends on its name", "IMAGE<script>a.src.replace('bread','toast')</script>", {}),
        ("a script or style depends on its name", """IMAGE<a onclick="a.src.replace('bread','toast')">""", {}),
        ("template code shapes its tag", '<img src="img/bread.png" <?= $more ?>>', {}),
        ("its address depends on the page", '<p style="--photo:url(img/bread.png)">', {}),
        (
            "its style sheet has an integrity hash",
            '<link rel="stylesheet" href="a.css" integrity="sha256-x">',
            {"a.css": "p{background:url(img/bread.png)}"},
        ),
        ("cannot be read", "IMAGE", {"img/bread.png": "version https://git-lfs.github.com/spec/v1"}),
    ],
)
async def test_a_picture_that_cannot_change_safely_is_left_and_counted(site, reason, body, files):
    old_photo(site)
    for name, text in files.items():
        site.write(f"site/{name}", text)
    site.write("site/index.html", page(body.replace("IMAGE", '<img src="img/bread.png">')))
    before = site.snapshot()
    assert (await site.update(adopt=True))["adopted"]["left"] == {reason: 1}
    assert site.snapshot() == before


async def test_an_animation_and_a_huge_background_at_its_natural_size_are_left(site):
    with Image.open(site.project / old_photo(site, "img/wall.png", (3000, 100))) as wall:
        wall.save(site.tools.site / "img/moving.gif", save_all=True, append_images=[wall.rotate(180)])
    html = page('<img src="img/moving.gif" alt=""><p style="background:url(img/wall.png)">')
    assert await site.updated(html, adopt=True) == html
    assert site.result["adopted"]["left"] == {"animated": 1, "must keep its full size": 1}


async def test_a_picture_that_gets_no_lighter_becomes_no_item_and_is_not_encoded_again(site):
    (site.tools.site / "img").mkdir(parents=True)
    Image.effect_noise((300, 300), 80).convert("RGB").save(site.tools.site / "img/grain.jpg", quality=12)
    html = page('<img src="img/grain.jpg" alt="">')
    assert await site.updated(html, adopt=True) == html
    assert site.result["adopted"]["left"] == {"would not get lighter": 1} and not await site.listed()
    assert (await site.update(adopt=True, dry_run=True))["adopted"]["left"] == {"would not get lighter": 1}


STRICT = "default-src 'self'; style-src 'unsafe-inline'"


@pytest.mark.parametrize(
    ("head", "headers"),
    [
        (f'<meta http-equiv="Content-Security-Policy" content="{STRICT}">', ""),
        ("", f"/*\n  Content-Security-Policy: {STRICT}\n"),
        ("", f"/*\n  Content-Security-Policy: {STRICT}\n/old\n  Content-Security-Policy: default-src 'unsafe-inline'"),
        ("", "/*\n  Content-Security-Policy: script-src-attr 'none'; script-src 'unsafe-inline'"),
        (f'<?php header("Content-Security-Policy: {STRICT}") ?>', ""),
        ('<script nonce="<?= $nonce ?>"></script>', ""),
    ],
)
async def test_a_policy_against_inline_code_gets_a_plain_webp(site, head, headers):
    old_photo(site)
    site.write("site/_headers", headers)
    html = await site.updated(page('<img src="img/bread.png" alt="">', head), adopt=True)
    assert html == page('<img src="assets/bread-640.webp" alt="">', head)


@pytest.mark.parametrize(("head", "prefix"), [("", ""), ("<style>p {margin: 0}</style>", "auto, ")])
async def test_sizes_rely_on_a_style_only_where_the_site_has_inline_styles_of_its_own(site, head, prefix):
    old_photo(site)
    html = page(f'{TEXT}<img src="img/bread.png" alt="">', head)
    for path in "site/index.html", "site/later.html":
        assert attribute(await site.updated(html, path, adopt=True), "sizes") == [
            f"{prefix}(min-width:640px) 640px, 100vw"
        ]


@pytest.mark.parametrize("adopt", [False, True])
@pytest.mark.parametrize("src", ["media:cake", "img/tart.png"])
async def test_an_image_whose_src_the_author_changed_is_treated_as_newly_written(site, src, adopt):
    old_photo(site)
    old_photo(site, "img/tart.png", (600, 600))
    await site.item("cake", (500, 500))
    html = page('<img src="img/bread.png" alt="" style="border:0" onerror="hide(this)">')
    edited = (await site.updated(html, adopt=True)).replace('src="assets/bread-640.avif"', f'src="{src}"')
    site.write("site/fresh.html", html.replace("img/bread.png", src))
    assert await site.updated(edited, adopt=adopt) == site.read("site/fresh.html")


@pytest.mark.parametrize(
    "body",
    [
        '<img id="main" src="URL" alt=""><script>document.querySelector("#main").src = next()</script>',
        '<img src="URL" alt="" onload="fade(this)">',
        '<video poster="URL"></video>',
        '<p style="background:url(URL) <?= position() ?>">',
        '<p style="background:var(--shade),url(URL)">',
        '<p style="background:url(URL)"><script>p.style.backgroundImage.slice(5, -2)</script>',
    ],
)
async def test_a_url_that_code_depends_on_becomes_one_webp(site, body):
    old_photo(site, size=(300, 200))
    html = await site.updated(page(body.replace("URL", "img/bread.png")), adopt=True)
    assert html == page(body.replace("URL", "assets/bread-300.webp"))


async def test_a_replacement_reaches_each_use_of_an_adopted_item(site):
    old_photo(site)
    site.write("site/css/a.css", "p{background:url(../img/bread.png) 0/cover}")
    await site.updated(page('<img src="img/bread.png" alt="Bread"><img src="img/bread.png" alt="Ours">'), adopt=True)
    await site.item("bread", (500, 500), alt="Cake")
    html = await site.updated()
    assert attribute(html, "alt") == ["Cake", "Ours"]
    assert attribute(html, "style") == ["contain:size;contain-intrinsic-size:640px 640px;aspect-ratio:auto 640/640"] * 2
    for text in html, site.read("site/css/a.css"):
        assert not site.missing(text) and "bread-500.avif" in text and "bread.png" not in text


async def test_adopted_stock_keeps_its_credit(site, tools, web):
    photo, *_ = (await tools.ok("pexels_search_photos", query="bread", limit=1))["results"]
    await tools.ok(
        "pexels_download_media",
        project_slug=SLUG,
        download_token=photo["downloadToken"],
        relative_path="site/assets/stock.jpg",
    )
    (site.tools.site / "img").mkdir()
    (site.assets / "stock.jpg").rename(site.tools.site / "img/bread.jpg")
    await site.updated(page('<img src="img/bread.jpg" alt="">'), adopt=True)
    (site.tools.site / "img/bread.jpg").unlink()
    assert site.result["adopted"]["pictures"] == 1 and await site.codes() == ["missing_credit"]


async def test_a_photos_location_stays_out_of_the_new_files(site):
    exif = Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (51.0, 30.0, 2.0), 3: "W", 4: (0.0, 7.0, 39.0)}
    with Image.open(site.project / site.photo("inbox/garden.png", (640, 400))) as photo:
        (site.tools.site / "img").mkdir(parents=True)
        photo.save(old := site.tools.site / "img/garden.jpg", quality=95, exif=exif)
    await site.updated(page('<img src="img/garden.jpg" alt="">'), adopt=True)
    advice = {each["code"]: each["path"] for each in site.result["findings"]}
    assert advice == {"location_data": "site/img/garden.jpg", "unused": "site/img/garden.jpg"}
    old.unlink()
    assert await site.codes() == []
    for file in site.assets.glob("garden-*"):
        with Image.open(file) as made:
            assert not made.getexif() and b"GPS" not in made.info.get("xmp", b"")


async def test_a_replacement_reaches_a_fetched_piece(site):
    old_photo(site, size=(300, 200))
    await site.updated('<img src="img/bread.png" alt="">', "site/parts/menu.html", adopt=True)
    await site.item("bread", (200, 300))
    assert attribute(await site.updated(path="site/parts/menu.html"), "src") == ["assets/bread-200.avif"]


def test_the_report_ends_with_the_bytes():
    summary = Summary(pictures=2, bytes_before=9000, bytes_after=1200, left={"animated": 1})
    assert summary.report() == [
        "Left 1 picture: animated.",
        "Adopted 2 pictures of 9,000 bytes. A visitor now loads at most 1,200 for them.",
    ]
    dry_run = Summary.model_validate_json('{"pictures":1,"bytesBefore":9000,"left":{}}')
    assert dry_run.report() == ["Would adopt up to 1 picture of 9,000 bytes."]
