"""Eight real photos to WebP in four widths: `site_add_media` beside sharp and an ImageMagick loop."""

import math
import os
import shutil
import subprocess
import time
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

import numpy as np
from PIL import Image

from benchmarks.quality import ssim
from benchmarks.rig import Rig, items, timed
from benchmarks.table import Target
from provider_mcp.media.plan import WIDTHS

PARTS = Path(os.environ.get("NEURAL_LABS_PARTS", Path(__file__).parents[1] / ".parts"))
NODE, SHARP = PARTS / "bin/node", PARTS / "npm/node_modules/sharp"
NAMES = "Aqua", "Blinds", "Garden", "LadyBird", "RainDrops", "Storm", "TwoWings", "Wood"
PHOTOS = [Path(f"/usr/share/backgrounds/mate/nature/{name}.jpg") for name in NAMES]
SIZES = WIDTHS["content"]
ROUNDS = 5


class Output(NamedTuple):
    bytes: int
    ssim: float


def _sharp(out: Path, quality: int | None = None) -> None:
    script = Path(__file__).with_name("sharp.cjs")
    widths = ",".join(map(str, SIZES))
    subprocess.run([NODE, script, SHARP, out, widths, str(quality or ""), *PHOTOS], check=True)


def _imagemagick(out: Path, quality: int | None = None) -> None:
    for n, photo in enumerate(PHOTOS):
        for width in SIZES:
            target = out / f"media-{n}-{width}.webp"
            subprocess.run(
                ["convert", photo, "-resize", f"{width}x", "-quality", str(quality or 80), target], check=True
            )


def _judge(folder: Path) -> Output:
    """Each rendition is compared with a Lanczos reduction of the whole original."""
    scores = []
    for n, photo in enumerate(PHOTOS):
        with Image.open(photo) as original:
            for width in SIZES:
                with Image.open(folder / f"media-{n}-{width}.webp") as rendition:
                    scores.append(ssim(original.resize(rendition.size, Image.Resampling.LANCZOS), rendition))
    return Output(sum(path.stat().st_size for path in folder.glob("*.webp")), fmean(scores))


def _bytes_at(quality: float, peer: Callable[[Path, int], None], out: Path) -> float:
    """What the peer writes at this SSIM, read off its curve over three quality settings."""
    curve = []
    for setting in 72, 80, 86:
        peer(out, setting)
        curve.append(_judge(out))
    return math.exp(np.interp(quality, [each.ssim for each in curve], [math.log(each.bytes) for each in curve]))


async def measure(rig: Rig) -> AsyncIterator[Target]:
    if not (SHARP.exists() and shutil.which("convert") and PHOTOS[0].exists()):
        raise SystemExit("The encoding part needs sharp, ImageMagick and mate-backgrounds: run .ci/parts")
    rig = rig.apart()
    peers = {"sharp": (_sharp, 1), "the ImageMagick loop": (_imagemagick, 4)}
    ours: list[float] = []
    theirs: dict[str, list[float]] = {name: [] for name in peers}
    for _ in range(ROUNDS):
        with rig.http() as server:  # A new one, so that starting its workers counts as starting node does.
            found = (await server.call("pexels_search_photos", query="garden", orientation="landscape"))["results"]
            for offer, photo in zip(found, PHOTOS, strict=False):
                media_id = offer["pageUrl"].rstrip("/").rpartition("-")[2]
                rig.simulator.fail(f"/photos/{media_id}/", "reply", file=str(photo))
            slug, selections = rig.project(), [offer["downloadToken"] for offer in found[: len(PHOTOS)]]
            ours.append(await timed(server.call("site_add_media", project_slug=slug, items=items(selections))))
        for name, (peer, _) in peers.items():
            started = time.perf_counter()
            peer(rig.folder)
            theirs[name].append(time.perf_counter() - started)
    made = _judge(rig.projects / slug / "site/assets")
    for name, (peer, least) in peers.items():
        detail = f"{median(ours):.2f} s; {median(theirs[name]):.2f} s"
        speed = median(theirs[name]) / median(ours)
        yield Target(f"8 photos to WebP in 4 widths, speed to {name}", speed, "×", least=least, detail=detail)
        detail = f"{made.bytes:,} bytes at SSIM {made.ssim:.4f}"
        ratio = made.bytes / _bytes_at(made.ssim, peer, rig.folder)
        yield Target(f"Their bytes, to {name} at equal SSIM", ratio, "×", 1.03, detail=detail)
