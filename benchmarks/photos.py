"""Real photos, and a project that has them in its inbox."""

import itertools
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from benchmarks.callers import Json
from benchmarks.rig import Rig

ROOT = Path(__file__).parents[1]
PARTS = Path(os.environ.get("NEURAL_LABS_PARTS", ROOT / ".parts"))
STOCK = ROOT.parent / "shared/photos"
_WALLPAPERS = Path("/usr/share/backgrounds/mate/nature")


def landscapes(count: int) -> list[Path]:
    """Evenly through those that are at least 1920 wide: stock photos if they are here, else Debian's wallpapers."""
    found = []
    for path in sorted((STOCK if STOCK.exists() else _WALLPAPERS).glob("*.jpg")):
        with Image.open(path) as image:
            if 1920 <= image.width > image.height:
                found.append(path)
    if not found:
        raise SystemExit("This part needs photos: run .ci/parts")
    return list(itertools.islice(itertools.cycle(found[:: max(1, len(found) // count)]), count))


def project_with(rig: Rig, photos: Sequence[Path], **arguments: str) -> tuple[str, list[Json]]:
    """Its slug, and an item for each photo."""
    slug = rig.project()
    for n, photo in enumerate(photos):
        shutil.copyfile(photo, rig.projects / slug / f"{n}.jpg")
    return slug, [{"source": f"{n}.jpg", "name": f"media-{n}", **arguments} for n in range(len(photos))]
