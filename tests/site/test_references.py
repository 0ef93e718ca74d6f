"""Which references block a site, and which must not."""

import io
import json
import unicodedata

import av
import pillow_heif
import pytest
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
    page = f"<img alt src=/shop/assets/photo.jpg><a href=/shop/about>About</a><a href=/shop/>Home</a>{site.credit}"
    site.write("index.html", page)
    site.write("about.html", "<img alt src=assets/photo.jpg>")
    assert await site.findings() == [("base_path", "site")]
    assert "/shop/" in site.fix()
    assert await site.findings(site_url="https://jo.example/shop") == []
    assert await site.errors(site_url="https://jo.example/") == BROKEN * 3
    for fault in "<img alt src=/shop/gone.jpg>", "<img alt src=/assets/photo.jpg>":
        site.write("index.html", page + fault)
        assert await site.errors() == BROKEN
    site.page("<a href=/menu/>Menu</a>")
    assert await site.findings() == BROKEN


async def test_styles_that_no_visitor_meets_are_one_warning_a_sheet(site):
    rules = "".join(f".icon-{number} {{ background: url({number}.png) }}" for number in range(97))
    site.write("a.css", rules + "@font-face { font-family: F; src: url(f.eot); src: url(f.woff2), url(f.ttf) }")
    site.write(
        "b.css", "p { font-family: F } p:hover { background: url(hover.png) } [style] { background: url(b.png) }"
    )
    site.write("f.woff2", "font")
    site.page()
    assert await site.errors() == []
    assert [finding["count"] for finding in site.audit["findings"]] == [99, 2]
    site.page("<link rel=stylesheet href=a.css><link rel=stylesheet href=b.css><i class=icon-7 style=background:red>")
    assert await site.errors() == [("broken_reference", "b.css")]
    assert "hover.png" in site.fix()


HOSTS = {
    "site/_redirects": "# Old\n/old/:page /:page 301\n/blog/* https://blog.example/:splat\n/closed / 410",
    "site/.htaccess": "RewriteCond %{HTTPS} off\nRewriteRule ^(.*)$ https://cafe.example/$1\n"
    "RewriteRule ^old/(.+)$ /$1 [R=301]\nRedirect 301 /blog https://blog.example",
    "netlify.toml": '[[redirects]]\nfrom="/old/*"\nto="/:splat"\n[[redirects]]\nfrom="/blog/*"\nto="https://b.example"',
    "vercel.json": '{"redirects": [{"source": "/old/:rest*", "destination": "/:rest*"}],'
    '"rewrites": [{"source": "/blog(.*)", "destination": "https://blog.example/$1"}]}',
}


@pytest.mark.parametrize("config", HOSTS)
async def test_what_the_host_serves(site, config):
    (site.tools.project / config).write_text(HOSTS[config])
    site.write("about.html", "About")
    served = "/old/about", "/blog", "/blog/2027/a", "/cdn-cgi/l/email-protection", "/.netlify/functions/a", "/api/a"
    site.page("".join(f"<a href={url}>x</a>" for url in (*served, "/old/gone", "/closed")))
    assert await site.errors(ignore=["/api/*"]) == BROKEN * 2
    assert await site.errors(ignore="https://cafe.example/api, *gone,closed", site_url="cafe.example") == []


async def test_a_single_page_app_has_every_route_but_not_every_picture(site):
    site.write("_redirects", "/* /index.html 200")
    site.page("<a href=/menu/wine>Wine</a><img alt src=/gone.jpg>")
    assert await site.errors() == BROKEN
    assert "gone.jpg" in site.fix()


async def test_parts_and_templates_are_not_pages(site):
    site.write("parts/header.html", "<img alt src=assets/photo.jpg>")
    site.write("inc/footer.php", '<img alt src="assets/photo.jpg"><img alt src="<?= $picture ?>">')
    site.write("about.html", '---\ntitle: About\n---\n<img alt src="{{ site.baseurl }}/assets/photo.jpg">')
    site.page("<script>fetch('parts/header.html')</script>")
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
    site.picture("jpeg.png")
    site.picture("scan.tif", "TIFF")
    for markup, code in (
        ("<img alt src=IMG.HEIC>", "unsupported_format"),
        ("<a href=IMG.HEIC>See</a>", "unsupported_format"),
        ("<img alt src=renamed.jpg>", "unsupported_format"),
        ("<p style='background: url(scan.tif)'>", "unsupported_format"),
        ("<video><source src=mpeg4.mov></video>", "unsupported_format"),
        ("<img alt src=saved.jpg>", "wrong_type"),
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
