"""Picks places from Google's pages, so that paging on skips no match and repeats none.

A call may stop in the middle of a page, whose places may not be kept. So the next one reads that page again, and
leaves out what has been shown. The cache remembers both for it, under a short token.
"""

import asyncio
import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from provider_mcp.core.errors import Refusal
from provider_mcp.providers.places import Place, Places
from provider_mcp.state.cache import Cache

LARGEST_PAGE = 20
TOKEN_SECONDS = 24 * 3600
SEARCH_SECONDS = 22.0  # For all the pages, so that those already paid for are returned before the call's deadline.


@dataclass(frozen=True)
class Choice:
    """Which of Google's results a call wants."""

    count: int
    wanted: Callable[[Place], bool] | None
    seed: str | None
    pages: int  # The most to read.
    filter_name: str  # A token holds only for the same one, since it has passed over the places of others.
    room: int  # For the sum of the places' `size`.
    size: Callable[[Place], int]


class Picked(NamedTuple):
    places: list[Place]
    offered: int  # By Google, wanted or not.
    token: str | None
    failure: str | None  # Why a later page could not be read.


class _Cursor(NamedTuple):
    search: str
    page: str | None  # Google's token for the first page that may hold more.
    shown: list[str]  # Digests of ids.
    mid_page: bool = False


async def pick(google: Places, cache: Cache, request: dict[str, Any], choice: Choice, token: str | None) -> Picked:
    search = _digest(json.dumps([request, choice.filter_name]))
    cursor = _load(cache, token, search) if token else _Cursor(search, None, [])
    # A page costs the same whatever its size, so picking starts from a full one.
    size = LARGEST_PAGE if choice.wanted or choice.seed or cursor.mid_page else choice.count
    deadline = asyncio.get_running_loop().time() + SEARCH_SECONDS
    picked: list[Place] = []
    offered, room, failure = 0, choice.room, None
    for number in range(choice.pages):
        try:
            async with asyncio.timeout_at(deadline):
                places, following = await google.search(request | {"pageSize": size, "pageToken": cursor.page})
        except (Refusal, TimeoutError) as error:
            if number == 0:
                raise
            failure = str(error) or "Google Places is slow."
            break
        offered += len(places)
        matches = _matches(places, cursor.shown, choice)
        while matches and len(picked) < choice.count:
            room -= choice.size(matches[0])
            if room < 0 and picked:
                break
            picked.append(matches.pop(0))
            cursor.shown.append(_digest(picked[-1].id))
        if not (matches or following):
            return Picked(picked, offered, None, None)
        cursor = cursor._replace(page=cursor.page if matches else following, mid_page=bool(matches))
        if matches or len(picked) == choice.count:
            break
    return Picked(picked, offered, _save(cache, cursor), failure)


def _matches(places: list[Place], shown: list[str], choice: Choice) -> list[Place]:
    unseen = {place.id: place for place in places if _digest(place.id) not in shown}
    matches = list(filter(choice.wanted, unseen.values()))
    if choice.seed:
        matches.sort(key=lambda place: _digest(f"{choice.seed} {place.id}"))
    return matches


def _save(cache: Cache, cursor: _Cursor) -> str:
    written = json.dumps(cursor)
    token = f"p{_digest(written)}"
    cache.put(f"places {token}", written.encode())
    return token


def _load(cache: Cache, token: str, search: str) -> _Cursor:
    if not (written := cache.get(f"places {token}", TOKEN_SECONDS)):
        raise Refusal(
            "This page_token is mistyped or has expired. Copy nextPageToken exactly, or search again without it "
            "and put the ids that you have in exclude_place_ids."
        )
    if (cursor := _Cursor(*json.loads(written))).search != search:
        raise Refusal(
            "This page_token belongs to another search. Repeat the first call's arguments with it, or leave it out."
        )
    return cursor


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:11]
