import functools
import re
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from provider_mcp.demo import launch
from tests.support.parts import need

pytestmark = pytest.mark.slow

WATCH_SHIFTS = """
window.shift = 0;
new PerformanceObserver(list => list.getEntries().forEach(entry => window.shift += entry.value))
    .observe({type: "layout-shift", buffered: true});
"""


def demo(command, folder):
    done = subprocess.run([*command, "demo", folder / "out"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "SIMULATED" in done.stdout
    calls, read = re.search(r"(\d+) calls, ([\d,]+) characters read", done.stdout).groups()
    assert int(calls) == 5  # One is for the owner's photos.
    assert int(read.replace(",", "")) <= 8_500
    page = Path(done.stdout.splitlines()[-1].removeprefix("Open the page: "))
    assert page.is_file()
    return page


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    page = demo(launch.COMMAND, tmp_path_factory.mktemp("demo"))
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=page.parent)
    ) as web:
        threading.Thread(target=web.serve_forever).start()
        yield f"http://127.0.0.1:{web.server_port}/"
        web.shutdown()


@pytest.mark.parametrize(("width", "hero", "wide"), [(390, "phone-828", 480), (1440, "1920", 1920)])
def test_the_page_in_chromium(address, width, hero, wide):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=need("chromium"))
        page = browser.new_page(viewport={"width": width, "height": 800})
        fetched, failed, held = [], [], []
        page.on("response", lambda reply: (fetched if reply.ok else failed).append(reply.url.rpartition("/")[2]))
        page.on("requestfailed", lambda request: failed.append(request.url))
        page.add_init_script(WATCH_SHIFTS)
        # Media is held back until the page has been laid out without it, or no shift could show.
        page.route("**/assets/*", lambda route: held.append(route))
        page.goto(address, wait_until="domcontentloaded")
        height = page.evaluate("new Promise(done => requestAnimationFrame(() => done(document.body.scrollHeight)))")
        page.unroute("**/assets/*")
        for media in page.locator("img, video").all():
            media.scroll_into_view_if_needed()
            page.wait_for_function("it => it.naturalWidth || it.currentTime > 0.2", arg=media.element_handle())

        assert held
        cards = {f"{name}-480.avif" for name in ("morning", "evening", "night")}
        assert (
            set(fetched) == {"", f"hero-{hero}.avif", f"cabin-{wide}.avif", "lake-av1.mp4", "lake-poster.webp"} | cards
        )
        assert (failed, page.evaluate("window.shift"), page.evaluate("document.body.scrollHeight")) == ([], 0, height)
        assert page.evaluate("document.documentElement.scrollWidth") == width
        credits = page.locator(".media-credits a[href^='https://www.pexels.com/@']").all()
        assert [link.is_visible() for link in credits] == [True] * 5
        browser.close()
