"""How the CPU time of adoption grows with a site's pages and with its pictures."""

import random
from collections.abc import AsyncIterator
from pathlib import Path

from PIL import Image

from benchmarks.rig import Rig
from benchmarks.table import Target
from benchmarks.takeover import adopt

_IMAGES_A_PAGE = 20
_CARD = '<div class="card"><img src="img/{}.png" alt="Bread"><p>Baked each morning, from our own flour.</p></div>'


def _site(rig: Rig, pages: int, pictures: int) -> Path:
    project = rig.projects / rig.project()
    (folder := project / "site/img").mkdir()
    for number in range(pictures):
        blotches = Image.frombytes("RGB", (12, 8), random.Random(number).randbytes(12 * 8 * 3))
        blotches.resize((240, 160), Image.Resampling.BICUBIC).save(folder / f"{number}.png")
    cards = "".join(_CARD.format(number % pictures) for number in range(max(pictures, _IMAGES_A_PAGE)))
    for number in range(pages):
        (project / f"site/{number or 'index'}.html").write_text(f"<!doctype html><title>{number}</title>{cards}")
    return project


async def measure(rig: Rig) -> AsyncIterator[Target]:
    start = adopt(_site(rig, pages=1, pictures=1))
    for what, counts in ("pages", ((100, 1), (1000, 1))), ("pictures", ((1, 30), (1, 300))):
        small, large = (adopt(_site(rig, *count)) - start for count in counts)
        detail = f"{small:.1f} and {large:.1f} CPU s, beyond the {start:.1f} s of one page with one picture"
        yield Target(f"Adoption of ten times the {what}", large / small, "×", most=12, detail=detail)
