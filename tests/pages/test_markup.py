"""What an update writes into a page. Every case also checks that a second run changes nothing."""

import os
import re
import shutil

import pytest
from selectolax.lexbor import LexborHTMLParser

from provider_mcp.pages.page import Page
from tests.pages.conftest import TRICKY

HOME = "https://cafe.example/menu/"
ODD = "media:our café/a b"


def attributes(html, selector):
    return [node.attributes for node in LexborHTMLParser(html).css(selector)]


def shape(html):
    """The elements and their attributes, in any order and any spelling."""
    nodes = LexborHTMLParser(html).css("*")
    return [(node.tag, {name: value or "" for name, value in node.attributes.items()}) for node in nodes]


ADDRESSES = [
    '<img src="media:hero">',
    '<img src="media:card" class="a b" data-x=1 style="border:0">',
    '<img src="media:plain">',
    '<img src="media:logo">',
    '<img src="media:turn" id="a">',
    '<video src="media:loop" class="a"></video>',
    '<meta property="og:image" content="media:hero">',
    '<link rel="icon" href="media:icon">',
]


@pytest.mark.parametrize("text", ADDRESSES)
def test_after_a_replacement_a_page_is_as_if_it_were_written_then(first, later, text):
    written = first(text, site_url=HOME)
    assert "media:" not in written
    assert shape(later(written, site_url=HOME)) == shape(later(text, site_url=HOME))


def test_a_picture_keeps_the_authors_attributes_as_they_were_written(first, later):
    text = first(
        "<p>\r\n<IMG\r\n  class = 'a'  src=media:card alt=Mine loading=eager sizes=50vw style='font:a \"b\"'/>"
    )
    for html, files in (text, "600.avif 600w"), (later(text), "240.avif 240w"):
        assert re.fullmatch(
            r"<p>\r\n<picture><source [^>]*><IMG\r\n  class = 'a'  src=\S+ alt=Mine loading=eager sizes=50vw "
            r"style='font:a \"b\"' [^>]*/></picture>",
            html,
        )
        (source,) = attributes(html, "source")
        assert source["srcset"].endswith(files) and source["sizes"] == "50vw"


def test_what_the_author_changed_or_deleted_later_stays(first, later):
    text = first('<img src="media:card">').replace(' loading="lazy"', "").replace("Old card", "Ours")
    formatted = text.replace(", assets", ",\n    assets").replace("><", ">\n  <")
    assert first(formatted) == formatted
    (img,) = attributes(later(formatted), "img")
    assert (img["alt"], img["height"], "loading" in img) == ("Ours", "240", False)


@pytest.mark.parametrize(
    ("size", "then", "now"),
    [
        ("width=70", ("70", "35"), ("70", "70")),
        ("height=40", ("80", "40"), ("80", "80")),
        ("width=30 height=90", ("30", "90"), ("30", "90")),
        ("width=100%", ("100%", None), ("100%", None)),
    ],
)
@pytest.mark.parametrize("name", ["card", "logo"])
def test_the_authors_size_stays_and_never_distorts(first, later, name, size, then, now):
    text = first(f"<img src=media:{name} {size} class=a>")
    sizes = [(img["width"], img.get("height")) for html in (text, later(text)) for img in attributes(html, "img")]
    assert sizes == [then, now]


def test_a_new_address_in_old_markup_replaces_all_of_it(first):
    swapped = re.sub(r'<img src="[^"]*"', '<img src="media:card"', first('<img src="media:hero" id=a>'))
    assert shape(first(swapped)) == shape(first('<img src="media:card" id=a>'))


@pytest.mark.parametrize("old", ["card", "forgotten"])
def test_a_new_address_also_replaces_sources_that_were_edited_or_whose_item_is_forgotten(first, old):
    own = '<source media="print" srcset="assets/plain-480.webp">'
    text = f'<picture>{own}<source type="image/avif" srcset="assets/{old}-480.avif"><img src="media:hero"></picture>'
    assert first(text) == first(f'<picture>{own}<img src="media:hero"></picture>')


