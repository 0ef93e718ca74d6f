"""Which references block a site, and which must not."""

import io
import json
import unicodedata

import av
import pillow_heif
from PIL import Image

BROKEN = [("broken_reference", "index.html")]


async def test_addresses_that_work_only_for_their_author(site):
    for url, broken in (
        *((f"http://{host}/a.jpg", True) for host in ("localhost:5173", "127.0.0.1", "[::1]:80", "0.0.0.0:8000")),
        *((f"//{host}/a.jpg", True) for host in ("192.168.1.20", "10.0.0.2:3000", "my-mac.local", "app.localhost")),
        *((url, True) for url in ("file:///Users/jo/a.jpg", r"C:\Users\jo\a.jpg", "/Users/jo/a.jpg", "blob:null/1")),
        *((url, False) for url in ("https://localhost.example/a.jpg", "https://8.8.8.8/a.jpg", "tel:+1", "http://")),
    ):
        site.page(f'<img alt src="{url}">')
        assert await site.errors() == BROKEN * broken, url


async def test_wherever_else_a_browser_is_sent(site):
    site.write("app.webmanifest", json.dumps({"icons": [{"src": "gone.png"}]}))
    site.write("main.js", '/* import "./no.js" */ import {a} from "./gone.js"; const text = \'import "./no.js"\'')
    for markup, where in (
        ('<img alt data-srcset="gone.jpg 2x">', "index.html"),
        ('<div data-bg="url(gone.jpg)">', "index.html"),
        ('<meta property="og:image" content="https://www.cafe.example/gone.jpg">', "index.html"),
        ("<meta http-equiv=refresh content=\"0; URL='gone.html'\">", "index.html"),
        ("<form action=send.php>", "index.html"),
        ("<a href=assets/>Pictures</a>", "index.html"),
        ("<video><source src=gone.mp4><track src=gone.mp4></video>", "index.html"),
        ("<model-viewer src=gone.glb></model-viewer>", "index.html"),
        ("<script src=node_modules/gone/a.js></script>", "index.html"),
        ("<link rel=manifest href=app.webmanifest>", "app.webmanifest"),
        ("<script type=module src=main.js></script>", "main.js"),
        ('<a data-src="#dialog" data-background="#fff" data-original="1.5" data-lazy="true" href="{{url}}">', None),
    ):
        site.page(markup)
        assert await site.errors(site_url="cafe.example") == [("broken_reference", where)] * bool(where), markup


async def test_a_site_built_for_a_base_path(site):
    page = f"<img alt src=/shop/assets/photo.jpg><a href=/shop/about.html>About</a><a href=/shop/>Home</a>{site.credit}"
    site.write("index.html", page)
    site.write("about.html", "<img alt src=assets/photo.jpg>")
    assert await site.findings() == [("base_path", "site")]
    assert "/shop/" in site.fix()
    assert await site.findings(site_url="https://jo.example/shop") == []
    assert await site.errors(site_url="https://jo.example/") == BROKEN * 3
    site.write("index.html", page + "<img alt src=/shop/gone.jpg>")
    assert await site.errors() == BROKEN
    site.write("style.css", "")
    site.picture("assets/b.jpg")
    for sheet in "/style.css", "style.css":
        site.page(
            f"<link rel=stylesheet href={sheet}><img alt src=/site/assets/photo.jpg><img alt src=/site/assets/b.jpg>"
        )
        assert await site.findings() == BROKEN * 2
        assert all("/site/assets/" in finding["fix"] for finding in site.audit["findings"])
    site.page("<a href=/menu/>Menu</a>")
    assert await site.findings() == BROKEN


FACE = "@font-face {{ font-family: F; font-weight: {}; src: url(old.eot); src: url({}), url(f.ttf) }}"
SLIDES = "@keyframes slides { from { background: url(1.jpg) } to { background: url(2.jpg) } }"


