"""Makes the home pages of real sites light, beside Jampack, and checks in Chromium that they look as they did.

SITES holds a checkout of each repository below, in a folder named OWNER+REPOSITORY.
"""

import argparse
import asyncio
import io
import pickle
import resource
import shutil
import subprocess
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from pathlib import Path
from statistics import geometric_mean, mean
from typing import NamedTuple
from urllib.parse import unquote

from PIL import Image, ImageOps
from playwright.async_api import Browser, async_playwright
from ssimulacra2 import compute_ssimulacra2

from benchmarks.photos import PARTS
from benchmarks.table import Target, print_table
from benchmarks.takeover_browser import DESKTOP, PHONE, Visit, changed_share, launch, replaced, resized, visit
from provider_mcp.demo.launch import COMMAND, scratch_environment
from provider_mcp.media.decode import flattened

SITES = {
    "tuned": (
        "doker42+junkremovalvegas",
        "Divyas2002+sreeguptabhavan",
        "enigmabeautysalon+enigmabeautysalon.github.io/_site",
        "NichiNichi-Cafe+NichiNichi-Cafe.github.io",
        "motherslovecafe+motherslovecafe.github.io",
        "the-profitable-stoic+demo-horizon-plumbing/dist",
        "ShanynUCT+hartscapes/dist",
        "OlalaTheExpert+makinibakery.github.io",
        "pfbeautysalon+pfbeautysalon.github.io",
        "learning-zone+website-templates/aroma-beauty-and-spa-responsive-bootstrap-template",
    ),
    # Nobody looked at these while the code was written.
    "held out": (
        "anjaliindianrestaurant+anjaliindianrestaurant.github.io",
        "chefranabakery+chefranabakery.github.io",
        "priyabeautysalon+priyabeautysalon.github.io",
        "WillsWayLandscaping+WillsWayLandscaping.github.io",
        "AzucaCafe+AzucaCafe.github.io",
    ),
}
HEAD = "Site", "Before", "Left", "Jampack", "Resized", "Jampack", "Missing", "Screenshot", "Score", "CPU", "Jampack"
_PICTURES = ".jpg", ".jpeg", ".png", ".webp", ".avif", ".gif"
_SCORED_PICTURES, _SCORED_SIDE = 6, 512  # The metric takes seconds for each million pixels.


class Outcome(NamedTuple):
    """What one tool made of one site."""

    share: float  # Of the picture bytes that a phone loaded before.
    resized: list[str]
    missing: set[str]
    changed_share: float
    made_main_picture_lazy: bool
    scores: list[float]
    cpu: float


class Trial(NamedTuple):
    site: str
    bytes_before: int
    ours: Outcome
    jampack: Outcome
    second_run_cpu: float

    def row(self) -> Sequence[str]:
        ours, peer = self.ours, self.jampack
        return (
            self.site.partition("+")[2],
            f"{self.bytes_before / 1e6:.2f} MB",
            *(f"{each.share:.2f}" for each in (ours, peer)),
            *(str(len(each.resized)) for each in (ours, peer)),
            str(len(ours.missing)),
            f"{ours.changed_share:.2%}",
            f"{mean(ours.scores):.0f}" if ours.scores else "",
            *(f"{each.cpu:.0f} s" for each in (ours, peer)),
        )


