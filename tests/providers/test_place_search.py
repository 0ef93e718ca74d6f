"""Leads in one call, and paging."""

import json
import random

import pytest

from provider_mcp.demo.simulator.messages import as_json
from provider_mcp.demo.simulator.routes import HOSTS
from provider_mcp.providers import place_search
from tests.providers import replies

HOST, TOOL = "places.googleapis.com", "google_places_search"
WEBSITES = {
    "own": "https://business-{}.example/",
    "none": None,
    "social": "https://www.facebook.com/Sampleton-Business-1000{}/",
    "directory": "https://sampleton-business-{}.mytreatwell.co.uk/",
}
LEADS = ["none", "social", "directory"]


@pytest.fixture
def town(monkeypatch):
    """Google's results, for a test to fill. An entry of None makes its page fail."""
    places = []

    def search(request):
        body = json.loads(request.body)
        start = int(body.get("pageToken", "0-").partition("-")[0])
        end = start + body["pageSize"]
        if None in places[start:end]:
            return as_json({}, 504)
        more = {"nextPageToken": f"{end}-{replies.opaque(end, 900)}"} if end < len(places) else {}
        return as_json({"places": places[start:end]} | more)

    monkeypatch.setitem(HOSTS, HOST, search)
    return places


def ids(places):
    return [place["id"] for place in places]


def with_leads_at(positions):
    return [replies.place(n, WEBSITES[LEADS[n % 3] if n in positions else "own"]) for n in range(60)]


async def pages(tools, token=None, **arguments):
    for _ in range(61):
        found = await tools.ok(TOOL, query="barber", page_token=token, **arguments)
        yield found["results"]
        if not (token := found.get("nextPageToken")):
            return
    pytest.fail("paging does not end")


async def test_ten_leads_among_sixty_take_one_call(tools, web, town):
    town += with_leads_at({2, *range(5, 60, 6)})
    town[2]["businessStatus"], town[5]["businessStatus"] = "CLOSED_PERMANENTLY", "CLOSED_TEMPORARILY"
    found = await tools.ok(TOOL, query="barber", website_kinds="None, social,directory")
    assert ids(found["results"]) == ids(town[5::6])
    assert len(tools.text) <= 4500
    assert found["billedCalls"] == len(web.requests) == 3
    assert "nextPageToken" not in found


async def test_no_page_is_paid_for_once_there_are_enough(tools, web, town):
    town += with_leads_at(range(10))
    assert (await tools.ok(TOOL, query="barber", website_kinds=LEADS))["billedCalls"] == len(web.requests) == 1


async def test_too_few_leads_are_explained(tools, town):
    town += with_leads_at({30})
    assert "no more matches" in (await tools.ok(TOOL, query="barber", website_kinds=LEADS))["note"]


async def test_a_site_with_a_space_in_its_address_is_no_lead(tools, town):
    town.append(replies.place(1, "http://cafe.example/our menu.html "))
    assert (await tools.ok(TOOL, query="barber", website_kinds=LEADS))["results"] == []