@pytest.mark.parametrize(
    "text",
    [
        '<picture><source srcset="assets/gone-480.avif"><img src="media:hero"{}></picture>',
        '<img src="media:hero" srcset="assets/gone-480.webp 480w"{}>',
    ],
)
def test_the_size_of_a_forgotten_item_does_not_distort_the_next_one(first, text):
    for size, wanted in (" width=120 height=120", ("120", "60")), (" width=100%", ("100%", None)):
        (img,) = attributes(first(text.format(size)), "img")
        assert (img["width"], img.get("height")) == wanted


@pytest.mark.parametrize(
    ("folder", "is_source"),
    [("docs/.vitepress/theme", True), (".vuepress", True), (".vitepress/dist", False), (".vscode", False)],
)
def test_of_hidden_folders_only_a_builders_theme_is_updated(first, folder, is_source):
    first.build()
    text = first('<template><img src="media:plain"></template>', f"{folder}/Top.vue")
    assert ("media:" not in text) == is_source


def test_a_source_that_repeats_the_address_is_not_doubled(first):
    text = first('<picture><source srcset="media:card"><img src="media:card"></picture>')
    assert shape(text) == shape(first('<img src="media:card">'))


def test_a_new_address_in_a_background_replaces_its_twin(first):
    rule = "a{{background:url(media:{}) top;color:red}}"
    swapped = first(rule.format("card"), "site/a.css").replace("assets/card-600.webp", "media:hero", 1)
    assert first(swapped, "site/a.css") == first(rule.format("hero"), "site/a.css")


def test_a_url_in_a_css_variable_starts_at_the_root(first):
    text = first('<p style="--photo:url(media:plain)">', site_url=HOME)
    assert text == '<p style="--photo:url(/menu/assets/plain-600.webp)">'


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("src/a.vue", '<img v-if="a" src="media:turn" :alt="b">'),
        ("src/a.jsx", 'a.map(x => <img key={x} src="media:turn" alt={x} />)'),
        ("src/a.html", '<IMG SRC=media:turn ALT=Mine width=32 style="border:0">'),
    ],
)
def test_a_photo_that_became_a_clip_keeps_what_the_author_wrote(first, later, path, text):
    first.build()
    later.build()

    def video(source):
        tag, *_ = Page((path,), later(source, path).encode()).tags
        return tag.name, {name: each.value for name, each in tag.attributes.items()}

    name, values = video(written := first(text, path))
    assert (name, values) == video(text) and "alt" not in values
    assert re.search(r' :aria-label="b"| aria-label=(\{x\}|Mine)', later(written, path))


def test_the_attributes_of_a_picture_go_to_its_video(first):
    (video,) = attributes(first('<picture id=a>\n<img src="media:loop" class=b>\n</picture>'), "body > video")
    assert (video["id"], video["class"]) == ("a", "b")


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ('<picture><source srcset="own.png"><img src="media:loop"></picture>', "own.png"),
        ('<picture><img src="media:loop"><noscript><img src="media:loop"></noscript></picture>', "<noscript>"),
        ('<video src="media:card"><?= $tracks ?></video>', "<?= $tracks ?>"),
    ],
)
def test_an_element_is_not_converted_at_the_cost_of_the_authors_markup(first, text, kept):
    assert kept in first(text, "site/a.php")
    assert "other markup is in the way" in first.left[0]


def test_a_video_that_names_a_photo_becomes_that_photo(first):
    assert shape(first('<video src="media:card"><img src="media:plain"></video>')) == shape(
        first("<img src=media:card>")
    )


