"""Real photos in four widths: `site_add_media` beside sharp, each free to use every core.

Our time includes starting the workers and recording the files, but not the server's start. sharp's includes node's.
"""

import json
import math
import subprocess
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from benchmarks.photos import PARTS, landscapes, project_with
from benchmarks.quality import Point, bytes_ratio, judge
from benchmarks.rig import Rig
from benchmarks.table import Target
from provider_mcp.media.plan import WIDTHS

NODE, SHARP = PARTS / "bin/node", PARTS / "npm/node_modules/sharp"
JUDGED, SCORED_WIDTH = 6, 1280  # Scoring takes longer than encoding, so it is done at one width.
ROUNDS = 3
AVIF_QUALITIES, EFFORTS = (50, 60), range(3, 10)  # Below effort 3, sharp's files are a tenth larger or more.
File = tuple[int, str, dict[str, object]]


class Effort(NamedTuple):
    level: int
    seconds: float
    bytes: float  # To ours, at equal score.


class Run(NamedTuple):
    seconds: float
    folder: Path

    def points(self, photos: Sequence[Path], kind: str) -> list[Point]:
        return judge(photos, [self.folder / f"media-{n}-{SCORED_WIDTH}.{kind}" for n in range(len(photos))])

    @property
    def bytes(self) -> int:
        return sum(path.stat().st_size for path in self.folder.iterdir())


async def _ours(rig: Rig, photos: Sequence[Path], **arguments: str) -> Run:
    slug, items = project_with(rig, photos, **arguments)
    with rig.http() as server:  # A new one, so that starting its workers counts as starting node does.
        started, statuses = time.perf_counter(), {"working"}
        while "working" in statuses:
            result = await server.call("site_add_media", project_slug=slug, items=items)
            statuses = {item["status"] for item in result["items"]}
        assert statuses == {"added"}, result
        return Run(time.perf_counter() - started, rig.projects / slug / "site/assets")


def _sharp(rig: Rig, photos: Sequence[Path], files: Sequence[File]) -> Run:
    out, started = Path(tempfile.mkdtemp(dir=rig.folder)), time.perf_counter()
    subprocess.run([NODE, Path(__file__).with_name("sharp.cjs"), SHARP, out, json.dumps(files), *photos], check=True)
    return Run(time.perf_counter() - started, out)


def _curve(
    rig: Rig, photos: Sequence[Path], kind: str, qualities: Sequence[int], **options: object
) -> list[list[Point]]:
    settings = [options | {"quality": quality} for quality in qualities]
    return [_sharp(rig, photos, [(SCORED_WIDTH, kind, each)]).points(photos, kind) for each in settings]


def _score(points: Sequence[Point]) -> float:
    return fmean(point.score for point in points)


def _efforts(rig: Rig, photos: Sequence[Path], ours: Sequence[Point]) -> list[Effort]:
    """sharp writing the same files at our score, with more and more effort until they are as small as ours."""
    tried, (least, most) = [], AVIF_QUALITIES
    for effort in EFFORTS:
        options: dict[str, object] = {
            "effort": effort,
            "chromaSubsampling": "4:2:0",
        }  # As small as its default 4:4:4, and quicker.
        curve = _curve(rig, photos, "avif", AVIF_QUALITIES, **options)
        low, high = map(_score, curve)
        options["quality"] = round(least + (most - least) * (_score(ours) - low) / (high - low))
        files: list[File] = [(width, "avif", options) for width in WIDTHS["content"]]
        seconds = _sharp(rig, photos, [*files, (1280, "webp", {})]).seconds
        tried.append(Effort(effort, seconds, 1 / bytes_ratio(ours, *curve)))
        if tried[-1].bytes <= 1:
            break
    return tried


def _speed_at_equal_bytes(seconds: float, tried: Sequence[Effort]) -> Target:
    """No effort gives exactly our bytes, so sharp's time is read between the two on either side, in logarithms."""
    around = tried[-2:]
    theirs = math.exp(
        np.interp(0, [-math.log(each.bytes) for each in around], np.log([each.seconds for each in around]))
    )
    steps = "; ".join(f"effort {each.level}, {each.seconds:.1f} s for {each.bytes:.3f}× our bytes" for each in around)
    detail = f"Ours {seconds:.1f} s; sharp's {theirs:.1f} s, from {steps}"
    return Target("AVIF, speed to sharp's at equal bytes and score", theirs / seconds, "×", least=2, detail=detail)


async def measure(rig: Rig) -> AsyncIterator[Target]:
    if not SHARP.exists():
        raise SystemExit("The encoding part needs sharp: run .ci/parts")
    rig, photos = rig.apart(), landscapes(JUDGED)
    webp = _curve(rig, photos, "webp", (70, 80))  # 80 is sharp's default.
    ours = await _ours(rig, photos)
    points = ours.points(photos, "avif")
    detail = f"sharp's default WebP scores {_score(webp[1]):.1f}"
    yield Target("AVIF, mean SSIMULACRA2", _score(points), least=70, detail=detail)
    detail = f"{JUDGED} photos, {SCORED_WIDTH} px"
    yield Target("AVIF, bytes to sharp's WebP at equal score", bytes_ratio(points, *webp), "×", 0.75, detail=detail)

    yield _speed_at_equal_bytes(ours.seconds, _efforts(rig, photos, points))
    async for target in _webp(rig, photos, webp):
        yield target
    heroes = await _ours(rig, landscapes(12), role="hero")
    yield Target("12 heroes in one call", heroes.seconds, " s", 50, detail=f"{heroes.bytes:,} bytes")


async def _webp(rig: Rig, judged: Sequence[Path], curve: list[list[Point]]) -> AsyncIterator[Target]:
    photos = [*judged, *landscapes(12)[1::2]]
    files: list[File] = [(width, "webp", {}) for width in WIDTHS["content"]]
    runs = [(await _ours(rig, photos, format="webp"), _sharp(rig, photos, files)) for _ in range(ROUNDS)]
    ours, theirs = (median(run.seconds for run in side) for side in zip(*runs, strict=True))
    yield Target(
        "WebP, speed to sharp's", theirs / ours, "×", least=1, detail=f"12 photos: {ours:.2f} s; {theirs:.2f} s"
    )
    points = runs[0][0].points(judged, "webp")
    detail = f"score {_score(points):.1f}; all files, as written: {runs[0][0].bytes / runs[0][1].bytes:.3f}×"
    yield Target("WebP, bytes to sharp's at equal score", bytes_ratio(points, *curve), "×", 1, detail=detail)
