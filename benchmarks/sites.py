"""Projects of any size, with nothing for the audit to block."""

import io
import random
from functools import cache
from pathlib import Path

from PIL import Image

from provider_mcp.media.look import look_of
from provider_mcp.site import attribution
from provider_mcp.store import content
from provider_mcp.store.installer import new_record
from provider_mcp.store.records import Named, Origin

PER_PAGE = 20
PER_FOLDER = 50


@cache
def _noise(width: int) -> bytes:
    output, height = io.BytesIO(), width * 2 // 3
    Image.frombytes("RGB", (width, height), random.Random(0).randbytes(width * height * 3)).save(output, "WEBP")
    return output.getvalue()


def _blotches(seed: int) -> Image.Image:
    """A picture with a look of its own."""
    small = Image.frombytes("RGB", (18, 12), random.Random(seed).randbytes(18 * 12 * 3))
    return small.resize((600, 400), Image.Resampling.BICUBIC)


def _record(project: Path, name: str, media_id: int, with_look: bool = False) -> str:
    """Makes stock of a file in site/assets, and gives the HTML that shows and credits it."""
    origin = Origin(
        provider="pexels",
        kind="photo",
        media_id=media_id,
        page_url=f"https://www.pexels.com/photo/{media_id}/",
        source_url=f"https://images.pexels.com/photos/{media_id}/simulated.jpeg",
        creator=Named(name=f"Simulated Studio {media_id}", url=f"https://www.pexels.com/@simulated-{media_id}"),
        attribution_text=f"Photo by Simulated Studio {media_id} on Pexels",
    )
    with (project / "site/assets" / name).open("rb") as file:
        look = look_of(file) if with_look else None
        record = new_record(origin, ("site", "assets", name), content.digests(file), look=look)
    path = project.joinpath(*record.parts)
    path.parent.mkdir(parents=True)
    path.write_text(record.model_dump_json(exclude_none=True))
    image = f'<img src="assets/{name}" alt="Noise" loading="lazy">'
    return f"<figure>{image}{attribution.credit_html(origin)}</figure>\n"


def make_site(project: Path, files: int, first_id: int = 1, width: int = 300) -> None:
    """Recorded pictures, twenty to a page, all credited."""
    (assets := project / "site/assets").mkdir(parents=True, exist_ok=True)
    for n in range(files):
        (assets / f"{n}.webp").write_bytes(_noise(width) + (first_id + n).to_bytes(8))
        with (project / f"site/page-{n // PER_PAGE}.html").open("a") as page:
            page.write(_record(project, f"{n}.webp", first_id + n))


def make_gallery(project: Path, stock: int, unknown: int) -> None:
    """Stock with its looks, and pictures that have no record and must each be compared with it."""
    (assets := project / "site/assets").mkdir(parents=True)
    for n in range(stock + unknown):
        _blotches(n).save(assets / f"{n}.jpg")
    (project / "site/index.html").write_text("".join(_record(project, f"{n}.jpg", n, True) for n in range(stock)))


def make_pages(project: Path, pages: int) -> None:
    """Pages as a generator writes them: a menu of 40 links, 20 links of their own, 8 pictures and a credit."""
    make_site(project, 8)
    site = project / "site"
    (site / "style.css").write_text("header { background: url(assets/0.webp) }")
    paths = [f"{n // PER_FOLDER}/{n}.html" for n in range(pages)]
    menu = "".join(f'<li class="item"><a href="/{path}">Menu</a></li>' for path in paths[:40])
    pictures = (site / "page-0.html").read_text().replace('"assets/', '"../assets/')
    chance = random.Random(0)
    for n, path in enumerate(paths):
        words = "Some words about the day, and <em>what</em> is on the menu. " * 4
        text = "".join(
            f'<p>{words}<a href="../{other}?from={n}#main">More</a></p>\n' for other in chance.sample(paths, 20)
        )
        (site / path).parent.mkdir(exist_ok=True)
        (site / path).write_text(
            '<!doctype html><meta charset="utf-8"><title>A page</title><link rel="stylesheet" href="/style.css">'
            f"<header><nav><ul>{menu}</ul></nav></header><main id=main>{text}{pictures}</main>"
        )
