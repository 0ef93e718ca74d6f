"""Mixed calls to every tool while 5% of provider requests fail: 1,500 of them, or 100,000 with SOAK=1."""

import asyncio
import random
import shutil
import time
from collections import Counter
from typing import NamedTuple

import pytest

from provider_mcp.core.settings import MIB
from provider_mcp.demo.simulator.routes import HOSTS
from provider_mcp.items.sheets import KEPT_SHEETS
from provider_mcp.providers.http import CONNECTIONS
from provider_mcp.state import cache
from provider_mcp.tools.toolbox import TOOLS
from tests.robustness import SOAK
from tests.robustness.traced import picture
from tests.robustness.wire import failure, media_id
from tests.support.clients import SLUG

ROUNDS, CALLS_A_ROUND = (10, 10_000) if SOAK else (3, 500)
CLIENTS = 32
OWN = "own-a", "own-b"
APIS = "googleapis.com", "api.", "pixabay.com/api"
FAULTS = [
    ("reply", {"status": 500}),
    ("html", {"status": 503}),
    ("html", {"status": 200}),
    ("echo", {"status": 400}),
    *((kind, {}) for kind in ("reset", "cut", "redirect_loop", "compressed")),
]


class Sample(NamedTuple):
    rss: int
    descriptors: int
    sockets: int
    threads: int
    state: int
    previews: int


def break_providers(simulator):
    for kind, options in FAULTS:
        simulator.fail("", kind, rate=0.0052, **options)
    for host in APIS:
        for kind in "mistyped", "missing":
            simulator.fail(host, kind, rate=0.004)
        simulator.fail(host, "endless", rate=0.001)
        if SOAK:  # Each of these holds a client for seconds.
            simulator.fail(host, "stall", rate=0.001)
            simulator.fail(host, "drip", rate=0.0005)
            simulator.fail(host, "reply", rate=0.0001, status=429, headers={"Retry-After": "1"})


def calls(server, chance):
    """Each kind of call with its weight. Half of the searches are new, so the cache fills and turns over."""

    def query():
        return f"lake {chance.randrange(chance.choice((50, 10**9)))}"

    def place():
        return f"ChIJsimulated{chance.randrange(10**9):014d}"

    def token(kind="photo", provider="pexels"):
        return server.token(kind, chance.randrange(10**5), provider)

    def download(kind, ending):
        path = f"site/assets/{chance.randrange(10**9)}.{ending}"
        return here | {"download_token": token(kind), "relative_path": path, "max_width": 640}

    def item():
        stock = token(provider=chance.choice(("pexels", "pixabay")))
        return {"download_token": stock, "name": f"card-{chance.randrange(10**9)}", "role": "card"}

    def revised():
        """One of a few names, so that replacements and removals meet."""
        return {"name": chance.choice(OWN), "source": "own.jpg", "replace": True, "aspect": f"{chance.randint(1, 4)}:2"}

    here = {"project_slug": SLUG}
    edit = here | {"relative_path": "site/assets/copy.jpg", "source_path": "site/assets/first.jpg"}
    return [
        (110, "google_places_search", lambda: {"query": query()}),
        (10, "google_places_search", lambda: {"query": query(), "website_kinds": ["none", "social"]}),
        (80, "google_place_details", lambda: {"place_id": place()}),
        (40, "google_place_photo", lambda: {"photo_name": f"places/{place()}/photos/1"}),
        (80, "google_geocode_address", lambda: {"address": query()}),
        (40, "google_reverse_geocode", lambda: {"latitude": chance.uniform(-90, 90), "longitude": 0}),
        (150, "search_gif", lambda: {"query": query()}),
        (240, "pexels_search_photos", lambda: {"query": query()}),
        (1, "pexels_search_photos", lambda: {"query": query(), "preview": True}),
        (
            10,
            "pexels_search_photos",
            lambda: {"query": f"https://www.pexels.com/photo/{media_id(chance.randrange(10**5))}/"},
        ),
        (60, "pixabay_search_photos", lambda: {"query": query()}),
        (20, "pixabay_search_videos", lambda: {"query": query()}),
        (120, "pexels_search_videos", lambda: {"query": query()}),
        (20, "pexels_search_photos", lambda: {"query": query(), "orientation": "sideways"}),
        (15, "pexels_download_media", lambda: download("photo", "jpg")),
        (4, "pexels_download_media", lambda: download("video", "mp4")),
        (4, "pexels_preview_media", lambda: {"download_tokens": [token() for _ in range(chance.randint(1, 4))]}),
        (2, "site_add_media", lambda: here | {"items": [item()]}),
        (2, "site_add_media", lambda: here | {"items": [revised()]}),
        (1, "site_remove_media", lambda: here | {"names": [chance.choice(OWN)]}),
        (2, "site_list_media", lambda: here),
        (1, "site_list_media", lambda: here | {"folder": ".", "preview": True}),
        (5, "site_record_edit", lambda: edit),
        (3, "site_media_credits", lambda: here),
        (3, "site_media_audit", lambda: here),
        (2, "site_update_pages", lambda: here),
    ]


