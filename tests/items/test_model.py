"""Random sequences of changes, set against a model that is simple enough to be plainly right."""

import random
import re
from dataclasses import dataclass, field

import pytest

from tests.robustness import SOAK
from tests.support.clients import snapshot
from tests.support.copies import encoded, photo

NAMES = "a", "a-1", "a/é b"
SIZES = (150, 100), (180, 120), (210, 140), (100, 150)


@dataclass
class Expected:
    """One name. `pictures` has each picture that it has shown, in order, with the credit that it last had there."""

    shows: str = ""
    is_live: bool = False
    pictures: dict = field(default_factory=dict)

    @property
    def credit(self):
        return self.pictures[self.shows]


def choices(model, name, stock, choose):
    """By what each does: its arguments, and the picture and credit that the name then has."""
    known, file, credit = model.get(name), choose([f"{n}.jpg" for n in range(len(SIZES))]), choose(["Ann", "Bob", ""])
    token, replace = choose(list(stock)), bool(known and known.is_live)
    steps = {
        "add or swap": ({"source": file, "credit": credit, "replace": replace}, file, credit),
        "stock": ({"download_token": token, "replace": replace}, token, stock[token]),
    }
    if others := [each for each in sorted(model) if each != name]:
        other = model[source := choose(others)]
        steps["rename or copy"] = ({"source": source, "replace": replace}, other.shows, other.credit)
    if known:
        shape = choose([{"aspect": "1:1"}, {"aspect": "auto"}, {"format": "webp"}, {"format": "avif"}])
        number, earlier = choose(list(enumerate(known.pictures, start=1)))
        steps["cut again"] = ({"replace": True} | shape, known.shows, known.credit)
        steps["bring back"] = ({"source": name}, known.shows, known.credit)
        steps["undo"] = ({"source": f"{name}#{number}", "replace": True}, earlier, known.pictures[earlier])
        steps["remove"] = steps["forget"] = (None, known.shows, known.credit)
        if known.shows not in stock:
            steps["credit"] = ({"replace": True, "credit": credit}, known.shows, credit)
    return steps


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 30 if SOAK else 4))])
async def test_the_site_a_copy_of_it_and_the_listing_agree_on_the_credits(studio, web, seed):
    choose, model, pages, stock = random.Random(seed).choice, {}, {}, {}
    for number, size in enumerate(SIZES):
        studio.photo(f"{number}.jpg", size)
    for number, found in enumerate((await studio.tools.ok("pexels_search_photos", query="lake"))["results"][:2]):
        media_id = re.findall(r"\d+", found["pageUrl"])[-1]
        web.reply(f"images.pexels.com/photos/{media_id}/", content=encoded(photo(number, (180, 120))))
        stock[found["downloadToken"]] = found["attributionText"]

    for _ in range(30):
        name = choose(NAMES)
        steps = choices(model, name, stock, choose)
        item, picture, credit = steps[action := choose(sorted(steps))]
        print(action, name, item)
        expected = model.setdefault(name, Expected())
        expected.shows, expected.pictures[picture], expected.is_live = picture, credit, bool(item)
        if item:
            outcome = await studio.add(name, **item)
            # Each name has one page, which gets new markup only when a result asks for it.
            page = f"{name.replace('/', '_')}.html"
            if name not in pages or page in outcome.get("note", ""):
                studio.page(page, outcome["html"])
                pages[name] = outcome["html"]
            before = snapshot(studio.project)
            assert (await studio.add(name, **item))["html"] == outcome["html"]
            assert snapshot(studio.project) == before
        else:
            removed = await studio.call("site_remove_media", names=[name], forget=action == "forget")
            assert removed["items"][0]["status"] == "removed"
            if action == "forget":
                del model[name], pages[name]

        live = {name: each.credit for name, each in model.items() if each.is_live}
        listed = [(await studio.listed(name=name))[0] for name in sorted(live)]
        assert {each["name"]: each.get("attributionText", "") for each in listed} == live
        assert {
            file["path"].removeprefix("site/") for each in listed for file in each["files"]
        } == studio.files().keys()
        assert studio.files().keys() >= studio.urls(" ".join(pages[name] for name in live))
        assert await studio.owed(studio.build()) == await studio.owed() == set(live.values()) - {""}
