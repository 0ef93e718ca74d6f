"""Opens a site's page in Chromium, scrolls to its end, and compares what two such visits saw."""

import io
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

import numpy as np
from PIL import Image
from playwright.async_api import Browser, Playwright, Route

ORIGIN = "https://site.test"
PHONE = {"viewport": {"width": 390, "height": 844}, "device_scale_factor": 3, "is_mobile": True}
DESKTOP = {"viewport": {"width": 1440, "height": 900}}
_MOST_PAUSES = 12
_BLOCK, _VISIBLE_DIFFERENCE = 8, 24  # In pixels, and in levels of 255.

# Slide shows stay on their first slide, and chance is the same in each visit.
_STEADY = """
for (const name of ["setTimeout", "setInterval"]) {
  const start = window[name];
  window[name] = (work, delay, ...rest) => delay >= 1500 ? 0 : start(work, delay, ...rest);
}
Math.random = (seed => () => (seed = seed * 16807 % 2147483647) / 2147483647)(42);
"""
_MAIN_PICTURE_IS_LAZY = """() => {
  const area = image => {
    const box = image.getBoundingClientRect();
    const across = Math.min(box.right, innerWidth) - Math.max(box.left, 0);
    return Math.max(0, across) * Math.max(0, Math.min(box.bottom, innerHeight) - Math.max(box.top, 0));
  };
  const [main] = [...document.images].sort((one, other) => area(other) - area(one));
  return !!main && area(main) > innerWidth * innerHeight / 8 && main.loading == "lazy";
}"""
_SCROLL = """async () => {
  const pause = () => new Promise(done => setTimeout(() => requestAnimationFrame(done), 60));
  for (let top = 0; top < Math.min(document.documentElement.scrollHeight, 60000); top += innerHeight * 0.8) {
    scrollTo({top, behavior: "instant"});
    await pause();
  }
  scrollTo({top: 0, behavior: "instant"});
  await pause();
}"""
_FINISH_ANIMATIONS = """() => {
  for (const animation of document.getAnimations()) try { animation.finish() } catch { animation.cancel() }
}"""
_ELEMENTS = """() => [...document.querySelectorAll("body, body :not(script, style, link, source)")].map(element => {
  const styles = [null, "::before", "::after"].map(part => getComputedStyle(element, part).backgroundImage);
  const backgrounds = [...styles.join().matchAll(/url\\("(.*?)"\\)/g)].map(found => found[1]);
  const name = `${element.localName}.${element.getAttribute("class") ?? ""}`;
  return [name, element.offsetWidth ?? 0, element.offsetHeight ?? 0, [element.currentSrc ?? "", ...backgrounds]];
})"""


class Element(NamedTuple):
    name: str
    width: int
    height: int
    pictures: list[str]  # The paths of the loaded files that it shows.


@dataclass
class Visit:
    loaded: set[str] = field(default_factory=set)
    pictures: dict[str, int] = field(default_factory=dict)  # The bytes of each loaded picture.
    missing: set[str] = field(default_factory=set)
    elements: list[Element] = field(default_factory=list)
    main_picture_is_lazy: bool = False
    screenshot: bytes = b""

    @property
    def picture_bytes(self) -> int:
        return sum(self.pictures.values())


async def launch(playwright: Playwright, chromium: str | None) -> Browser:
    """Without the flag, a screenshot does not wait for large images to be decoded."""
    return await playwright.chromium.launch(executable_path=chromium, args=["--disable-checker-imaging"])


async def visit(browser: Browser, site: Path, screen: dict[str, Any], path: str = "", action: str = "") -> Visit:
    """Every request that is not for a file of `site` is refused. `action` is a script to run once the page is open."""
    seen = Visit()

    async def answer(route: Route) -> None:
        name = _path(route.request.url)
        file = (site / name).resolve()
        if seen.loaded and route.request.is_navigation_request() and route.request.frame == page.main_frame:
            await route.fulfill(status=204)  # A page that reloads or leaves by itself stays as it is.
        elif not route.request.url.startswith(f"{ORIGIN}/"):
            await route.abort()
        elif file.is_relative_to(site.resolve()) and file.is_file():
            seen.loaded.add(name)
            if route.request.resource_type == "image":
                seen.pictures[name] = file.stat().st_size
            await route.fulfill(path=file)
        else:
            seen.missing.add(name)
            await route.fulfill(status=404)

    async def settle() -> None:
        """Until nothing more is loaded and no text changes, as that of a counter does."""
        state = None
        for _ in range(_MOST_PAUSES):
            earlier, state = state, (len(seen.loaded), await page.evaluate("document.body.innerText"))
            if state == earlier:
                return
            await page.wait_for_timeout(700)

    async with await browser.new_context(**screen, service_workers="block") as context:
        context.set_default_timeout(180_000)
        await context.route("**/*", answer)
        await context.route_web_socket("**/*", lambda socket: socket.close())
        await context.add_init_script(_STEADY)
        page = await context.new_page()
        await page.goto(f"{ORIGIN}/{path}")
        await settle()
        seen.main_picture_is_lazy = await page.evaluate(_MAIN_PICTURE_IS_LAZY)
        if action:
            await page.evaluate(action)
        await page.evaluate(_SCROLL)
        await settle()
        await page.evaluate(_FINISH_ANIMATIONS)
        for name, width, height, urls in await page.evaluate(_ELEMENTS):
            shown = [_path(url) for url in urls if url.startswith(ORIGIN) and _path(url) in seen.pictures]
            seen.elements.append(Element(name, width, height, shown))
        seen.screenshot = await page.screenshot(full_page=True, scale="css", animations="disabled")
    return seen


def _path(url: str) -> str:
    path = unquote(urlsplit(url).path)
    return (f"{path}index.html" if path.endswith("/") else path).lstrip("/")


def resized(before: Visit, after: Visit) -> list[str]:
    """The elements whose width or height changed by more than rounding can change it."""
    if len(before.elements) != len(after.elements):
        return [f"{len(before.elements)} elements became {len(after.elements)}"]
    return [
        f"{old.name}: {old.width}x{old.height} became {new.width}x{new.height}"
        for old, new in zip(before.elements, after.elements, strict=True)
        if abs(old.width - new.width) > 1 or abs(old.height - new.height) > 1
    ]


def changed_share(before: Visit, after: Visit) -> float:
    """The share of the screenshots' blocks of 8x8 pixels whose mean colour differs visibly."""
    old, new = (Image.open(io.BytesIO(each.screenshot)).convert("RGB") for each in (before, after))
    blocks = [np.asarray(each.reduce(_BLOCK), dtype=int) for each in (old, new.crop((0, 0, *old.size)))]
    return float((np.abs(blocks[0] - blocks[1]).max(axis=2) > _VISIBLE_DIFFERENCE).mean())


def replaced(before: Visit, after: Visit) -> set[tuple[str, str]]:
    """Each picture that an element showed, with the other file that it shows now."""
    pairs: set[tuple[str, str]] = set()
    with suppress(ValueError):  # With other elements, there is no telling.
        for old, new in list(zip(before.elements, after.elements, strict=True)):
            pairs.update(zip(old.pictures, new.pictures, strict=False))
    return {(old, new) for old, new in pairs if old != new or before.pictures[old] != after.pictures[new]}