async def new_site(server):
    """What the calls installed is the user's data. It is removed, so that all else on disk must stay flat."""
    shutil.rmtree(server.project)
    server.project.mkdir()
    first = {"download_token": server.token("photo", 0), "relative_path": "site/assets/first.jpg", "max_width": 640}
    for _ in range(10):
        if not failure(await server.call("pexels_download_media", project_slug=SLUG, **first)):
            break
    assets = server.project / "site/assets"
    (assets / "copy.jpg").write_bytes((assets / "first.jpg").read_bytes() + b"edited")
    (server.project / "own.jpg").write_bytes(picture(size=(500, 300)))
    await server.ok("site_add_media", project_slug=SLUG, items=[{"name": name, "source": "own.jpg"} for name in OWN])
    (server.project / "site/index.html").write_text(f'<img src="media:{OWN[0]}"><ul class="media-credits"></ul>')


def sample(server):
    process = server.process
    sockets = len(process.net_connections("all"))
    state = sum(path.stat().st_size for path in server.state.iterdir())
    previews = len(list(server.project.parent.glob(".previews/*")))
    return Sample(process.memory_info().rss, process.num_fds(), sockets, process.num_threads(), state, previews)


@pytest.mark.timeout(3600 if SOAK else 300)
async def test_memory_descriptors_and_disk_stay_flat(fresh, simulator):
    chance, worked, failed, samples = random.Random(6), Counter(), Counter(), []
    mix = calls(fresh, chance)
    break_providers(simulator)

    async def client(pending):
        with await fresh.connect() as connection:
            for _, tool, arguments in pending:
                (failed if failure(await connection.call(tool, arguments())) else worked)[tool] += 1

    started = time.monotonic()
    for _ in range(ROUNDS):
        await new_site(fresh)
        pending = iter(mix + chance.choices(mix, [weight for weight, *_ in mix], k=CALLS_A_ROUND - len(mix)))
        await asyncio.gather(*(client(pending) for _ in range(CLIENTS)))
        audit = await fresh.ok("site_media_audit", project_slug=SLUG)
        assert not {"untracked", "modified", "bad_record"} & {finding["code"] for finding in audit["findings"]}
        assert all(
            name.startswith(("site/assets/", "site/index.html", ".neural-labs/", "own.jpg")) for name in fresh.files()
        )
        samples.append(sample(fresh))
        print(f"{worked.total() + failed.total()} calls, {time.monotonic() - started:.0f} s: {samples[-1]}")
    traffic = simulator.traffic()
    requests, faults = sum(traffic["counts"].values()), traffic["faults"]
    print(f"{requests} provider requests, {faults} faulted; {failed.total()} calls failed")

    assert worked.keys() == TOOLS.keys()
    assert 0.03 < faults / requests < 0.07
    assert failed.total() < 0.1 * worked.total()
    warm, last = samples[ROUNDS // 3], samples[-1]
    assert last.rss < warm.rss + 16 * MIB
    assert last.descriptors - last.sockets <= warm.descriptors - warm.sockets + 2
    assert max(each.sockets for each in samples) <= (len(HOSTS) + 1) * CONNECTIONS + 16
    assert last.threads <= warm.threads + 8
    assert max(each.state for each in samples) < cache.MAX_BYTES * 1.5
    assert last.previews <= KEPT_SHEETS
