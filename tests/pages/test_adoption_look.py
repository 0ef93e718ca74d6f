"""Each way in which a lighter picture could change a page's look, compared before and after in Chromium."""

import shutil

import pytest
from PIL import Image
from playwright.async_api import async_playwright

from benchmarks.takeover_browser import DESKTOP, PHONE, changed_share, launch, resized, visit
from tests.support.parts import need

pytestmark = [pytest.mark.slow, pytest.mark.timeout(400)]

IMAGE = '<img src="img/a.png" alt="">'
TEXT = f"<p>{'Fresh bread every day. ' * 50}</p>"
LAYOUTS = {
    "": "",
    "child": ".child > img {width: 120px} .child img + p {margin: 40px} .child > :first-child {border: 5px solid}",
    "one-side": ".one-side img {max-width: 100%}",
    "height": ".height img {height: 60px}",
    "limits": ".limits img {max-height: 90px; max-width: 50%}",
    "row": ".row {display: flex; align-items: center} .row img {width: 100%}",
    "column": ".column {display: flex; flex-direction: column; height: 200px}",
    "grid": ".grid {display: grid; grid-template-columns: 1fr 1fr}",
    "square": ".square img {width: 150px; aspect-ratio: 1; object-fit: cover}",
    "wide": ".wide img {width: 150px} @media (min-width: 800px) {.wide img {aspect-ratio: 3}}",
    "unscaled": ".unscaled img {width: 300px; height: 150px; object-fit: none}",
    "floating": ".floating {float: left}",
}


@pytest.fixture
async def compare(site, tmp_path):
    """Adopts a page, checks that it looks the same on both screens, and gives the pictures that a phone then loads."""

    async def compared(body, style="", action="", then=lambda: None, has_inline_style=True):
        """`style` goes into a sheet of its own, and `then` runs after the adoption."""
        head = '<!doctype html><meta name="viewport" content="width=device-width,minimum-scale=1"><title>A</title>'
        site.write("site/main.css", f"section {{overflow: hidden}} {style}")
        inline_style = "<style></style>" * has_inline_style
        site.write("site/index.html", f'{head}<link rel="stylesheet" href="main.css">{inline_style}{body}')
        old = shutil.copytree(site.tools.site, tmp_path / "old")
        await site.updated(adopt=True)
        then()
        for screen in DESKTOP, PHONE:
            before, after = [await visit(browser, each, screen, action=action) for each in (old, site.tools.site)]
            assert not resized(before, after) and after.missing <= before.missing
            assert changed_share(before, after) < 0.002 and not after.main_picture_is_lazy
        return set(after.pictures)

    site.photo("site/img/a.png", (1000, 300))
    async with async_playwright() as playwright:
        browser = await launch(playwright, need("chromium"))
        yield compared
        await browser.close()


async def test_images_keep_their_sizes_in_every_layout(compare):
    sections = "".join(f'<section><div class="{name}">{IMAGE}<p>Rye bread</p></div></section>' for name in LAYOUTS)
    attributes = '<img src="img/a.png" width="200"><img src="img/a.png" height="50" style="border:1px solid">'
    loaded = await compare(f"{sections}{TEXT}{sections}{attributes}", "".join(LAYOUTS.values()))
    assert loaded and all(name.endswith(".avif") for name in loaded)


async def test_the_rounded_heights_of_small_files_do_not_add_up(site, compare):
    site.photo("site/img/a.png", (1000, 301))
    assert await compare(TEXT + IMAGE * 20, "img {width: 150px; display: block}") == {"assets/a-480.avif"}


async def test_backgrounds_keep_their_tiles_sprites_and_sizes(site, compare):
    site.photo("site/img/wide.png", (2400, 200))
    site.photo("site/img/huge.png", (3000, 300))
    site.write(
        "site/css/a.css",
        "div {height: 250px} .tiles {background: url(../img/wide.png)} .fitted {background-size: cover}"
        ".sprite {width: 90px; background: url('../img/a.png') -300px -40px no-repeat !important}"
        ".huge {background-image: linear-gradient(#0008, #0000), url(../img/huge.png)}",
    )
    body = (
        '<link rel="preload" as="image" href="img/huge.png"><link rel="stylesheet" href="css/a.css">'
        '<div class="tiles"></div><div class="sprite"></div><div class="fitted huge"></div>'
        "<div style='background:url(\"img/a.png\") right'></div>"
        '<div style="background-image:url(&quot;/img/wide.png&quot;)"></div>'
    )
    assert await compare(body) == {"assets/a-1000.avif", "assets/wide-1920.avif", "assets/huge-1920.avif"}