def cpu_of(command: Sequence[str | Path], folder: Path) -> float:
    """Runs it with no network. An exit status of 1 is an audit's way to report the site's own faults."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    isolated = ["unshare", "--map-root-user", "--net", *command]
    done = subprocess.run(isolated, cwd=folder, env=scratch_environment(folder, {}), capture_output=True, text=True)
    if done.returncode > 1 or "Error:" in done.stderr:
        raise SystemExit(f"{command} failed: {done.stderr}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def adopt(project: Path) -> float:
    return cpu_of([*COMMAND, "--project", project, "update", "--adopt"], project.parent)


def _copy_home_page(source: Path, visits: Sequence[Visit], copy: Path) -> None:
    """Both tools get the home page, all that it loads, and the pictures that its HTML and CSS name."""
    loaded = {source / name for each in visits for name in each.loaded}
    text = "".join(unquote(file.read_text(errors="replace")) for file in loaded if file.suffix in (".html", ".css"))
    named = {file for file in source.rglob("*") if file.suffix.lower() in _PICTURES and file.name in text}
    shutil.rmtree(copy, ignore_errors=True)
    for file in loaded | named:
        (copy / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy / file.relative_to(source))


def _score(old: Path, new: Path) -> float:
    """SSIMULACRA2 of the middle of the new file, against a Lanczos reduction of the old one."""
    with Image.open(old) as original, Image.open(new) as made:
        reference = ImageOps.exif_transpose(original).convert("RGBA").resize(made.size, Image.Resampling.LANCZOS)
        left, top = (max(0, side - _SCORED_SIDE) // 2 for side in made.size)
        files = io.BytesIO(), io.BytesIO()
        for image, file in zip((reference, made.convert("RGBA")), files, strict=True):
            flattened(image.crop((left, top, made.width - left, made.height - top))).save(file, "BMP")
    return float(compute_ssimulacra2(*files))


async def _visits(browser: Browser, site: Path) -> list[Visit]:
    return [await visit(browser, site, screen) for screen in (PHONE, DESKTOP)]


async def _judge(browser: Browser, source: Path, before: Sequence[Visit], site: Path, cpu: float) -> Outcome:
    pairs = list(zip(before, await _visits(browser, site), strict=True))
    phone_before, phone_after = pairs[0]
    pictures = sorted(pair for pair in replaced(phone_before, phone_after) if pair[0].lower().endswith(_PICTURES))
    pictures.sort(key=lambda pair: -phone_before.pictures[pair[0]])
    return Outcome(
        share=phone_after.picture_bytes / phone_before.picture_bytes,
        resized=[element for old, new in pairs for element in resized(old, new)],
        missing={name for old, new in pairs for name in new.missing - old.missing},
        changed_share=max(changed_share(old, new) for old, new in pairs),
        made_main_picture_lazy=any(new.main_picture_is_lazy > old.main_picture_is_lazy for old, new in pairs),
        scores=[_score(source / old, site / new) for old, new in pictures[:_SCORED_PICTURES]],
        cpu=cpu,
    )


async def _kept[T](file: Path, work: Callable[[], Awaitable[T]]) -> T:
    """The result of `work`, unless an earlier run left it in `file`."""
    if not file.exists():
        file.write_bytes(pickle.dumps(await work()))
    result: T = pickle.loads(file.read_bytes())
    return result


async def _try(browser: Browser, sites: Path, name: str, scratch: Path) -> Trial:
    source, folder = sites / name, scratch / name.replace("/", "+")
    folder.mkdir(parents=True, exist_ok=True)
    before = await _kept(folder / "before.pickle", lambda: _visits(browser, source))
    if not before[0].picture_bytes:
        raise SystemExit(f"The home page of {name} loads no picture. docs/takeover.md names the commits to check out.")

    async def with_jampack() -> Outcome:
        _copy_home_page(source, before, site := folder / "jampack")
        return await _judge(browser, source, before, site, cpu_of([PARTS / "bin/jampack", "--nocache", site], folder))

    async def with_ours() -> tuple[Outcome, float]:
        shutil.rmtree(project := folder / "ours", ignore_errors=True)
        _copy_home_page(source, before, project / "site")
        return await _judge(browser, source, before, project / "site", adopt(project)), adopt(project)

    peer = await _kept(folder / "jampack.pickle", with_jampack)
    ours, second_run_cpu = await _kept(folder / "ours.pickle", with_ours)
    return Trial(name, before[0].picture_bytes, ours, peer, second_run_cpu)


async def _summary(trials: Sequence[Trial]) -> AsyncIterator[Sequence[str]]:
    ours, peer = [trial.ours for trial in trials], [trial.jampack for trial in trials]
    share, peer_share = (geometric_mean(each.share for each in tool) for tool in (ours, peer))
    score, peer_score = (mean([score for each in tool for score in each.scores] or [0]) for tool in (ours, peer))
    cpu, peer_cpu = (sum(each.cpu for each in tool) for tool in (ours, peer))
    for target in (
        Target("Picture bytes that a phone still loads", share, "×", most=0.21, detail=f"Jampack: {peer_share:.2f}×"),
        Target("Beside what Jampack leaves", share / peer_share, "×", most=0.5),
        Target("Mean SSIMULACRA2", score, least=70, detail=f"Jampack: {peer_score:.1f}"),
        Target("Elements that changed size", sum(len(each.resized) for each in ours), most=0),
        Target("Newly missing files", sum(len(each.missing) for each in ours), most=0),
        Target("Most of a screenshot that changed", 100 * max(each.changed_share for each in ours), "%", most=1),
        Target("Main pictures made lazy", sum(each.made_main_picture_lazy for each in ours), most=0),
        Target("CPU time", cpu, " s", detail=f"Jampack: {peer_cpu:.0f} s"),
        Target("CPU time of a second run", sum(trial.second_run_cpu for trial in trials) / cpu, "×"),
    ):
        yield target.row()


async def run(sites: Path, scratch: Path, only: str) -> None:
    async def rows(names: Sequence[str], trials: list[Trial]) -> AsyncIterator[Sequence[str]]:
        for name in names:
            trials.append(await _try(browser, sites, name, scratch))
            yield trials[-1].row()

    async with async_playwright() as playwright:
        browser = await launch(playwright, shutil.which("chromium"))
        everything: list[Trial] = []
        for group, names in SITES.items():
            if chosen := [name for name in names if only in f"{group} {name}"]:
                print(f"## {group}\n")
                await print_table(HEAD, rows(chosen, everything))
                await print_table(Target.HEAD, _summary(everything[-len(chosen) :]))
        print("## all\n")
        await print_table(Target.HEAD, _summary(everything))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.takeover", description=__doc__)
    parser.add_argument("sites", type=Path, metavar="SITES")
    parser.add_argument("--only", default="", help="only the sites whose group or name holds this text")
    parser.add_argument("--keep", type=Path, help="a folder for the copies and results; a later run goes on from them")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(run(arguments.sites.resolve(), (arguments.keep or Path(temporary)).resolve(), arguments.only))
