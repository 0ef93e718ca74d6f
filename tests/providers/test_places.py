import json
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.providers import replies
from tests.providers.replies import google_error
from tests.support.clients import snapshot
from tests.support.web import sample

HOST = "places.googleapis.com"
PLACE = "ChIJsimulated00000000000001"
DETAILS = [
    "details_all_fields",
    "place_closed_temporarily",
    "place_component_without_types",
    "place_hours_24_7",
    "place_hours_overnight_secondary",
    "place_hours_split_midnight",
    "place_hours_split_special_day",
]


@pytest.mark.parametrize(
    "reply",
    [
        {"places": [replies.place(n) for n in range(10)], "nextPageToken": replies.opaque(0, 900)},
        "google/search_text_page20_assembled",
        "google/search_text_real",
    ],
    indirect=True,
)
async def test_search(tools, web, reply):
    web.reply(HOST, reply)
    found = await tools.ok("google_places_search", query="restaurants", city="London")
    assert len(tools.text) <= 4500
    assert found["attribution"] == "Google Maps"
    assert ("nextPageToken" in found) == ("nextPageToken" in reply or len(reply["places"]) > 10)
    assert len(found.get("nextPageToken", "")) <= 12
    assert found.keys() <= {"results", "attribution", "nextPageToken"}
    for ours, theirs in zip(found["results"], reply["places"][:10], strict=True):
        assert ours["displayName"] == theirs["displayName"]["text"]
        assert ours["googleMapsUri"] == theirs["googleMapsUri"].partition("&g_mp")[0]
        for field in ("id", "formattedAddress", "primaryType", "rating", "userRatingCount", "websiteUri"):
            assert ours.get(field) == theirs.get(field)


async def test_no_match_is_not_an_error(tools, web):
    web.reply(HOST, {})
    assert (await tools.ok("google_places_search", query="x"))["results"] == []


@pytest.mark.parametrize("reply", [replies.details(1), *(f"google/{name}" for name in DETAILS)], indirect=True)
async def test_details(tools, web, reply):
    reply["photos"] = (reply.get("photos", []) * 10)[:10]  # The recordings keep three of up to ten.
    web.reply(HOST, reply)
    place = (await tools.ok("google_place_details", place_id=reply["id"]))["place"]
    assert len(tools.text) <= 2500
    hours = reply.get("regularOpeningHours", {}).get("weekdayDescriptions", [])
    assert place.get("regularOpeningHours", []) == [" ".join(line.split()) for line in hours]
    assert place["location"] == pytest.approx(reply["location"], abs=1e-7)
    for field in ("businessStatus", "nationalPhoneNumber", "internationalPhoneNumber", "websiteUri"):
        assert place.get(field) == reply.get(field)
    assert place.get("photos", []) == [
        {"name": f"places/{reply['id']}/photos/{index}", "author": photo["authorAttributions"][0]["displayName"]}
        for index, photo in enumerate(reply["photos"])
    ]
    route = parse_qs(urlsplit(place["directionsUri"]).query)
    assert route.keys() == {"api", "destination", "destination_place_id"}
    assert route["destination"][0].startswith(reply["displayName"]["text"])


@pytest.mark.parametrize("reply", [replies.place(1, movedPlaceId="ChIJnew"), "google/details_moved"], indirect=True)
async def test_moved_place(tools, web, reply):
    web.reply(HOST, reply)
    found = await tools.ok("google_place_details", place_id=PLACE)
    assert found["place"]["movedPlaceId"] == reply["movedPlaceId"]
    assert "movedPlaceId" in found["note"]