async def test_a_script_can_still_read_and_swap_a_src(site, compare):
    site.photo("site/img/b.png", (700, 500))
    site.photo("site/img/c.png", (600, 200))
    body = f'<section>{IMAGE}{IMAGE}{TEXT * 6}<img src="img/b.png">{IMAGE}<img></section>'
    swaps = """const [first, second, thumbnail, last, lightbox] = document.images;
        first.onload = () => {}; first.src = "img/c.png";
        second.src = lightbox.src = thumbnail.src; last.setAttribute("src", "img/c.png")"""
    assert not await compare(body, action=swaps) & {"img/a.png", "img/b.png"}


async def test_lazy_loaders_and_fetched_pieces_get_the_new_files(site, compare):
    site.photo("site/img/wide.png", (2400, 200))
    site.photo("site/img/b.png", (700, 500))
    site.write("site/parts/menu.html", '<img src="img/b.png" style="max-width:100%">')
    body = """<section><img data-src="img/wide.png" src="data:,"><img data-src="img/a.png"></section>
        <div data-bg="img/a.png" style="height:200px"></div><main></main><script>
        for (const image of document.images) image.src = image.dataset.src;
        for (const each of document.querySelectorAll("[data-bg]")) each.style.background = `url(${each.dataset.bg})`;
        fetch("parts/menu.html").then(async piece => document.querySelector("main").innerHTML = await piece.text());
        </script>"""
    assert await compare(body) == {"assets/wide-1920.webp", "assets/a-1000.webp", "assets/b-700.avif"}


async def test_an_authors_srcset_keeps_its_sizes(site, compare):
    with Image.open(site.tools.site / "img/a.png") as large:
        large.resize((300, 90)).save(site.tools.site / "img/a-300x90.png")
    body = '<img src="img/a-300x90.png" srcset="img/a-300x90.png 300w, img/a.png 1000w" sizes="250px">'
    assert await compare(body) == {"assets/a-828.avif"}


async def test_densities_and_untrue_widths_keep_their_sizes(site, compare):
    site.photo("site/img/wide.png", (2400, 200))
    site.photo("site/img/b.png", (500, 200))
    body = """<section><img src="img/b.png" srcset="img/a.png 2x"><img srcset="img/wide.png 800w" sizes="100px">
        <picture><img src="img/b.png"></picture></section>"""
    assert await compare(body) == {"assets/a-1000.avif", "assets/wide-1920.avif", "assets/b-500.avif"}


async def test_a_browser_that_cannot_show_avif_gets_the_webp(site, compare):
    def spoil_each_avif():
        for file in site.assets.glob("*.avif"):
            file.write_bytes(b"of no format that this browser knows")

    body = f'<section>{IMAGE}{TEXT}<img src="img/a.png" onerror="this.remove()"></section>'
    assert "assets/a-1000.webp" in await compare(body, then=spoil_each_avif)


async def test_padding_that_comes_after_the_picture_gives_the_old_height(compare):
    style = "img {width: 300px; box-sizing: border-box} .framed img {padding: 10px}"
    assert await compare(IMAGE, style, action="document.body.className = 'framed'")


async def test_an_image_that_grows_gets_the_widest_file(compare):
    body = f"<section>{TEXT}{IMAGE}{IMAGE.replace('alt', 'class=grows alt')}</section>"
    style = "img {width: 100px}"
    grow = """async () => {
        const image = document.querySelector(".grows");
        await image.decode().catch(() => {});
        image.style.width = "380px";
    }"""
    assert await compare(body, style, grow) == {"assets/a-480.avif", "assets/a-1000.avif"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("<title>", """<meta http-equiv="Content-Security-Policy" content="script-src 'none'"><title>"""),
        (".avif", ".avif?v=2"),
    ],
    ids=["the server forbids handlers", "the host renames files"],
)
async def test_images_keep_their_sizes_where_the_handler_can_do_nothing(site, compare, old, new):
    layouts = {name: style for name, style in LAYOUTS.items() if name not in ("row", "column", "unscaled")}
    sections = "".join(f'<section><div class="{name}">{IMAGE}<p>Rye bread</p></div></section>' for name in layouts)

    def publish():
        site.write("site/index.html", site.read().replace(old, new))

    assert await compare(sections + TEXT + sections, "".join(layouts.values()), then=publish)


async def test_images_keep_their_sizes_where_the_server_forbids_all_inline_code(site, compare):
    policy = """<meta http-equiv="Content-Security-Policy" content="default-src 'self'">"""
    body = f"<section>{IMAGE}{TEXT}{IMAGE}</section>"

    def publish():
        site.write("site/index.html", site.read().replace("<title>", f"{policy}<title>"))

    assert await compare(body, "img {max-width: 100%}", then=publish, has_inline_style=False)
