"""Projects of any size: recorded pictures, twenty to a page, all credited."""

import io
import random
from pathlib import Path

from PIL import Image

from provider_mcp.site import attribution, markup
from provider_mcp.store import content
from provider_mcp.store.installer import new_record
from provider_mcp.store.records import Named, Origin

PER_PAGE = 20


def _picture() -> bytes:
    output = io.BytesIO()
    Image.frombytes("RGB", (300, 200), random.Random(0).randbytes(300 * 200 * 3)).save(output, "WEBP")
    return output.getvalue()


def make_site(project: Path, files: int, first_id: int = 1) -> None:
    assets = project / "site/assets"
    assets.mkdir(parents=True, exist_ok=True)
    picture = _picture()
    for n in range(files):
        media_id, name = first_id + n, f"{n}.webp"
        origin = Origin(
            provider="pexels",
            kind="photo",
            media_id=media_id,
            page_url=f"https://www.pexels.com/photo/{media_id}/",
            source_url=f"https://images.pexels.com/photos/{media_id}/simulated.jpeg",
            creator=Named(name=f"Simulated Studio {media_id}", url=f"https://www.pexels.com/@simulated-{media_id}"),
            attribution_text=f"Photo by Simulated Studio {media_id} on Pexels",
        )
        (assets / name).write_bytes(picture + media_id.to_bytes(8))
        with (assets / name).open("rb") as file:
            record = new_record(origin, ("site", "assets", name), content.digests(file), width=300, height=200)
        path = project.joinpath(*record.parts)
        path.parent.mkdir(parents=True)
        path.write_text(record.model_dump_json(exclude_none=True))
        with (project / f"site/page-{n // PER_PAGE}.html").open("a") as page:
            image = markup.tag("img", src=f"assets/{name}", width=300, height=200, alt="Noise", loading="lazy")
            page.write(f"<figure>{image}{attribution.credit_html(origin)}</figure>\n")
