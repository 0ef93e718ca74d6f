"""Which files use an item, in any layout."""

import pytest

from provider_mcp.site import walk
from provider_mcp.site.usage import find_uses


def write(project, files):
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)


def test_the_pages_that_use_a_file_which_may_be_gone(tmp_path):
    wanted = "site/assets/hero-828.avif", "site/assets/menu/hero-828.avif", "site/assets/spare.jpg", "media:hero"
    assert find_uses(tmp_path, wanted) == ({each: [] for each in wanted}, [])
    files = {
        "index.html": "<picture><source srcset='assets/hero-828.avif 828w'></picture><!-- assets/spare.jpg -->",
        "menu/index.html": "<meta property=og:image content=https://cafe.example/assets/hero-828.avif>",
        "menu/a.js": "show('/assets/menu/hero-828.avif', 'media:hero-2', 'media:hero/left')",
        "a.css": "a { background: url(media:hero) }",
    }
    write(tmp_path / "site", files)
    users, unread = find_uses(tmp_path, wanted)
    assert (list(users.values()), unread) == ([["index.html", "menu/index.html"], ["menu/a.js"], [], ["a.css"]], [])


def test_what_cannot_be_read_is_named_and_the_rest_is_searched(tmp_path, monkeypatch):
    write(tmp_path / "site", {"big.js": " " * 17 * 2**20, "deep.html": "<div>" * 2000, "a.html": "<img src=a.jpg>"})
    assert find_uses(tmp_path, ["site/a.jpg"]) == ({"site/a.jpg": ["a.html"]}, ["big.js", "deep.html"])
    monkeypatch.setattr(walk, "MAX_FILES", 2)
    assert find_uses(tmp_path, ["site/a.jpg"]) == ({"site/a.jpg": []}, ["site/"])


@pytest.mark.parametrize(
    ("wanted", "path", "text"),
    [
        ("public/img/hero-828.avif", "src/pages/index.astro", '<source srcset="/img/hero-828.avif 828w, /b.avif 9w">'),
        ("public/img/hero-828.avif", "src/Hero.tsx", "<img src={`${base}img/hero-828.avif`} />"),
        ("public/img/hero-828.avif", "src/Card.jsx", "<img src={`/img/${name}-828.avif`} />"),
        ("public/img/hero-828.avif", "_includes/top.html", "<img src=\"{{ '/img/hero-828.avif' | relative_url }}\">"),
        ("public/img/hero-828.avif", "src/a.css", "a{background:url(/shop/img/hero-828.avif)}"),
        ("public/img/hero-828.avif", "posts/a.md", "![A lake](/img/hero-828.avif)"),
        ("public/img/logo.svg", "index.html", '<link rel="icon" href="/img/logo.svg">'),
        ("media:hero", "src/App.svelte", '<img src="media:hero">'),
        ("media:hero", ".vitepress/theme/Top.vue", '<img src="media:hero">'),
    ],
)
def test_with_a_build_the_components_are_searched(tmp_path, wanted, path, text):
    write(tmp_path, {"neural-labs.toml": 'site = "public"\nassets = "img"\nbuild = "dist"', path: text})
    write(tmp_path, {f"{folder}/{path}": text for folder in ("dist", "node_modules/a", ".astro")})
    assert find_uses(tmp_path, [wanted, "public/other/spare.jpg"]) == (
        {wanted: [path], "public/other/spare.jpg": []},
        [],
    )
