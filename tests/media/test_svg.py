import base64
import io
import re
from xml.etree import ElementTree

import pytest
from PIL import ExifTags, Image

from provider_mcp.core.errors import Refusal
from provider_mcp.media.plan import Size
from provider_mcp.media.svg import Svg, cleaning
from tests.support.logos import HALVES, svg
from tests.support.pictures import outcome, saved

RED, BLUE = (255, 0, 0, 255), (0, 0, 255, 255)
FULL = 'width="200" height="100"'


def opened(body, **framing):
    return Svg(io.BytesIO(body), **framing)


def sides(body, **framing):
    image = opened(body, **framing).draw(Size(200, 200))
    return [image.getpixel((x, image.height // 2)) for x in (5, image.width - 5)]


def embedded(picture):
    return f'<image {FULL} xlink:href="data:image/jpeg;base64,{base64.b64encode(picture).decode()}"/>'


@pytest.mark.parametrize(
    "active",
    [
        "<script>marker()</script>",
        '<script href="marker.js"/>',
        '<h:script xmlns:h="http://www.w3.org/1999/xhtml">marker()</h:script>',
        '<h:img xmlns:h="http://www.w3.org/1999/xhtml" src="marker.png"/>',
        '<g onload="marker()" ONCLICK="marker()" xml:base="marker/"/>',
        '<a xlink:href="javascript:marker()" ping="marker"><g/></a>',
        '<a><set attributeName="href" to="javascript:marker()"/></a>',
        '<image><animate attributeName="q:href" values="marker.png"/></image>',
        '<g><set attributeName="fill" to="url(marker.svg#a)"/></g>',
        """<g><animate attributeName="mask" values="';url(marker.svg#a);'"/></g>""",
        """<g><animate attributeName="mask" values="url('#;url(marker.svg#a);')"/></g>""",
        r"""<g><animate attributeName="cursor" values="'\3b url(marker.png),auto\3b '"/></g>""",
        '<switch><foreignObject><iframe src="marker.html"/></foreignObject></switch>',
        '<style>@import "marker.css"; @\\69mport url(marker.css);</style>',
        "<style>@font-face{font-family:a;src:url('marker.woff')}</style>",
        "<style>@media all{svg{background:u\\72l(marker.png)}}</style>",
        "<style>svg{background:ur<g/>l(marker.png)}</style>",
        "<style>svg{background:url(marker a.png)}</style>",
        "<g style=\"cursor:image-set('marker.png' 1x);mask:URL(marker.svg#a)\"/>",
        '<g style="mask:url(data:image/svg+xml,marker)" filter="url(marker.svg#a)"/>',
        "<metadata>marker</metadata><!-- marker --><?xml-stylesheet href='marker.css'?>",
    ],
)
def test_what_could_run_or_load_is_taken_out_and_the_picture_stays(active):
    written = opened(svg(active + HALVES)).written()
    assert b"marker" not in written
    assert sides(written) == [RED, BLUE]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("<script>a()</script>", "scripts"),
        ('<style>@import "fonts.css";</style>', "outside fonts"),
        ('<?xml-stylesheet href="colours.css"?>', "outside fonts or styles"),
        ("<text>Rose</text>", "live text"),
    ],
)
def test_what_may_look_different_is_noted(body, words):
    (note,) = opened(svg(body + HALVES)).notes
    assert words in note


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (svg('<image href="leaf.png"/>'), "links to leaf.png"),
        (svg('<image href="#leaf.png"/>'), "links to #leaf.png"),
        (svg('<use xlink:href="other.svg#a"/>'), "links to other.svg"),
        (svg('<filter><feImage href="leaf.png"/></filter>'), "links to leaf.png"),
        (svg(embedded(svg())), "no readable PNG"),
        (svg("<foreignObject/>"), "HTML"),
        (svg("<flowRoot>Rose</flowRoot>"), "flowed text"),
        (svg("<g>" * 200 + "</g>" * 200), "levels"),
        (svg("<g/>" * cleaning.MAX_ELEMENTS), "elements"),
        (svg(" " * cleaning.MAX_BYTES), "MiB"),
        (svg(f"<style>{'(' * 5000}</style>"), "nested"),
        (svg()[:-9], "well-formed"),
        (svg("&a;", prolog='<!DOCTYPE svg [<!ENTITY a SYSTEM "notes.txt">]>'), "well-formed"),
        (svg(attributes=""), "no size"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_that_would_lose_a_part_or_is_past_a_limit_is_refused(body, words):
    with pytest.raises(Refusal, match=words):
        opened(body)


def test_drawing_reads_no_file(tmp_path, monkeypatch):
    Image.new("RGB", (9, 9), "lime").save(tmp_path / "#leaf.png", "PNG")
    monkeypatch.chdir(tmp_path)
    body = (
        f'<filter id="f"><feImage href="#leaf.png" preserveAspectRatio="none"/></filter><rect {FULL} filter="url(#f)"/>'
    )
    assert sides(svg(HALVES + body)) == [RED, BLUE]


@pytest.mark.parametrize(
    "body",
    [
        svg(  # As Illustrator saves it.
            '<style type="text/css"><![CDATA[.st0{fill:url(#SVGID_1_);}]]></style><switch>'
            '<foreignObject requiredExtensions="&ns_ai;"><i:pgfRef xlink:href="#pgf"/></foreignObject>'
            '<g i:extraneous="self" id="Layer (1)"><linearGradient id="SVGID_1_"><stop offset=".5" stop-color="red"/>'
            f'<stop offset=".5" style="stop-color:blue"/></linearGradient><rect class="st0" {FULL}/></g></switch>',
            'xmlns:i="&ns_ai;" viewBox="0 0 200 100" xml:space="preserve"',
            '<?xml version="1.0" encoding="iso-8859-1"?><!DOCTYPE svg [<!ENTITY ns_ai "urn:illustrator">]>',
        ),
        svg(  # As Figma does.
            f'<rect {FULL} fill="var(--fill-0, blue)"/>'
            '<rect width="100" height="100" style="fill:red;fill:color(display-p3 0.92 0.2 0.14);fill-opacity:1;"/>'
        ),
        svg(  # As an optimiser leaves it, with one id twice.
            f'<mask id="a"><rect {FULL} fill="white"/></mask><g clip-path="url(#a)" mask="url(#a)">{HALVES}</g>'
            f'<clipPath id="a"><rect {FULL}/></clipPath>'
        ),
        svg(HALVES, 'width="52.9mm" height="26.45mm"'),
        b'\n<svg viewBox="0,0,200,100" width="100%">' + HALVES.encode() + b"</svg>",
    ],
    ids=["illustrator", "figma", "optimised", "millimetres", "out of a page"],
)
def test_editors_habits_keep_the_picture(body):
    drawing = opened(body)
    assert (drawing.size, drawing.notes, sides(drawing.written())) == ((200, 100), [], [RED, BLUE])


@pytest.mark.parametrize(
    "red",
    [
        '<rect fill="rgb(255 0 0 / 100%)"',
        '<rect style="fill:hsl(0deg 100% 50%)"',
        '<rect fill="hwb(0 0% 0%)"',
        '<rect fill="#f00 icc-color(SWOP, 0, 1, 1, 0)"',
        '<rect style="fill:red; fill:oklch(0.63 0.26 29)"',
        "<style>:root{fill:red}</style><rect",
    ],
)
def test_a_colour_is_drawn_as_a_browser_reads_it(red):
    body = svg(f"{red} {FULL}/>")
    assert (sides(body), opened(body).undrawable_colour()) == ([RED, RED], None)


@pytest.mark.parametrize("colour", ["oklch(0.63 0.26 29)", "color(display-p3 1 0 0)", "light-dark(red, blue)"])
async def test_a_colour_that_would_be_drawn_black_is_refused_but_in_a_vector(tools, colour):
    body = svg(f'<rect style="fill:{colour}" {FULL}/>')
    assert f"{colour.partition('(')[0]}() colours" in (await outcome(tools, body, "icon", role="icon"))["error"]
    assert (await outcome(tools, body, "logo", role="logo"))["status"] == "added"


def test_an_animation_keeps_its_values():
    values = 'values="rgb(1, 2, 3); url(#a);red"'
    assert values.encode() in opened(svg(f'<g><animate attributeName="fill" {values}/></g>')).written()


def test_text_keeps_its_words_and_spaces():
    written = opened(svg("<text>Rose <title>x</title>&amp;<tspan> Co</tspan> Ltd</text>")).written()
    assert "".join(ElementTree.fromstring(written).itertext()) == "Rose & Co Ltd"


def test_an_embedded_photo_loses_its_location():
    exif = Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (51, 30, 0)}
    written = opened(svg(embedded(saved(Image.new("RGB", (200, 100), "red"), exif=exif)))).written()
    assert not Image.open(io.BytesIO(base64.b64decode(re.search(rb'base64,([^"]+)', written)[1]))).getexif()
    assert sides(written)[0] == pytest.approx(RED, abs=6)


def test_it_is_rotated_and_then_cropped():
    assert sides(svg(), rotate=180) == [BLUE, RED]
    assert sides(svg(), rotate=90, crop=(0, 0, 1, 0.5)) == [RED, RED]
    assert sides(svg(), rotate=270, crop=(0, 0, 1, 0.5)) == [BLUE, BLUE]
    assert opened(svg(), crop=(0.5, 0, 1, 1)).size == (100, 100)
