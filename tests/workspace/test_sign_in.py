"""Signing in through the password box of a Chromium window, which a headless browser does not have."""

import asyncio
import os
import subprocess

import pytest
from playwright.async_api import async_playwright, expect

from entrypoint.access import Doorkeeper
from entrypoint.status import create_app
from entrypoint.workspace import serving
from tests.entrypoint.test_status import Site
from tests.support.parts import need

BOX_SECONDS = 2  # For the box to open after a 401. Neither the page nor the X server can tell that it has.


@pytest.fixture(scope="module")
def display(own_network):
    command = [need("Xvfb"), "-displayfd", "1", "-screen", "0", "1440x900x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        yield os.environ | {"DISPLAY": f":{screen.stdout.readline().strip()}"}
        screen.terminate()


class Visitor:
    def __init__(self, page, display, site):
        self._page, self._display, self._site = page, display, site

    async def open(self):
        await self._page.evaluate("url => { location = url }", f"http://127.0.0.1:{self._site.port}/")

    async def follow(self, link):
        await self._page.get_by_role("link", name=link, exact=True).click(no_wait_after=True)

    async def answer(self, name, token):
        await self._in_the_box("type", f"{name}\t{token}\n")

    async def cancel(self):
        await self._in_the_box("key", "Escape")

    async def sees(self, title):
        await expect(self._page.locator("h1")).to_have_text(title, timeout=20_000)
        return await self._page.inner_text("main")

    async def _in_the_box(self, *keys):
        await asyncio.wait_for(self._site.challenges.get(), 20)
        await asyncio.sleep(BOX_SECONDS)
        await asyncio.to_thread(subprocess.run, [need("xdotool"), *keys], env=self._display, check=True)


@pytest.fixture
async def site(tmp_path):
    site = Site(tmp_path)
    site.challenges = asyncio.Queue()
    app = create_app(site, Doorkeeper(site.members, None))

    async def noting_challenges(scope, receive, send):
        async def note(message):
            if message.get("status") == 401:
                site.challenges.put_nowait(scope["path"])
            await send(message)

        await app(scope, receive, note)

    async with serving(noting_challenges, "127.0.0.1", site.port):
        yield site


@pytest.fixture
async def visitor(display, site):
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=need("chromium"), headless=False, env=display)
        yield Visitor(await browser.new_page(), display, site)
        await browser.close()


async def test_after_a_wrong_token_and_cancel_the_page_says_what_to_do(site, visitor):
    token = site.members.add("editor")

    await visitor.open()
    await visitor.answer("editor", "nlt_replaced")
    await visitor.cancel()

    advice = await visitor.sees("Sign in")
    assert all(words in advice for words in ("mistyped", "has been replaced", "ask the operator"))
    await visitor.follow("Sign in")
    await visitor.answer("editor", token)
    await visitor.sees("Plugins")


async def test_a_disabled_member_is_told_so_and_gets_in_with_a_new_token(site, visitor):
    token = site.members.add("leaver")
    site.members.disable("leaver")

    await visitor.open()
    await visitor.cancel()
    await visitor.sees("Sign in")
    await visitor.follow("Sign in")
    await visitor.answer("leaver", token)
    await visitor.sees("Access is turned off")

    await visitor.follow("Sign in with another token")
    await visitor.answer("leaver", token)
    await visitor.sees("Access is turned off")

    await visitor.follow("Sign in with another token")
    await visitor.answer("leaver", site.members.add("leaver"))
    await visitor.sees("Plugins")
