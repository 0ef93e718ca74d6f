"""Real clips: the bytes of the source that Chromium picks, and the CPU time beside that of release 0.2.0.

NEURAL_LABS_CLIPS names a folder of MP4 and MOV files. The first seconds of each are cut, so that each is encoded.
"""

import gc
import json
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import NamedTuple

import av
import av.filter
from playwright.async_api import async_playwright

from benchmarks.photos import ROOT
from benchmarks.quality import Point, bytes_ratio
from benchmarks.rig import Rig
from benchmarks.table import Target
from provider_mcp.media.cut import Rendered
from provider_mcp.media.plan import Size
from provider_mcp.media.video_filters import View, shown
from provider_mcp.media.video_output import X264, Encoding
from provider_mcp.media.video_source import Recording
from provider_mcp.site.markup import clip, element

RELEASE = "2c3869b"  # 0.2.0, which made only the H.264.
SECONDS = 5
SCORED_FRAMES = 7  # One in so many. It is odd, since the quality of frames repeats in powers of two.
# Runs in the folder of either release. Starting and importing, which the two share, are not counted.
_CUT = """
import pickle, sys, time
from provider_mcp.media import video
from provider_mcp.media.cut import Cut
source, seconds, *paths = sys.argv[1:]
outputs, started = [open(path, "w+b") for path in paths], time.process_time()
rendered = video.cut(open(source, "rb"), outputs, Cut(duration_seconds=float(seconds) or None), "", b"")
sys.stdout.buffer.write(pickle.dumps((rendered, time.process_time() - started)))
"""


class Made(NamedTuple):
    rendered: Rendered
    cpu: float
    folder: Path


