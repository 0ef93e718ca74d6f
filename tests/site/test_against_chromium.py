"""On generated sites, the audit's broken references are those that Chromium meets."""

import io
import mimetypes
import posixpath
import random
import re
from urllib.parse import quote, unquote, urlsplit

import pytest
from PIL import Image
from playwright.async_api import async_playwright

from tests.support.clients import SLUG
from tests.support.parts import need

ORIGIN = "https://cafe.example"
PAGES = "index.html", "menu/index.html", "menu/wine list.html"
# Lazy loading, as sites do it. Then everything that a visitor could click is asked for.
VISIT = """async () => {
  for (const lazy of document.querySelectorAll('[data-src]')) lazy.src = lazy.dataset.src;
  document.body.offsetHeight;
  await document.fonts.ready;
  const links = [...document.querySelectorAll('a[href], area[href]')].map(link => link.href);
  await Promise.allSettled(links.filter(url => url.startsWith('https:')).map(url => fetch(url)));
}"""
# {0} and {1} are URLs, and {n} is a name of this piece's own.
MARKUP = [
    '<img alt src="{0}">',
    '<IMG ALT SRC=" {0}\n">',
    '<img alt srcset="{0} 1x">',
    '<img alt data-src="{0}">',
    '<picture><source type=image/png srcset="{0}"><img alt></picture>',
    '<video poster="{0}"></video>',
    '<input type=image alt src="{0}">',
    '<input type=text src="{0}">',
    '<div src="{0}" href="{1}"></div>',
    '<table background="{0}"><tr><td>x</table>',
    '<svg><image width=9 height=9 href="{0}"/></svg>',
    '<a href="{0}">x</a>',
    '<map name={n}><area href="{0}"></map>',
    '<iframe src="{0}"></iframe>',
    "<iframe srcdoc='<img alt src=\"{0}\">'></iframe>",
    '<link rel=preload as=image href="{0}">',
    '<link rel=canonical href="{0}">',
    '<script src="{0}"></script>',
    '<script nomodule src="{0}"></script>',
    '<script type=text/template src="{0}"></script>',
    '<script>const unused{n} = "{0}"</script>',
    '<!-- <img src="{0}"> -->',
    '<!--[if lt IE 9]><script src="{0}"></script><![endif]-->',
    '<template><img src="{0}"></template>',
    '<textarea><img src="{0}"></textarea>',
    "<p style='background: url(\"{0}\")'>x</p>",
    "<p style='behavior: url(\"{0}\")'>x</p>",
]
# Each goes with <div class={n} id={n}><p>x</p></div>.
RULES = [
    '.{n} {{ background: url("{0}") }}',
    '.absent-{n} {{ background: url("{0}") }}',
    '.absent, #{n} > p {{ background-image: image-set("{0}" 1x) }}',
    '.{n} > span {{ background: url("{0}") }}',
    '.{n}::before {{ content: url("{0}") }}',
    '.{n}:not(:hover) p:first-child:after {{ content: ""; background: url("{0}") }}',
    '.{n} {{ background: url("{0}") }} .{n} {{ background-image: url("{1}") }}',
    '#{n} {{ background: url("{0}") }} div.{n} {{ background: url("{1}") }}',
    '.{n} {{ background: url("{0}") !important }} #{n} {{ background: url("{1}") }}',
    '.{n} {{ background: url("{0}") }} .{n}:hover, .{n}::after {{ background: none }}',
    '.{n} {{ background: url("{0}"); background: -moz-linear-gradient(red, blue) }}',
    '.{n} {{ *background: url("{0}"); behavior: url("{1}") }}',
    '.{n} {{ color: red; & p {{ border: solid; border-image: url("{0}") 1 }} b {{ background: url("{1}") }} }}',
    '@media screen {{ .{n} {{ mask-image: url("{0}") }} }} @media print {{ .{n} {{ background: url("{1}") }} }}',
    '/* .{n} {{ background: url("{0}") }} */ .{n}::after {{ content: \'url("{1}")\' }}',
    '.{n}::-moz-range-thumb {{ background: url("{0}") }}',
    '.{n} {{ --{n}: url("{0}"); --spare-{n}: url("{1}") }} .{n} p {{ background: var(--{n}) }}',
    '@keyframes {n} {{ to {{ background: url("{0}") }} }}',
    '@keyframes {n} {{ 0% {{ background: url("{0}") }} to {{ background: url("{1}") }} }} #{n} {{animation: {n} 9s }}',
    '@layer a {{ #{n} {{ background: url("{0}") }} }} .{n} {{ background: url("{1}") }}',
    '.{n} {{ color: red }} @import "{0}";',
    '@font-face {{ font-family: {n}; src: url("{0}") }} .absent {{ font-family: {n} }}',
    '@font-face {{ font-family: {n}; src: url("{0}") }} .{n} {{ font: 1em "{n}", serif }}',
]


