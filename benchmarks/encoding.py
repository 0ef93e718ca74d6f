"""Photos that the settings were not chosen on, in four widths: `site_add_media` beside sharp.

Our CPU time includes starting the workers and recording the files, but not the server's start. sharp's includes node's.
"""

import json
import resource
import subprocess
import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

from benchmarks.photos import PARTS, project_with, untuned
from benchmarks.quality import Point, bytes_ratio, judge
from benchmarks.rig import Rig
from benchmarks.table import Target
from provider_mcp.media.plan import WIDTHS

NODE, SHARP = PARTS / "bin/node", PARTS / "npm/node_modules/sharp"
JUDGED, SCORED_WIDTH = 6, 1280  # Scoring takes longer than encoding, so it is done at one width.
ROUNDS = 3
AVIF_QUALITIES, EFFORTS = (50, 60), range(3, 5)  # 4 is its default. Below 3, sharp's files are a tenth larger or more.
File = tuple[int, str, dict[str, object]]


class Run(NamedTuple):
    cpu: float  # In seconds.
    folder: Path

    def points(self, photos: Sequence[Path], kind: str) -> list[Point]:
        return judge(photos, [self.folder / f"media-{n}-{SCORED_WIDTH}.{kind}" for n in range(len(photos))])

    @property
    def bytes(self) -> int:
        return sum(path.stat().st_size for path in self.folder.iterdir())


async def _ours(rig: Rig, photos: Sequence[Path], **arguments: str) -> Run:
    slug, items = project_with(rig, photos, **arguments)
    with rig.http() as server:  # A new one, so that starting its workers counts as starting node does.
        before, statuses = server.cpu(), {"working"}
        while "working" in statuses:
            result = await server.call("site_add_media", project_slug=slug, items=items)
            statuses = {item["status"] for item in result["items"]}
        assert statuses == {"added"}, result
        return Run(server.cpu() - before, rig.projects / slug / "site/assets")


def _sharp(rig: Rig, photos: Sequence[Path], files: Sequence[File]) -> Run:
    out, before = Path(tempfile.mkdtemp(dir=rig.folder)), _cpu_of_children()
    subprocess.run([NODE, Path(__file__).with_name("sharp.cjs"), SHARP, out, json.dumps(files), *photos], check=True)
    return Run(_cpu_of_children() - before, out)


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _curve(
    rig: Rig, photos: Sequence[Path], kind: str, qualities: Sequence[int], **options: object
) -> list[list[Point]]:
    settings = [options | {"quality": quality} for quality in qualities]
    return [_sharp(rig, photos, [(SCORED_WIDTH, kind, each)]).points(photos, kind) for each in settings]


def _score(points: Sequence[Point]) -> float:
    return fmean(point.score for point in points)


def _efforts(rig: Rig, photos: Sequence[Path], ours: Run, points: Sequence[Point]) -> Iterator[Target]:
    """sharp writing the same files at our score."""
    least, most = AVIF_QUALITIES
    for effort in EFFORTS:
        # 4:2:0 is as small as its default 4:4:4, and quicker.
        options: dict[str, object] = {"effort": effort, "chromaSubsampling": "4:2:0"}
        curve = _curve(rig, photos, "avif", AVIF_QUALITIES, **options)
        low, high = map(_score, curve)
        options["quality"] = round(least + (most - least) * (_score(points) - low) / (high - low))
        files: list[File] = [(width, "avif", options) for width in WIDTHS["content"]]
        theirs, ratio = _sharp(rig, photos, [*files, (1280, "webp", {})]), bytes_ratio(points, *curve)
        yield Target(f"AVIF, bytes to sharp's at effort {effort} and equal score", ratio, "×")
        detail = f"Ours {ours.cpu:.1f} s; sharp's {theirs.cpu:.1f} s"
        yield Target(f"AVIF, CPU to sharp's at effort {effort}", ours.cpu / theirs.cpu, "×", detail=detail)


async def measure(rig: Rig) -> AsyncIterator[Target]:
    if not SHARP.exists():
        raise SystemExit("The encoding part needs sharp: run .ci/parts")
    rig, photos = rig.apart(), untuned(JUDGED)
    webp = _curve(rig, photos, "webp", (70, 80))  # 80 is sharp's default.
    ours = await _ours(rig, photos)
    points = ours.points(photos, "avif")
    detail = f"sharp's default WebP scores {_score(webp[1]):.1f}"
    yield Target("AVIF, mean SSIMULACRA2", _score(points), least=70, detail=detail)
    detail = f"{len(photos)} photos, {SCORED_WIDTH} px"
    yield Target("AVIF, bytes to sharp's WebP at equal score", bytes_ratio(points, *webp), "×", 0.75, detail=detail)
    for target in _efforts(rig, photos, ours, points):
        yield target
    async for target in _webp(rig, photos, webp):
        yield target
    heroes = await _ours(rig, photos, role="hero")
    yield Target("CPU for a hero", heroes.cpu / len(photos), " s", detail=f"{heroes.bytes // len(photos):,} bytes")


async def _webp(rig: Rig, photos: Sequence[Path], curve: list[list[Point]]) -> AsyncIterator[Target]:
    files: list[File] = [(width, "webp", {}) for width in WIDTHS["content"]]
    runs = [(await _ours(rig, photos, format="webp"), _sharp(rig, photos, files)) for _ in range(ROUNDS)]
    ours, theirs = (median(run.cpu for run in side) for side in zip(*runs, strict=True))
    yield Target("WebP, CPU to sharp's", ours / theirs, "×", detail=f"Ours {ours:.2f} s; sharp's {theirs:.2f} s")
    points = runs[0][0].points(photos, "webp")
    detail = f"score {_score(points):.1f}; all files, as written: {runs[0][0].bytes / runs[0][1].bytes:.3f}×"
    yield Target("WebP, bytes to sharp's at equal score", bytes_ratio(points, *curve), "×", 1, detail=detail)
