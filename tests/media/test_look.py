"""Knowing a picture by its look: every copy is known, and nothing is taken for what it is not."""

import io
import random

import pytest
from PIL import Image, ImageDraw, ImageOps

from provider_mcp.demo.simulator import footage, scenery
from provider_mcp.media import gallery
from provider_mcp.media.gallery import Gallery, Known
from provider_mcp.media.look import look_of, thumbnail
from tests.support.copies import cropped, encoded, lettered, photo, shared_photos, side_by_side, tinted

COPIES = {
    "resized": lambda picture: ImageOps.contain(picture, (400, 400)),
    "thumbnail": lambda picture: ImageOps.fit(picture, (150, 150)),
    "card": lambda picture: ImageOps.fit(picture, (400, 300)),
    "social": lambda picture: ImageOps.fit(picture, (600, 315)),
    "upright": lambda picture: ImageOps.fit(picture, (270, 480)),
    "three quarters": lambda picture: cropped(picture, 0.75, 1, at=(0.2, 0.7)),
    "mirrored": lambda picture: ImageOps.mirror(cropped(picture, 0.9)),
    "stretched": lambda picture: picture.resize((400, 400)),
    "tinted": tinted,
}
# Of the real photos, two are a small thing on a dark ground, and most of these copies leave too little of them.
HARD_COPIES = {
    "half": lambda picture: cropped(picture, 0.5),
    "a third": lambda picture: cropped(picture, 0.35),
    "banner": lambda picture: cropped(picture, 1, 4),
    "avatar": lambda picture: ImageOps.fit(picture, (48, 48)),
    "padded": lambda picture: ImageOps.pad(picture, (400, 500)),
    "lettered": lettered,
}


def file(picture):
    return io.BytesIO(encoded(picture))


def known(picture, *makers, is_composite=False):
    return Known(look_of(file(picture)), frozenset(makers), is_composite)


def makers(among, picture, which="best"):
    grey = thumbnail(file(picture))
    return {maker for match in (getattr(among.find(grey), which) if grey else ()) for maker in match.makers}


@pytest.fixture(scope="module", params=["real", "made up", pytest.param("simulated", marks=pytest.mark.slow)])
def photos(request):
    """The simulator's scenes share a composition, and two of the real photos a sitter and a wall."""
    if request.param == "real":
        pictures = shared_photos()
    elif request.param == "made up":
        pictures = {str(seed): photo(seed) for seed in range(12)}
    else:
        pictures = {str(scene): scenery.paint(scene, (750, 500)) for scene in range(scenery.SCENES)}
    return pictures, Gallery(known(picture, name) for name, picture in pictures.items())


@pytest.mark.parametrize("kind", COPIES)
def test_every_copy_is_known_and_like_no_other_photo(photos, kind):
    pictures, among = photos
    found = {name: makers(among, COPIES[kind](picture), "matches") for name, picture in pictures.items()}
    assert found == {name: {name} for name in pictures}


@pytest.mark.parametrize("kind", HARD_COPIES)
def test_most_hard_copies_are_known_and_none_is_mistaken(photos, kind):
    pictures, among = photos
    found = {name: makers(among, HARD_COPIES[kind](picture), "matches") for name, picture in pictures.items()}
    assert all(each <= {name} for name, each in found.items())
    print(kind, sum(map(bool, found.values())), "of", len(pictures))
    assert sum(map(bool, found.values())) >= 0.7 * len(pictures)


