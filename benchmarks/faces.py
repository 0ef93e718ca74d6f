"""How often a default crop keeps the largest face whole. The stock photos' faces are model-labelled, by YuNet too."""

import json
from collections.abc import AsyncIterator

from benchmarks.photos import STOCK
from benchmarks.rig import Rig
from benchmarks.table import Target
from provider_mcp.media import framing, plan
from provider_mcp.media.cut import Cut
from provider_mcp.media.decode import Picture
from provider_mcp.media.subject import Subject

ASPECTS = (4, 3), (1200, 630), (1, 1), (3, 4), (9, 16)


def kept() -> dict[str, bool]:
    """For each crop that cuts something off and could hold the face."""
    found = {}
    for name, facts in json.loads((STOCK / "photos.json").read_text()).items():
        if not facts["faces"]:
            continue
        with (STOCK / name).open("rb") as file:
            picture = Picture(file)
            size, subject = picture.size, Subject(picture.decode(), closely=True)
        left, top, right, bottom = max(facts["faces"], key=lambda face: (face[2] - face[0]) * (face[3] - face[1]))
        for aspect in ASPECTS:
            crops = plan.crops(size, Cut(aspect=aspect))
            across, down = framing.frame(size, crops, subject).boxes["main"]
            fits = right - left < across.end - across.start and bottom - top < down.end - down.start
            if fits and crops["main"].window != size:
                whole = across.start <= left and right <= across.end and down.start <= top and bottom <= down.end
                found[f"{name} at {aspect}"] = whole
    return found


async def measure(rig: Rig) -> AsyncIterator[Target]:
    if STOCK.exists():
        crops = kept()
        share, detail = 100 * sum(crops.values()) / len(crops), f"{len(crops)} crops; the labels are YuNet's"
        yield Target("Default crops that keep the main face whole", share, "%", least=95, detail=detail)