async def test_a_missing_file_in_a_style_rule_is_an_error_only_if_it_surely_loads(site):
    site.write("font.woff2", "font")
    site.write("menu.js", "header.classList.add('scrolled')")
    for rules, severities in (
        (".hero:hover { background: url(a.png) }", ["error"]),
        ("p, div { background: transparent } .hero { background: url(a.png) }", ["error"]),
        (".hero { background: url(a.png) } @media (width < 9em) { .hero { background: none } }", ["error"]),
        (SLIDES + ".hero { animation: slides 9s }", ["error"] * 2),
        (FACE.format(400, "gone.woff2") + "p { font-family: F }", ["error"] * 2),
        ("@layer base { #hero { background: url(a.png) } } .hero { background: red }", ["warning"]),
        (".hero { background: url(a.png) } .hero { background: red }", ["warning"]),
        (".later { background: url(a.png) }", ["warning"]),
        (".hero.scrolled { background: url(a.png) }", ["warning"]),
        (FACE.format(400, "font.woff2") + FACE.format(900, "gone.woff2") + "p { font: 1em F }", ["warning"]),
        (".icon { background: url(a.png) } .hero.absent { background: url(b.png) }", []),
        (SLIDES + FACE.format(400, "gone.woff2"), []),
    ):
        site.write("a.css", rules)
        site.write("unlinked.css", ".hero { background: url(c.png) }")
        body = "<div id=hero class=hero></div><div hidden><b class=later></b></div><script src=menu.js></script>"
        site.page(f"<link rel=stylesheet href=a.css>{body}")
        assert {path for _, path in await site.findings()} <= {"a.css"}
        assert [finding["severity"] for finding in site.audit["findings"]] == severities, rules


async def test_a_single_page_app_has_every_route_but_not_every_picture(site):
    site.write("_redirects", "/* /index.html 200")
    site.page("<a href=/menu/wine>Wine</a><img alt src=/gone.jpg>")
    assert await site.errors() == BROKEN
    assert "gone.jpg" in site.fix()


async def test_parts_and_templates_are_not_pages(site):
    site.write("parts/header.html", "<img alt src=assets/photo.jpg>")
    site.write("inc/footer.php", '<img alt src="assets/photo.jpg"><img alt src="<?= $picture ?>">')
    site.write("about.html", '---\ntitle: About\n---\n<img alt src="{{ site.baseurl }}/assets/photo.jpg">')
    site.write("_layouts/a.html", """<!doctype html><script src="{{ 'a.js' | relative_url }}"></script>""")
    site.write("parts/footer.html", "<!doctype html><img alt src=assets/photo.jpg><a id=end href=index.html>Home</a>")
    site.page("<script>fetch('parts/header.html'); fetch('parts/footer.html')</script><a href=#end>End</a>")
    assert await site.findings() == []


async def test_one_cause_is_one_finding(site):
    site.page()
    for number in range(31):
        site.write(f"{number}/index.html", "<img alt src=img/logo.png><img alt src=/logo.png>")
        site.write(f"{number}/b.html", "<img alt src=../logo.png?v=2>")
    await site.findings()
    assert sorted(finding["count"] for finding in site.audit["findings"]) == [31, 62]


async def test_a_near_miss_names_the_file_that_exists(site):
    site.write(decomposed := unicodedata.normalize("NFD", "café.html"), "x")
    for url, real in ("assets/Photo.JPG", "assets/photo.jpg"), ("café.html", decomposed):
        site.page(f"<a href={url}>x</a>")
        assert await site.findings() == BROKEN
        assert f"site/{real} does" in site.fix()


def clip(codec):
    output = io.BytesIO()
    with av.open(output, "w", "mov") as container:
        stream = container.add_stream(codec, 25, width=64, height=64, pix_fmt="yuv420p")
        container.mux([*stream.encode(av.VideoFrame.from_image(Image.new("RGB", (64, 64)))), *stream.encode()])
    return output.getvalue()


