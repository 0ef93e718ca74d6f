import pytest

from tests.providers.replies import addresses

HOST = "maps.googleapis.com"
RECORDED = [f"google/geocode_v3_{name}" for name in ("partial_match", "uk_postal_town", "reverse", "zero_results")]


@pytest.mark.parametrize(
    "reply", [addresses(0), addresses(1, partial_match=True), addresses(12), *RECORDED], indirect=True
)
@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("google_geocode_address", {"address": "x"}), ("google_reverse_geocode", {"latitude": 1, "longitude": 2})],
)
async def test_reply(tools, web, reply, tool, arguments):
    web.reply(HOST, reply)
    found = await tools.ok(tool, **arguments)
    assert len(tools.text) <= 2500
    assert ("Shortened" in found.get("note", "")) == (len(reply["results"]) > 10)
    for ours, theirs in zip(found["results"], reply["results"][:10], strict=True):
        point = theirs["geometry"]["location"]
        assert ours.pop("location") == pytest.approx({"latitude": point["lat"], "longitude": point["lng"]}, abs=1e-7)
        assert ours == {
            "formattedAddress": theirs["formatted_address"],
            "placeId": theirs["place_id"],
            "locationType": theirs["geometry"]["location_type"],
            "types": theirs["types"],
        } | ({"partialMatch": True} if "partial_match" in theirs else {})


@pytest.mark.parametrize(
    "reply",
    [{"status": "REQUEST_DENIED", "error_message": "That key is invalid."}, "google/geocode_v3_request_denied"],
    indirect=True,
)
async def test_a_refusal_inside_http_200_is_an_error(tools, web, reply):
    web.reply(HOST, reply)
    assert "GOOGLE_PLACES_API_KEY is invalid" in await tools.error("google_geocode_address", address="x")


async def test_a_guess_is_flagged(tools):
    found = await tools.ok("google_geocode_address", address=", _adfaaasd_, US")
    assert found["results"][0]["partialMatch"] is True
    assert "guess" in found["note"]


async def test_coordinates_near_the_meridian_have_no_exponent(tools, web):
    await tools.ok("google_reverse_geocode", latitude="51.441163", longitude=0.000081)
    assert web.requests[0].url.params["latlng"] == "51.4411630,0.0000810"


@pytest.mark.parametrize(("given", "sent"), [("GB", "uk"), ("uk", "uk"), (" DE ", "de")])
async def test_region_is_sent_as_a_domain_and_text_stays_text(tools, web, given, sent):
    await tools.ok("google_geocode_address", address="1 A&B St #2&key=x", region_code=given, language_code="pt_br")
    asked = web.requests[0].url.params
    assert (asked["region"], asked["language"], asked["address"]) == (sent, "pt-BR", "1 A&B St #2&key=x")


async def test_an_internal_error_is_retried_and_the_result_says_so(tools, web):
    web.reply(HOST, {"status": "UNKNOWN_ERROR"}, times=2)
    assert (await tools.ok("google_geocode_address", address="1 Main St"))["billedCalls"] == 3


async def test_the_daily_cap_covers_both_apis_and_a_restart(start, web):
    async with start(NEURAL_LABS_GOOGLE_DAILY_CALLS=3) as tools:
        await tools.ok("google_geocode_address", address="1 Main St")
        await tools.ok("google_places_search", query="cafe")
    async with start(NEURAL_LABS_GOOGLE_DAILY_CALLS=3) as tools:
        # Two requests, of which the look-up of the photo's name is free.
        await tools.ok("google_place_photo", photo_name="places/ChIJsimulated00000000000001/photos/0")
        assert "daily cap of 3" in await tools.error("google_places_search", query="cafe")
        assert "daily cap of 3" in await tools.error("google_geocode_address", address="1 Main St")
        assert len(web.requests) == 4
        assert await tools.tokens()