@pytest.mark.parametrize(("site", "assets"), [("site", "img"), ("public", "img/items")])
def test_pages_follow_a_changed_layout(first, site, assets):
    text = '<img src="media:hero"><a href="media:our café/a b"><p style="background:url(media:card)">'
    written = first(text)
    (first.project / "site").rename(first.project / site)
    os.renames(first.project / site / "assets", first.project / site / assets)
    (first.project / "neural-labs.toml").write_text(f'site = "{site}"\nassets = "{assets}"')
    assert first(written, f"{site}/index.html") == written.replace("assets/", f"{assets}/")


@pytest.mark.parametrize(
    ("path", "head"),
    [("site/a.html", "<!-- <meta charset=utf-8> --><meta charset=latin1>"), ("src/a.astro", "<meta charset=latin1>")],
)
def test_words_fit_the_encoding_that_a_page_declares(first, path, head):
    first.build()
    assert first(f'{head}<p class="media-credits"></p>', path).isascii()


def test_a_rewritten_attribute_keeps_bytes_of_an_undeclared_encoding(later):
    text = '<a href="assets/plain-480.webp#é">'
    assert later(text, encoding="cp1252") == text.replace("480", "600")


def test_the_authors_own_sources_tracks_and_poster_stay(first, later):
    text = first(
        '<picture class=a><source media="print" srcset="own.png"><img src="media:card"></picture>'
        '<video poster="media:plain"><source src="media:loop"><track src="a.vtt">Words</video>'
    )
    for html in text, later(text):
        assert html.startswith('<picture class=a><source media="print" srcset="own.png"><source type="image/avif"')
        assert html.count("<picture") == 1 and html.endswith('<track src="a.vtt">Words</video>')
        assert attributes(html, "video")[0]["poster"] == "assets/plain-600.webp" and "assets/loop.mp4" in html


def test_links_and_backgrounds_get_a_file_that_any_browser_opens(first, later):
    text = first(
        '<a href="media:hero"></a><a href="media:loop"></a><div data-bg="media:card"></div>'
        "<style>a{background:red url( 'media:card' ) center/cover !important}</style>"
        '<p style="color:red; background-image:url(&quot;media:plain&quot;);">'
    )
    assert text == (
        '<a href="assets/hero-600.webp"></a><a href="assets/loop.mp4"></a><div data-bg="assets/card-600.webp"></div>'
        "<style>a{background:red url(assets/card-600.webp) center/cover !important;background:red "
        'image-set(url(assets/card-600.avif) type("image/avif"),url(assets/card-600.webp)) center/cover !important}'
        '</style><p style="color:red; background-image:url(assets/plain-600.webp);">'
    )
    for url in re.findall(r"assets/[\w.-]+", later(text)):
        assert (later.project / "site" / url).exists()


def test_markup_written_by_hand_is_left_while_it_fits_and_keeps_its_structure_afterwards(first, later):
    text = (
        "<img src='assets/card-480.avif?v=1#a' srcset='assets/card-480.avif 480w,assets/card-600.avif 600w' "
        'width=60 height=30 alt="Old card">'
    )
    assert first(text) == text
    (img,) = attributes(later(text), "body > img")
    assert img.pop("src").endswith(".avif?v=1#a")
    assert img == {"srcset": "assets/card-240.avif 240w", "width": "60", "height": "60", "alt": "New card"}


def test_share_images_and_icons(first):
    html = first(
        '<meta property="og:image" content="media:hero"><meta property="og:image:alt" content="Mine">'
        '<meta name="twitter:image" content="media:hero">'
        '<link rel="shortcut icon" href="media:icon"><link rel="apple-touch-icon" href="media:icon">',
        site_url=HOME,
    )
    share = f"{HOME}assets/hero-1200.jpg"
    assert [each["content"] for each in attributes(html, "meta")] == [share, "1200", "630", "Mine", share]
    assert [each["rel"] for each in attributes(html, "link")] == ["shortcut icon", "icon", "icon", "apple-touch-icon"]
    assert len({each["href"] for each in attributes(html, "link")}) == 4