@pytest.mark.parametrize("seed", range(24))
async def test_paging_on_skips_no_match_and_repeats_none(tools, web, town, seed):
    chance = random.Random(seed)
    kinds = chance.choices(list(WEBSITES), k=chance.choice([19, 20, 41, 60]))
    town += [replies.place(n, WEBSITES[kind]) for n, kind in enumerate(kinds)]
    wanted = chance.sample(list(WEBSITES), 2) if seed & 1 else None
    excluded = ids(chance.sample(town, len(town) // 2)) if seed & 2 else []
    matches = [p["id"] for p, kind in zip(town, kinds, strict=True) if kind in (wanted or kind)]
    matches = [each for each in matches if each not in excluded]
    town.insert(-1, town[0])  # Google can give a place on two pages.

    seen, size = [], chance.choice([3, 7, 10, 20])
    arguments = {"website_kinds": wanted, "exclude_place_ids": excluded, "result_seed": "x" if seed & 4 else None}
    async for results in pages(tools, max_results=size, **arguments):
        assert len(results) <= size
        assert len(web.requests) <= (3 if wanted else 1)
        seen += ids(results)
        web.clear()
    assert sorted(seen) == sorted(matches) if seed & 4 else seen == matches


@pytest.mark.parametrize("seed", range(8))
async def test_size_seed_and_exclusions_may_change_between_pages(tools, town, seed):
    chance = random.Random(seed)
    town += with_leads_at(range(0, 60, 2))
    due, excluded, token = set(ids(town[::2] if seed & 1 else town)), [], None
    while due:
        excluded += chance.sample(sorted(due), min(len(due) - 1, chance.randrange(3)))
        due -= set(excluded)
        changing = {"max_results": chance.randint(1, 20), "result_seed": chance.choice([None, "a", "b"])}
        kinds = LEADS if seed & 1 else None
        found = await tools.ok(
            TOOL, query="barber", website_kinds=kinds, exclude_place_ids=excluded, page_token=token, **changing
        )
        for each in ids(found["results"]):
            due.remove(each)
        token = found.get("nextPageToken")
        assert token or not due


async def test_paging_outlasts_a_restart_a_new_size_and_a_reordered_page(start, town):
    town += with_leads_at(range(0, 60, 2))
    async with start() as tools:
        first = await tools.ok(TOOL, query="barber", website_kinds=LEADS, max_results=13)
    leads, town[20:40] = ids(town[::2]), reversed(town[20:40])
    async with start() as tools:
        rest = [place async for page in pages(tools, first["nextPageToken"], website_kinds=LEADS) for place in page]
    assert sorted(ids(first["results"] + rest)) == sorted(leads)


async def test_places_that_do_not_fit_a_result_come_with_the_next(tools, town):
    town += [replies.place(n, f"https://business.example/{'x' * 1900}") for n in range(20)]
    assert [each async for page in pages(tools, max_results=20) for each in ids(page)] == ids(town)


async def test_pages_that_were_paid_for_are_kept_when_a_later_one_fails(tools, town):
    whole = with_leads_at({1, 21, 41})
    town += [*whole[:59], None]
    first = await tools.ok(TOOL, query="barber", website_kinds=LEADS)
    assert (ids(first["results"]), first["billedCalls"]) == (ids(whole[1:40:20]), 3)
    assert "HTTP 504" in first["note"]
    town[:] = whole
    rest = await tools.ok(TOOL, query="barber", website_kinds=LEADS, page_token=first["nextPageToken"])
    assert (ids(rest["results"]), rest["billedCalls"]) == ([whole[41]["id"]], 1)


async def test_the_daily_cap_stops_a_search_between_pages(start, web, town):
    town += with_leads_at({1, 21, 41})
    async with start(NEURAL_LABS_GOOGLE_DAILY_CALLS=2) as tools:
        found = await tools.ok(TOOL, query="barber", website_kinds=LEADS)
    assert len(found["results"]) == found["billedCalls"] == len(web.requests) == 2
    assert "daily cap of 2" in found["note"]


async def test_a_seed_repeats(tools):
    a, b, c = [ids((await tools.ok(TOOL, query="cafe", result_seed=seed))["results"]) for seed in (1, "1", 2)]
    assert a == b != c


async def test_a_wrong_token_is_refused_unbilled(tools, web, monkeypatch):
    token = (await tools.ok(TOOL, query="cafe"))["nextPageToken"]
    assert "another search" in await tools.error(TOOL, query="pub", page_token=token)
    assert "another search" in await tools.error(TOOL, query="cafe", website_kinds=["own"], page_token=token)
    assert "mistyped" in await tools.error(TOOL, query="cafe", page_token=token[:-1])
    monkeypatch.setattr(place_search, "TOKEN_SECONDS", 0)
    assert "expired" in await tools.error(TOOL, query="cafe", page_token=token)
    assert len(web.requests) == 1


async def test_an_unknown_kind_is_refused_with_the_known_ones(tools):
    assert "'directory'" in await tools.error(TOOL, query="cafe", website_kinds=["facebook"])
