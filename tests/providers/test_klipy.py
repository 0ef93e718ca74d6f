import pytest

from tests.providers.replies import gifs

HOST = "api.klipy.com"


def gif(serial, url):
    return {"id": serial, "title": "t", "file": {"md": {"gif": {"url": url, "width": 1, "size": 1}}}}


@pytest.mark.parametrize(
    "reply", [gifs(50), "klipy/native_search_full50", "klipy/native_search_allformats_doc"], indirect=True
)
@pytest.mark.parametrize("limit", [12, 20])
async def test_search(tools, web, reply, limit):
    web.reply(HOST, reply)
    found = await tools.ok("search_gif", query="bye", limit=limit)
    assert len(tools.text) <= 2600 * limit / 12
    assert (found["count"], found["attribution"]) == (len(found["results"]), "Powered by KLIPY")
    for ours, theirs in zip(found["results"], reply["data"]["data"][:limit], strict=True):
        assert (ours["id"], ours["title"]) == (str(theirs["id"]), " ".join(theirs["title"].split()))
        (chosen,) = {tier["gif"]["size"] for tier in theirs["file"].values() if tier["gif"]["url"] == ours["url"]}
        assert chosen <= 2 * 2**20


@pytest.mark.parametrize(
    ("reply", "status", "words"),
    [
        ({"result": False, "errors": {"message": ["Unknown API key: [BADKEY123]"]}}, 404, "KLIPY_API_KEY"),
        ({"result": False, "errors": {"q": ["Too long."]}}, 422, "parameters: q."),
        ({"results": []}, 200, "unexpected shape"),
        ("klipy/error_404_invalid_key", 404, "KLIPY_API_KEY"),
        ("klipy/error_404_invalid_key_echoed", 404, "KLIPY_API_KEY"),
        ("klipy/error_422_v2_posts", 422, "media_filter.0"),
        ("klipy/v2_search_doc", 200, "unexpected shape"),
    ],
    indirect=["reply"],
)
async def test_error(tools, web, reply, status, words):
    web.reply(HOST, reply, status)
    error = await tools.error("search_gif", query="bye")
    assert words in error
    assert "BADKEY123" not in error


@pytest.mark.parametrize(("limit", "sent"), [(1, "8"), (None, "12"), ("99", "20")])
async def test_always_filtered_never_cached_never_downloaded(tools, web, limit, sent):
    for _ in range(2):
        found = await tools.ok("search_gif", query="cat", limit=limit)
    assert [request.url.host for request in web.requests] == [HOST, HOST]
    assert (web.requests[0].url.params["content_filter"], web.requests[0].url.params["per_page"]) == ("high", sent)
    assert all(int(result["id"]) > 2**53 and int(result["id"]) % 2 for result in found["results"])


async def test_only_media_on_its_own_hosts_in_its_order(tools, web):
    items = [
        gif(9, "https://static2.klipy.com/a.gif"),
        {"type": "ad", "content": "<b>Buy</b>"},
        gif(2, "https://static.klipy.com.other.example/a.gif"),
        gif(3, "https://klipy.com/gifs/a-page"),
        gif(1, "https://static.klipy.com/b.gif"),
    ]
    web.reply(HOST, {"result": True, "data": {"data": items}})
    assert [result["id"] for result in (await tools.ok("search_gif", query="cat"))["results"]] == ["9", "1"]


@pytest.mark.parametrize(
    ("left", "warning"), [("10", None), ("9", "KLIPY calls left: 9 of 100. Search sparingly."), ("-1", None)]
)
async def test_a_warning_when_under_a_tenth_of_the_quota_is_left(tools, web, left, warning):
    web.reply(HOST, gifs(8), headers={"X-RateLimit-Limit": "100", "X-RateLimit-Remaining": left})
    assert (await tools.ok("search_gif", query="cat")).get("warning") == warning