def test_plain_pictures_have_no_look():
    ramp = Image.linear_gradient("L")
    stripes = ramp.point(lambda level: 255 * (level // 16 % 2))
    for picture in Image.new("RGB", (600, 400), "teal"), ramp, ramp.rotate(90), stripes, photo(0).resize((900, 3)):
        assert look_of(file(picture)) is None


def test_what_cannot_be_decoded_has_no_look():
    clip = footage.mp4(footage.panning(0, 320, 180, 3))
    for data in b"", b"<svg/>", encoded(photo(0))[:2000], clip[:100]:
        assert look_of(io.BytesIO(data)) is None


@pytest.mark.slow
def test_logos_match_nothing(photos):
    _, among = photos
    chance = random.Random(2)
    for number in range(60):
        width, height = chance.choice([(256, 256), (400, 120), (64, 64), (600, 400)])
        ground, ink = chance.choice([("white", "black"), ("black", "white"), ("#223", "#fc0")])
        logo, size = Image.new("RGB", (2 * width, 2 * height), ground), min(width, height) * chance.uniform(0.1, 0.9)
        if number % 2:
            ImageDraw.Draw(logo).regular_polygon((width, height, size), chance.choice([3, 4, 6, 40]), fill=ink)
        else:
            words = chance.choice(["LAUGH", "30", "Cafe", "O"])  # Two of the real photos are such neon signs.
            ImageDraw.Draw(logo).text((width, height), words, ink, anchor="mm", font_size=size)
        assert not makers(among, logo.reduce(2), "matches")


def test_a_look_is_small_whatever_the_picture():
    noise = Image.frombytes("L", (128, 128), random.Random(0).randbytes(128 * 128))
    for picture in photo(0), photo(0, (6000, 400)), noise:
        look = look_of(file(picture))
        assert look.startswith("data:image/webp;base64,") and len(look) <= 3100


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "AVIF", "GIF"])
def test_any_format_is_known(kind):
    among = Gallery([known(photo(0), "a")])
    assert among.find(thumbnail(io.BytesIO(encoded(cropped(photo(0)), kind)))).best


def test_a_clip_is_known_by_its_first_frame():
    among = Gallery([Known(look_of(io.BytesIO(footage.mp4(footage.panning(1, 640, 360, 3)))), frozenset("a"))])
    for scene, same in (1, True), (2, False):
        assert bool(among.find(thumbnail(io.BytesIO(footage.mp4(footage.panning(scene, 320, 180, 3))))).best) == same


def test_a_collage_shows_both_and_its_half_only_one():
    both = side_by_side(photo(0), photo(1))
    among = Gallery([known(photo(0), "a"), known(photo(1), "b"), known(both, "a", "b")])
    assert makers(among, tinted(both)) == {"a", "b"}
    assert makers(among, both.crop((300, 0, 600, 400))) == {"b"}


def test_the_owners_half_of_an_edit_is_not_stock():
    edit = side_by_side(photo(0), photo(1))
    among = Gallery([known(edit, "stock", is_composite=True)])
    assert makers(among, cropped(edit, 0.9)) == {"stock"}
    assert not makers(among, edit.crop((300, 0, 600, 400)))


def test_the_closer_of_two_like_photos_wins_and_twins_are_a_tie():
    retouched = photo(0).copy()
    retouched.paste(photo(1).crop((0, 0, 130, 110)), (200, 100))
    among = Gallery([known(photo(0), "stock"), known(retouched, "owner")])
    assert makers(among, cropped(retouched), "matches") == {"stock", "owner"}
    assert makers(among, cropped(retouched)) == {"owner"}
    assert Gallery([known(photo(0), "a"), known(photo(0), "b")]).find(thumbnail(file(cropped(photo(0))))).tied


def test_a_spoilt_look_is_passed_over():
    sound = known(photo(0), "a")
    spoilt = [Known(look, frozenset("b")) for look in ("", "é", sound.look[:200], "data:image/webp;base64,AAAA")]
    assert makers(Gallery([*spoilt, sound]), photo(0)) == {"a"}
    assert not makers(Gallery(spoilt), photo(0))


@pytest.mark.slow
def test_a_stranger_is_compared_with_a_few_however_many_are_known(monkeypatch):
    among, compared = Gallery(known(scenery.paint(scene, (300, 200)), str(scene)) for scene in range(40)), []
    monkeypatch.setattr(gallery, "compare", lambda *pair: compared.append(pair))
    assert not makers(among, scenery.paint(99, (300, 200)))
    assert 0 < len(compared) <= 8
