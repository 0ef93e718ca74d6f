"""Real photos, and a project that has them in its inbox."""

import itertools
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from benchmarks.callers import Json
from benchmarks.rig import Rig
from provider_mcp.media.decode import Picture

ROOT = Path(__file__).parents[1]
PARTS = Path(os.environ.get("NEURAL_LABS_PARTS", ROOT / ".parts"))
STOCK = ROOT.parent / "shared/photos"
_WALLPAPERS = Path("/usr/share/backgrounds/mate/nature")


def landscapes(count: int) -> list[Path]:
    """Stock photos if they are here, else Debian's wallpapers. They repeat if there are too few."""
    return list(itertools.islice(itertools.cycle(_spread(STOCK if STOCK.exists() else _WALLPAPERS, count)), count))


def untuned(most: int) -> list[Path]:
    """Never the stock photos, on which the encoders' settings were chosen. BENCH_PHOTOS may name a folder of JPEGs."""
    return _spread(Path(os.environ.get("BENCH_PHOTOS", _WALLPAPERS)), most)


def _spread(folder: Path, most: int) -> list[Path]:
    """Evenly through the landscapes that are at least 1920 wide."""
    found = []
    for path in sorted(folder.glob("*.jp*g")):
        with path.open("rb") as file:
            width, height = Picture(file).size
        if 1920 <= width > height:
            found.append(path)
    if not found:
        raise SystemExit(f"This part needs landscapes of 1920 px or more in {folder}. .ci/parts installs some.")
    return found[:: max(1, len(found) // most)][:most]


def project_with(rig: Rig, photos: Sequence[Path], **arguments: str) -> tuple[str, list[Json]]:
    """Its slug, and an item for each photo."""
    slug = rig.project()
    for n, photo in enumerate(photos):
        shutil.copyfile(photo, rig.projects / slug / f"{n}.jpg")
    return slug, [{"source": f"{n}.jpg", "name": f"media-{n}", **arguments} for n in range(len(photos))]