def test_a_share_image_follows_the_sites_address(first, later):
    text = first('<meta property="og:image" content="media:hero">')
    moved = first(first(text, site_url="https://old.example/"), site_url=HOME)
    assert f'"{HOME}assets/hero-1200.jpg"' in moved
    assert later(moved) == moved.replace("Old share", "New share")


@pytest.mark.parametrize(
    ("path", "head", "site_url", "url"),
    [
        ("team/ana.html", "<!doctype html>", HOME, "../assets/"),
        ("assets/a.html", "<title>A</title>", None, ""),
        ("team/index.html", '<base href="/">', None, "/assets/"),
        ("team/index.html", "<base target=_blank>", None, "../assets/"),
        ("404.html", "<!doctype html>", HOME, "/menu/assets/"),
        ("parts/header.html", "", None, "/assets/"),
        ("header.php", "<!doctype html>", None, "/assets/"),
    ],
)
def test_urls_are_right_for_the_page(first, path, head, site_url, url):
    assert first(f'{head}<a href="media:plain">', f"site/{path}", site_url) == f'{head}<a href="{url}plain-600.webp">'


def test_markup_pasted_into_another_folder_is_mended(first):
    nested = "site/team/index.html"
    assert first(first('<img src="media:hero">'), nested) == first('<img src="media:hero">', nested)


def test_another_file_of_the_same_name_is_no_use_of_an_item(later):
    (later.project / "site/old/assets").mkdir(parents=True)
    (later.project / "site/old/assets/logo.svg").write_text("<svg/>")
    urls = "assets/logo.svg", "/old/assets/logo.svg", "https://other.example/assets/logo.svg", "@/assets/logo.svg"
    text = "".join(f'<img src="{url}" alt="Old logo">' for url in urls)
    assert later(text, "site/old/index.html") == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("path", ["site/index.html", "site/index.php"])
def test_words_stay_text(first, path, encoding):
    odd = ODD.replace("é", "%C3%A9")
    html = first(f'<p>é</p><img src="{odd}"><ul class="media-credits"></ul>', path, encoding=encoding)
    assert html.startswith("<p>é</p>") and not re.search(r"[{}]|<\?", html)
    assert "@" not in html or path.endswith(".html")
    (img,) = attributes(html, "img")
    assert (img["alt"], img["src"]) == (TRICKY, "assets/our%20caf%C3%A9/a%20b-120.webp")
    assert [node.text() for node in LexborHTMLParser(html).css("li")] == [TRICKY]


def test_what_cannot_be_done_is_left_and_named(first):
    text = (
        '<!-- <img src="media:hero"> --><img src="media:absent"><img <?= $more ?> src="media:card">'
        "<?php echo '<img src=\"media:plain\">' ?><script>a = {media:hero, b: 'media:content'}</script>"
    )
    assert first(text, "site/a.php") == text
    assert [reason.split(" ")[:2] for reason in first.left] == [
        ["media:absent", "names"],
        ["media:card", "is"],
        ["media:plain", "is"],
    ]


def test_an_old_file_in_a_tag_with_code_is_named(first, later):
    text = '<img <?= $more ?> src="/assets/plain-480.webp">'
    assert (first(text, "site/a.php"), first.left) == (text, [])
    (later.project / "site/assets/plain-480.webp").unlink(missing_ok=True)
    text = first('<img src="media:turn">', "site/a.php").replace("<img ", "<img <?= $more ?> ")
    assert '<img <?= $more ?> src="/assets/turn-600.webp"' in later(text, "site/a.php")
    assert "names an old file of turn" in later.left[0]


COMPONENTS = {
    "a.tsx": "export const A = ({on}: P) => <p>{on && TAG}</p>",
    "a.astro": "---\nconst on = 1 < 2\n---\n{on && TAG}",
    "a.vue": "<template><p>{{ 1 < 2 }}TAG</p></template>",
    "a.svelte": "{#if 1 < 2}TAG{/if}",
    "a.liquid": "{% if 1 < 2 %}TAG{% endif %}",
}


