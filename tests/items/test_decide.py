"""What a new version keeps of the ones before it, and what is refused."""

import pytest

from provider_mcp.core.errors import Refusal
from provider_mcp.items.decide import Decision, decide
from provider_mcp.items.request import Input, Request
from provider_mcp.items.version import Version
from provider_mcp.media.cut import Cut, Rendered, Rendition
from provider_mcp.store.records import Origin


def version(cut, slot="main", credit="", **words):
    origin = Origin(provider="owner", kind="photo", media_id="1", attribution_text=credit)
    rendered = Rendered((Rendition("-1.avif", slot, 1, 1),))
    return Version(origins=[origin], cut=cut, rendered=rendered, digests={"-1.avif": "0" * 64}, **words)


PLACE = {"role": "card", "aspect": (1, 1), "phone_aspect": (3, 4), "format": "webp"}
PICTURE = {"focus": (0, 0), "crop": (0, 0, 0.5, 1), "rotate": 90}
CARD = version(Cut(**PLACE, **PICTURE), sizes="50vw", alt="Tea", credit="Jo")
OLDER = version(Cut("hero", focus=(1, 1), format="avif"), alt="Older", credit="Al")
CLIP = version(Cut("scrub", aspect=(2, 1), start_seconds=1), slot="video", alt="Steam")
LOGO = version(Cut("logo"), alt="Logo")
NEW_PHOTO, NEW_CLIP, STOCK = Input("photo"), Input("video"), Input("photo", stock_key="pexels photo 1")
ADD, REPLACE = False, True


def item(named):
    return Input(named.medium, is_named=True, earlier=named)


def of_the_card(sizes="50vw", alt="Tea", credit="Jo", **changes):
    return Decision(Cut(**PLACE | PICTURE | changes), sizes, alt, credit)


# The item's present version, whether it is replaced, the source, the arguments, and the decision.
RULES = {
    "a new photo has the defaults": (None, ADD, NEW_PHOTO, {}, Decision(Cut(format="avif"))),
    "a new clip has no format": (None, ADD, NEW_CLIP, {}, Decision(Cut())),
    "cutting again keeps everything": (CARD, REPLACE, item(CARD), {}, of_the_card()),
    "an argument changes itself alone": (CARD, REPLACE, item(CARD), {"aspect": (2, 1)}, of_the_card(aspect=(2, 1))),
    "auto takes a value back": (CARD, REPLACE, item(CARD), {"crop": "auto"}, of_the_card(crop=None)),
    "empty words take theirs back": (
        CARD,
        REPLACE,
        item(CARD),
        {"sizes": "", "credit": ""},
        of_the_card(sizes=None, credit=""),
    ),
    "a swap keeps the place and nothing of the picture": (CARD, REPLACE, NEW_PHOTO, {}, Decision(Cut(**PLACE), "50vw")),
    "a picture that comes back has its own focus and words": (
        CARD,
        REPLACE,
        Input("photo", earlier=OLDER),
        {},
        Decision(Cut(**PLACE, focus=(1, 1)), "50vw", "Older", "Al"),
    ),
    "another item's picture brings its words into this place": (
        CARD,
        REPLACE,
        item(OLDER),
        {},
        Decision(Cut(**PLACE, focus=(1, 1)), "50vw", "Older", "Al"),
    ),
    "a file that is added afresh has its own words, in a new place": (
        CARD,
        ADD,
        Input("photo", earlier=CARD),
        {},
        Decision(Cut(format="avif", **PICTURE), None, "Tea", "Jo"),
    ),
    "an item that is brought back is as it was": (CARD, ADD, item(CARD), {}, of_the_card()),
    "a rename takes the whole cut": (None, ADD, item(CARD), {}, of_the_card()),
    "a new item with a role takes the picture alone": (
        None,
        ADD,
        item(CARD),
        {"role": "hero"},
        Decision(Cut("hero", format="avif", **PICTURE), None, "Tea", "Jo"),
    ),
    "a new role drops what does not apply to it": (
        CARD,
        REPLACE,
        item(CARD),
        {"role": "social"},
        Decision(Cut("social", **PICTURE), None, "Tea", "Jo"),
    ),
    "a clip in a photo's place keeps role and shape": (CARD, REPLACE, NEW_CLIP, {}, Decision(Cut("card", (1, 1)))),
    "a photo in a scrub's place is content": (
        CLIP,
        REPLACE,
        NEW_PHOTO,
        {},
        Decision(Cut(aspect=(2, 1), format="avif")),
    ),
    "a photo's format does not turn a logo into pixels": (
        CARD,
        REPLACE,
        NEW_PHOTO,
        {"role": "logo"},
        Decision(Cut("logo")),
    ),
    "a new logo stays a logo": (LOGO, REPLACE, NEW_PHOTO, {}, Decision(Cut("logo"))),
}


@pytest.mark.parametrize("rule", RULES)
def test_what_a_version_keeps(rule):
    current, replace, source, arguments, expected = RULES[rule]
    assert decide(Request("a", replace=replace, arguments=arguments), source, current) == expected


@pytest.mark.parametrize(
    ("source", "request_", "words"),
    [
        (NEW_PHOTO, {"arguments": {"role": "scrub"}}, "scrub role does not apply to a photo"),
        (NEW_CLIP, {"arguments": {"role": "portrait"}}, "portrait role does not apply to a video"),
        (NEW_PHOTO, {"arguments": {"sound": True}}, "sound cannot apply to a photo"),
        (NEW_CLIP, {"arguments": {"role": "scrub", "sound": True}}, "sound cannot apply to a video of the role scrub"),
        (NEW_PHOTO, {"arguments": {"role": "icon", "aspect": (1, 1), "sizes": "1px"}}, "aspect and sizes cannot"),
        (NEW_PHOTO, {"arguments": {"role": "logo", "format": "avif"}}, "SVG or a WebP"),
        (STOCK, {"arguments": {"credit": "Me"}}, "This is stock"),
        (STOCK, {"own": True}, "very bytes"),
    ],
)
def test_what_is_refused(source, request_, words):
    with pytest.raises(Refusal, match=words):
        decide(Request("a", **request_), source, None)