class Generated:
    """Every URL names a file of its own, with a number in its name, and half of them are missing."""

    def __init__(self, seed, base):
        self.random, self.base, self.count = random.Random(seed), base, 0
        picture = io.BytesIO()
        Image.new("RGB", (4, 4)).save(picture, "PNG")
        self.picture = picture.getvalue()
        self.files, self.bodies = {}, dict.fromkeys(PAGES, "")
        self.files["css/main.css"] = '@import "parts/more.css";' + self.rules("css/main.css")
        for sheet in "css/parts/more.css", "css/unlinked.css":
            self.files[sheet] = self.rules(sheet)
        for page in PAGES:
            head = f'<link rel=stylesheet href="{base}css/main.css"><style>{self.rules(page, on=page)}</style>'
            body = "".join(self.fill(piece, page) for piece in self.random.sample(MARKUP, 14))
            self.files[page] = f"<!doctype html><meta charset=utf-8>{head}<body>{self.bodies[page]}{body}"

    def rules(self, source, on=None):
        written = ""
        for rule in self.random.sample(RULES, 7):
            written += self.fill(rule, source)
            self.bodies[on or self.random.choice(PAGES)] += f"<div class=n{self.count} id=n{self.count}><p>x</p></div>"
        return written

    def fill(self, piece, source):
        urls = self.url(source), self.url(source)
        return piece.format(*urls, n=f"n{self.count}")

    def url(self, source):
        self.count += 1
        choose = self.random.choice
        path = choose(["", "img/", "menu/", "a b/", "café/"]) + f"File{self.count}.png"
        if stored := choose([path, path, path, None, path.lower(), f"moved/{path}"]):
            self.files[stored] = self.picture
        relative = quote(posixpath.relpath(path, posixpath.dirname(source) or "."))
        rooted = self.base + quote(path)
        forms = [relative, f"./{relative}", f"x/../{relative}", rooted, ORIGIN + rooted, f"//cafe.example{rooted}"]
        return choose([*forms, f"../{relative}", f"/{quote(path)}"]) + choose(["", "", "?v=1", "#part"])


def numbers(texts):
    return {int(found[1]) for text in texts if (found := re.search(r"File(\d+)\.png", text))}


async def met_by_chromium(browser, files, base):
    """No socket is opened: Playwright answers each request from the files."""
    missing = []

    async def answer(route):
        path = unquote(urlsplit(route.request.url).path)
        body = files.get(path.removeprefix(base)) if path.startswith(base) else None
        missing.extend([path] * (body is None))
        await route.fulfill(status=200 if body else 404, body=body or "", content_type=mimetypes.guess_type(path)[0])

    async with await browser.new_context() as context:
        await context.route("**/*", answer)
        for path in PAGES:
            page = await context.new_page()
            await page.goto(ORIGIN + base + quote(path))
            await page.evaluate(VISIT)
            await page.wait_for_function("[...document.images].every(image => image.complete)")
    return numbers(missing)


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [range(4), range(4, 8)], ids=["first", "second"])
async def test_the_broken_references_are_those_that_chromium_meets(tools, seeds):
    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(executable_path=need("chromium")) as browser,
    ):
        for seed in seeds:
            base = "/shop/" if seed % 2 else "/"
            files = Generated(seed, base).files
            for path, content in files.items():
                (target := tools.project / str(seed) / path).parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(content if isinstance(content, bytes) else content.encode())
            audit = await tools.ok("site_media_audit", project_slug=SLUG, directory=str(seed), site_url=ORIGIN + base)
            errors = [finding for finding in audit["findings"] if finding["severity"] == "error"]
            met = await met_by_chromium(browser, files, base)
            assert {finding["code"] for finding in errors} == {"broken_reference"}
            assert numbers(finding["fix"] for finding in errors) == met, seed
            assert len(met) > 15