@pytest.mark.parametrize("name", COMPONENTS)
@pytest.mark.parametrize("text", [f'<img src="{ODD}" />', '<img src="media:hero" />', '<video src="media:loop" />'])
def test_components_get_their_own_syntax_and_urls_from_the_root(first, later, name, text):
    first.build()
    later.build()
    source = COMPONENTS[name].replace("TAG", text)
    written = first(source, f"src/{name}", HOME)
    before, _, behind = COMPONENTS[name].partition("TAG")
    assert written.startswith(before) and written.endswith(behind) and not first.left
    assert ('"/assets/' if name == "a.vue" else '"/menu/assets/') in written
    assert ("srcset" in written or "playsinline" in written) == (name != "a.tsx")

    def tags(text):
        found = Page((name,), text.encode()).tags
        assert all(tag.is_readable for tag in found)
        return [(tag.name, {key: each.value for key, each in tag.attributes.items()}) for tag in found]

    assert tags(later(written, f"src/{name}", HOME)) == tags(later(source, f"src/{name}", HOME))


def test_jsx_keeps_its_expressions_and_stays_one_expression(first):
    first.build()
    text = first(
        'a.map(x => <img key={x} src="media:card" alt={x} style={{width: 9}} />);'
        '() => <meta property="og:image" content="media:hero" />;'
        '<p style={{background: "url(media:plain)"}} className="media-credits" />;<Image src="media:card" />',
        "src/a.jsx",
    )
    assert re.search(r"=> <picture key=\{x\}><source [^>]*/><img src=\S+ alt=\{x\} style=\{\{.*,width: 9\}\} ", text)
    assert re.search(r"=> <>(<meta [^>]*/>){4}</>;", text)
    assert '"url(/assets/plain-600.webp)"}} className="media-credits">Zoë' in text
    assert text.endswith('</p>;<Image src="media:card" />') and len(first.left) == 1


def test_our_style_joins_a_jsx_object_and_follows_the_item(first, later):
    first.build()
    later.build()
    text = first('<img src="media:card" style={{ borderRadius: 8, margin: f(a, b) }} />', "src/a.jsx")
    assert 'style={{containIntrinsicWidth:"600px", borderRadius: 8, margin: f(a, b) }}' in text
    formatted = text.replace('containIntrinsicWidth:"600px"', " containIntrinsicWidth: '600px'")
    assert first(formatted, "src/a.jsx") == formatted
    assert 'style={{containIntrinsicWidth:"240px", borderRadius: 8, margin: f(a, b) }}' in later(formatted, "src/a.jsx")


def test_vue_keeps_a_branch_next_to_its_condition(first):
    first.build()
    text = first('<p v-if="a" /><img v-else src="media:card" :alt="b">', "src/a.vue")
    assert text.startswith('<p v-if="a" /><picture v-else><source') and " alt=" not in text


@pytest.mark.parametrize("layout", ['build = "dist"', 'site = "."\nassets = "site/assets"\nbuild = "dist"'])
def test_a_stale_build_does_not_keep_the_credit_of_a_removed_item(first, layout):
    (first.project / "neural-labs.toml").write_text(layout)
    (first.project / "other.png").unlink()
    served = "dist/site" if "." in layout else "dist"
    shutil.copytree(first.project / "site", first.project / served)
    assert "<li " in (filled := first('<ul class="media-credits"></ul>'))
    shutil.rmtree(first.project / "site/assets/our café")
    assert first(filled) == '<ul class="media-credits"></ul>'


def test_a_piece_that_another_page_fetches_keeps_the_start_of_its_urls(first, later):
    piece = '<img src="assets/logo.svg" alt="Old logo"><a href="assets/turn-600.webp">'
    assert first(piece, "site/parts/menu.html") == piece
    assert later(piece, "site/parts/menu.html") == piece.replace("Old", "New").replace("600", "poster")