@pytest.mark.parametrize("reply", [replies.details(1), "google/details_all_fields"], indirect=True)
async def test_photo_by_index_and_by_full_name(tools, web, reply):
    place, media = reply, replies.photo_media()
    second = place["photos"][1]
    web.reply(HOST, {"photos": place["photos"]})
    web.reply("/media", media)
    for name in (f"places/{place['id']}/photos/1", second["name"]):
        found = await tools.ok("google_place_photo", photo_name=name)
        assert len(tools.text) <= 1200
        assert found["photoUri"] == media["photoUri"]
        assert found["authorAttributions"] == second["authorAttributions"]
        assert found["googleMapsUri"] == second["googleMapsUri"]
        assert web.requests[-2].headers["x-goog-fieldmask"] == "photos"
        assert web.requests[-1].url.path == f"/v1/{second['name']}/media"
        assert dict(web.requests[-1].url.params) == {"maxWidthPx": "1200", "skipHttpRedirect": "true"}


async def test_an_authors_links_without_a_scheme_are_kept(tools, web):
    place = replies.details(1)
    place["photos"][0]["authorAttributions"][0] |= {"uri": "//maps.google.com/a", "photoUri": "//lh3.example/b"}
    web.reply(HOST, {"photos": place["photos"]})
    web.reply("/media", replies.photo_media())
    (author,) = (await tools.ok("google_place_photo", photo_name=f"places/{PLACE}/photos/0"))["authorAttributions"]
    assert (author["uri"], author["photoUri"]) == ("https://maps.google.com/a", "https://lh3.example/b")


async def test_a_places_attributions_come_with_it(tools, web):
    given = [{"provider": "Sample Guide", "providerUri": "https://guide.example/"}, {"provider": "Sample Maps"}]
    web.reply(HOST, replies.place(1, attributions=given))
    web.reply("searchText", {"places": [replies.place(1, attributions=given)]})
    assert (await tools.ok("google_place_details", place_id=PLACE))["place"]["attributions"] == given
    assert (await tools.ok("google_places_search", query="cafe"))["results"][0]["attributions"] == given


async def test_a_renamed_photo_is_given_no_other_photos_author(tools):
    found = await tools.ok("google_place_photo", photo_name=f"places/{PLACE}/photos/{'A' * 400}")
    assert "photoUri" in found
    assert "authorAttributions" not in found


async def test_an_eleventh_photo_is_refused_unbilled(tools, web):
    assert "no photo 10" in await tools.error("google_place_photo", photo_name=f"places/{PLACE}/photos/10")
    assert not web.sent("/media")


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (google_error(400, "The provided Place ID: x is not valid.\n"), "place_id is not valid"),
        (google_error(404, "The provided Place ID is no longer valid."), "place_id is obsolete"),
        (google_error(400, "Bad key.", "API_KEY_INVALID"), "replace GOOGLE_PLACES_API_KEY"),
        (google_error(400, "The photo resource in the request is invalid."), "photo_name has expired"),
        (google_error(403, "Project 000000000000.", "BILLING_DISABLED"), "billing is off"),
        (google_error(403, "Blocked.", "API_KEY_HTTP_REFERRER_BLOCKED"), "use a server key"),
        (google_error(403, "Project 000000000000.", "SERVICE_DISABLED"), "the API is off"),
        (google_error(403, "Project 000000000000 may not."), "Tell the operator"),
        (google_error(429, "Too many requests per day in project 000000000000."), "daily quota"),
        ("google/error_400_bad_place_id", "place_id is not valid"),
        ("google/error_400_key_invalid", "replace GOOGLE_PLACES_API_KEY"),
        ("google/error_400_photo_expired", "photo_name has expired"),
        ("google/error_403_billing_disabled", "billing is off"),
        ("google/error_403_no_details", "Tell the operator"),
        ("google/error_429_per_day", "daily quota"),
    ],
    indirect=["reply"],
)
async def test_error(tools, web, reply, words):
    web.reply(HOST, reply, reply["error"]["code"])
    error = await tools.error("google_place_details", place_id=PLACE)
    assert words in error
    assert "000000000000" not in error
    assert len(web.requests) == 1