async def test_what_browsers_cannot_show(site):
    heic = io.BytesIO()
    pillow_heif.from_pillow(Image.new("RGB", (64, 64))).save(heic)
    for name, content in (
        *((name, heic.getvalue()) for name in ("IMG.HEIC", "renamed.jpg")),
        *((f"{codec}.mov", clip(codec)) for codec in ("h264", "mpeg4")),
        ("saved.jpg", "<!doctype html><title>Not found</title>"),
    ):
        site.write(name, content)
    site.write("src/main.tsx", "render(<App />)")
    site.picture("jpeg.png")
    site.picture("scan.tif", "TIFF")
    for markup, code in (
        ("<img alt src=IMG.HEIC>", "unsupported_format"),
        ("<a href=IMG.HEIC>See</a>", "unsupported_format"),
        ("<img alt src=renamed.jpg>", "unsupported_format"),
        ("<p style='background: url(scan.tif)'>", "unsupported_format"),
        ("<video><source src=mpeg4.mov></video>", "unsupported_format"),
        ("<img alt src=saved.jpg>", "wrong_type"),
        ("<script type=module src=src/main.tsx></script>", "unsupported_format"),
        ("<img alt src=jpeg.png><a href=scan.tif>Scan</a><a download href=IMG.HEIC>Save</a>", None),
        ("<picture><source type=image/heic srcset=IMG.HEIC><img alt src=jpeg.png></picture>", None),
        ("<video><source src=mpeg4.mov><source src=h264.mov><source src=gone.webm></video>", None),
    ):
        site.page(markup)
        assert await site.errors() == [(code, "index.html")] * bool(code), markup


async def test_a_google_photo_wherever_it_is(site):
    url = "https://lh3.googleusercontent.com/place-photos/abc=s4800"
    site.write("a.js", f"show({json.dumps(url).replace('/', chr(92) + '/')})")
    site.page(f"<img alt data-src={url}><div data-slides='[\"{url}\"]'>")
    assert await site.findings() == [("hotlink", "index.html")]
    assert site.audit["findings"][0]["count"] == 2


async def test_the_fix_of_a_hotlink_works_as_written(site):
    site.page(f'<img alt src="{site.tools.records()["site/assets/photo.jpg"]["sourceUrl"]}">')
    assert await site.findings() == [("hotlink", "index.html")]
    _, tool, _, _, query, *_ = site.fix().split()
    (found,) = (await site.tools.ok(tool, query=query))["results"]
    site.page((await site.tools.add(found["downloadToken"], "lake"))["html"])
    assert await site.findings() == []


async def test_what_only_a_script_would_load(site):
    for markup, errors, warnings in (
        ('<img alt data-splide-lazy="gone.jpg">', 1, 0),
        ('<div data-video-src="gone.mp4">', 1, 0),
        ('<script>a.src = "http://localhost:5173/a.jpg"</script>', 1, 0),
        ('<script>api = dev ? "http://localhost:5173/api" : "/api"</script>', 0, 0),
        ('<div hidden><p style="background: url(gone.jpg)">', 0, 1),
        ('<script>a.src = "/assets/gone.jpg"; b.src = cdn + "/v2/assets/photo.jpg"</script>', 0, 1),
        ('<script>emoji = {"concat": "/assets/wp-emoji.min.js"}</script>', 0, 0),
        ('<script>fetch("/assets/menu.json")</script>', 0, 1),
        ('<div data-full="assets/gone.jpg">', 0, 1),
        ('<img alt src="gone.jpg" srcset="assets/photo.jpg 120w">', 0, 1),
    ):
        site.page(markup)
        assert await site.errors() == BROKEN * errors, markup
        assert len(site.audit["findings"]) == errors + warnings, markup


async def test_a_file_whose_path_a_script_may_complete_is_not_called_unused(site):
    for script, unused in (
        ("`assets/${name}.${type}`", False),
        ('"/assets/" + name', False),
        ('import.meta.glob("./assets/*")', False),
        ("`assets/frame-${n}.jpg`", True),
        ("`icons/${name}`", True),
    ):
        site.write("index.html", f"{site.credit}<script>{script}</script>")
        assert await site.findings() == [("unused", "assets/photo.jpg")] * unused, script