def _made(rig: Rig, release: Path, source: Path, seconds: float) -> Made:
    folder = Path(tempfile.mkdtemp(dir=rig.folder))
    paths = [folder / f"clip{ending}" for ending in (".mp4", "-poster.webp", "-av1.mp4")]
    command = [sys.executable, "-c", _CUT, str(source), str(seconds), *map(str, paths)]
    output = subprocess.check_output(command, cwd=release, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
    return Made(*pickle.loads(output), folder)  # type: ignore[call-arg]


async def _picked(clips: Sequence[Made]) -> list[Path]:
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, picked = await browser.new_page(), []
        for made in clips:
            (made.folder / "index.html").write_text(element.write([clip.video("clip", made.rendered, "hero", "")]))
            await page.goto((made.folder / "index.html").as_uri())
            await page.wait_for_function("document.querySelector('video').currentTime > 0")
            source = await page.eval_on_selector("video", "video => video.currentSrc")
            picked.append(made.folder / source.rpartition("/")[2])
        await browser.close()
    return picked


def _point(path: Path, reference: Sequence[av.VideoFrame]) -> Point:
    log = path.with_suffix(".json")
    _write_vmaf(path, reference, log)
    gc.collect()  # The filter writes its log when it is freed.
    return Point(path.stat().st_size, json.loads(log.read_text())["pooled_metrics"]["vmaf"]["mean"])


def _write_vmaf(path: Path, reference: Sequence[av.VideoFrame], log: Path) -> None:
    graph, tick, first = av.filter.Graph(), Fraction(1), reference[0]
    vmaf = graph.add("libvmaf", f"log_fmt=json:log_path={log}:n_subsample={SCORED_FRAMES}")
    for side in 0, 1:
        graph.add_buffer(None, first.width, first.height, first.format, time_base=tick).link_to(vmaf, 0, side)
    graph.link_nodes(vmaf, graph.add("buffersink")).configure()
    with av.open(str(path)) as video:
        for number, pair in enumerate(zip(video.decode(video=0), reference, strict=True)):
            for side, frame in enumerate(pair):
                frame.pts, frame.time_base, frame.colorspace, frame.color_range = number, tick, 2, 0
                graph.vpush(frame, at=side)
    for side in 0, 1:
        graph.vpush(None, at=side)
    for _ in reference:
        graph.vpull()


def _points(source: Path, seconds: float, made: Made, picked: Path) -> tuple[Point, Point, Point]:
    """Of the picked file, of our H.264, and of one with another CRF, which gives the slope."""
    size = Size(made.rendered.files[0].width, made.rendered.files[0].height)
    with source.open("rb") as file:
        footage = Recording.survey(file)
        frames = footage.frames(footage.begins, footage.begins + Fraction(str(seconds)))
        reference = list(shown(frames, View(footage.turn, size), footage.colour, "yuv420p"))
    other = Encoding("libx264", X264 | {"crf": "26"}, footage, size)
    for frame in [*reference, None]:
        other.add(frame)
    (made.folder / "other.mp4").write_bytes(other.finished("", None))
    ours, h264, lighter = (_point(made.folder / name, reference) for name in (picked.name, "clip.mp4", "other.mp4"))
    return ours, h264, lighter


def _recordings() -> Iterator[tuple[Path, float, bool]]:
    """Each clip, the seconds to cut from it, and whether the whole of it would be copied."""
    for path in sorted(Path(os.environ["NEURAL_LABS_CLIPS"]).resolve().iterdir()):
        with path.open("rb") as file:
            footage = Recording.survey(file)
        seconds = min(SECONDS, round(float(footage.ends - footage.begins) - 0.1, 1))
        yield path, seconds, footage.can_be_copied and footage.size.width <= 1280


def _each(figures: Sequence[float]) -> str:
    return ", ".join(f"{figure:.2f}" for figure in figures)


async def measure(rig: Rig) -> AsyncIterator[Target]:
    if "NEURAL_LABS_CLIPS" not in os.environ:
        return
    old = Path(tempfile.mkdtemp(dir=rig.folder))
    archive = subprocess.check_output(["git", "archive", RELEASE, "provider_mcp"], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=old, check=True)
    recordings = list(_recordings())
    now = [_made(rig, ROOT, path, seconds) for path, seconds, _ in recordings]
    before = [_made(rig, old, path, seconds) for path, seconds, _ in recordings]
    judged = zip(recordings, now, await _picked(now), strict=True)
    points = [_points(path, seconds, made, picked) for (path, seconds, _), made, picked in judged]

    ratios = [bytes_ratio([ours], [lighter], [h264]) for ours, h264, lighter in points]
    detail = f"Geometric mean of {_each(ratios)}"
    yield Target("Clips, Chromium's bytes to H.264's at equal VMAF", geometric_mean(ratios), "×", 0.5, detail=detail)
    ratios = [ours.bytes / h264.bytes for ours, h264, _ in points]
    detail = f"{_each(ratios)}. VMAF minus the H.264's: {_each([ours.score - h264.score for ours, h264, _ in points])}"
    detail += f"; its mean is {fmean(ours.score for ours, _, _ in points):.1f}"
    yield Target("Clips, the same as written", geometric_mean(ratios), "×", detail=detail)
    ratios = [ours.cpu / theirs.cpu for ours, theirs in zip(now, before, strict=True)]
    detail = f"Geometric mean of {_each(ratios)}"
    yield Target("Clips that are encoded, CPU time to 0.2.0's", geometric_mean(ratios), "×", 2.5, detail=detail)

    for path in [path for path, _, is_copied in recordings if is_copied][:1]:
        ours, theirs = _made(rig, ROOT, path, 0), _made(rig, old, path, 0)
        share = (await _picked([ours]))[0].stat().st_size / (ours.folder / "clip.mp4").stat().st_size
        detail = f"{ours.cpu:.1f} s and {theirs.cpu:.2f} s, since 0.2.0 encoded nothing. Chromium loads {share:.2f}×"
        yield Target("A whole clip that is copied, CPU time to 0.2.0's", ours.cpu / theirs.cpu, "×", 2.5, detail=detail)
