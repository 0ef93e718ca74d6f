"""What ten businesses with no site of their own cost an agent, when they are spread over Google's 60 results."""

import json
from collections.abc import AsyncIterator

from benchmarks.callers import Json
from benchmarks.rig import Rig
from benchmarks.table import Target

TOOL, HOST = "google_places_search", "places.googleapis.com"
LEADS, KINDS = 10, ["none", "social", "directory"]


async def measure(rig: Rig) -> AsyncIterator[Target]:
    by_hand = await _find(rig.apart(), {"max_results": 20})
    filtered = await _find(rig.apart(), {"website_kinds": KINDS})
    billed = f"{rig.simulator.count(HOST)} billed requests"
    yield Target("Ten leads among 60 places: calls", len(filtered), most=1, detail=f"{billed}; {len(by_hand)} by hand")
    read, unfiltered = (sum(map(len, results)) for results in (filtered, by_hand))
    yield Target("Ten leads among 60 places: characters read", read, most=4500, detail=f"{unfiltered:,} by hand")


async def _find(rig: Rig, arguments: Json) -> list[str]:
    """The results that are read until there are enough leads."""
    results: list[str] = []
    leads = set()
    with rig.http() as server:
        while True:
            results.append(await server.text(TOOL, {"query": "barber", "city": "Leeds"} | arguments))
            found = json.loads(results[-1])
            for place in found["results"]:
                if place["websiteKind"] in KINDS and place["businessStatus"] != "CLOSED_PERMANENTLY":
                    leads.add(place["id"])
            if len(leads) >= LEADS:
                return results
            arguments = arguments | {"page_token": found["nextPageToken"]}