async def test_requests_and_masks_fit_googles_schema(tools, web):
    document = sample("google/places.v1")
    schemas, places = document["schemas"], document["resources"]["places"]

    def fields(node):
        node = node.get("items", node)
        return schemas[node["$ref"]]["properties"]

    first = {"query": "cafe", "city": "Leeds", "included_type": "cafe", "region_code": "uk", "language_code": "en"}
    token = (await tools.ok("google_places_search", **first))["nextPageToken"]
    await tools.ok("google_places_search", **first, page_token=token)
    await tools.ok("google_place_details", place_id=PLACE, language_code="de")
    await tools.ok("google_place_photo", photo_name=f"places/{PLACE}/photos/0")
    assert len(web.requests) == 5
    for request in web.requests:
        method = places["methods"]["searchText" if request.method == "POST" else "get"]
        if request.url.path.endswith("/media"):
            method = places["resources"]["photos"]["methods"]["getMedia"]
        else:
            for path in request.headers["x-goog-fieldmask"].split(","):
                node = method["response"]
                for name in path.split("."):
                    node = fields(node)[name]
        assert set(request.url.params) <= method["parameters"].keys()
        for name, value in json.loads(request.content or "{}").items():
            declared = fields(method["request"])[name]
            assert type(value) is {"string": str, "integer": int, "boolean": bool}[declared["type"]]
            assert not declared.get("deprecated")


async def test_search_uses_the_new_api_and_asks_only_for_what_it_returns(tools, web):
    found = await tools.ok("google_places_search", query=" plumber ", city="Leeds", region_code="uk", max_results="7")
    (request,) = web.requests
    assert str(request.url) == f"https://{HOST}/v1/places:searchText"
    assert json.loads(request.content) == {
        "textQuery": "plumber in Leeds",
        "pageSize": 7,
        "regionCode": "GB",
        "includePureServiceAreaBusinesses": True,
    }
    returned = {f"places.{field}" for place in found["results"] for field in place} - {"places.websiteKind"}
    assert set(request.headers["x-goog-fieldmask"].split(",")) == returned | {"places.attributions", "nextPageToken"}


async def test_details_ask_only_for_what_they_return(tools, web):
    place = (await tools.ok("google_place_details", place_id=f"places/{PLACE}"))["place"]
    asked = set(web.requests[0].headers["x-goog-fieldmask"].split(","))
    assert asked == place.keys() - {"websiteKind", "directionsUri"} | {"movedPlaceId", "attributions"}
    assert place["location"]["longitude"] == 0
    assert len(place["photos"]) == 10


async def test_a_type_that_only_replies_have_is_explained(tools):
    assert "included_type" in await tools.error("google_places_search", query="lunch", included_type="Food")


async def test_values_that_google_adds_later_and_bad_items_do_not_fail_the_page(tools, web):
    hours = {"weekdayDescriptions": ["Monday: Closed"], "secondaryHoursType": "BRAND_NEW"}
    good = {"id": "a", "businessStatus": "BRAND_NEW", "rating": "high", "regularOpeningHours": hours}
    web.reply(HOST, {"places": [{"rating": 4}, good | {"websiteUri": "javascript:alert(1)"}]})
    found = await tools.ok("google_places_search", query="cafe")
    assert found["results"] == [{"id": "a", "businessStatus": "BRAND_NEW", "websiteKind": "none"}]


async def test_googles_content_is_neither_cached_nor_written(tools, web, tmp_path):
    for _ in range(2):
        await tools.ok("google_place_details", place_id=PLACE)
        await tools.ok("google_places_search", query="barber", website_kinds=["none"], max_results=1)
    assert len(web.requests) == 4
    stored = b"".join(state[0] for state in snapshot(tmp_path).values() if state)
    assert not any(text in stored for text in (b"Simulated Business", b"Example Street", b"ChIJ", b"barber"))


async def test_a_type_filters_and_is_no_mere_hint(tools, web):
    await tools.ok("google_places_search", query="lunch", included_type="cafe")
    await tools.ok("google_places_search", query="lunch")
    assert [json.loads(request.content).get("strictTypeFiltering") for request in web.requests] == [True, None]
