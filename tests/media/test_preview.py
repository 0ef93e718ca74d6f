import base64
import io
import os
import random
from pathlib import Path

import pytest
from PIL import Image

from tests.support.clients import snapshot


def jpeg(image):
    output = io.BytesIO()
    image.save(output, "JPEG", quality=95)
    return output.getvalue()


@pytest.mark.parametrize(("photos", "videos"), [(1, 0), (20, 0), (0, 20), (11, 9)])
async def test_a_sheet_keeps_its_limits_even_of_pure_noise(tools, web, photos, videos):
    noise = Image.frombytes("RGB", (400, 267), random.Random(0).randbytes(400 * 267 * 3))
    web.reply("images.pexels.com", content=jpeg(noise))
    tokens = (await tools.tokens(limit=20))[:photos] + (await tools.tokens("videos", limit=20))[:videos]
    random.Random(0).shuffle(tokens)
    found = await tools.ok("pexels_preview_media", download_tokens=tokens)
    assert len(tools.text) <= 1200 + len(str(tools.root))
    assert found["tokens"] == {str(number): token for number, token in enumerate(tokens, start=1)}
    path = Path(found["path"])
    assert path.parent == tools.root / ".previews"
    assert path.stat().st_size < 300_000
    with Image.open(path) as sheet:
        assert sheet.format == "JPEG"
        assert max(sheet.size) <= 1200


async def test_a_video_shows_start_middle_and_end_and_the_sheet_comes_inline(tools, web):
    colours = {0: (200, 0, 0), 7: (0, 200, 0), 14: (0, 0, 200)}
    for number, colour in colours.items():
        web.reply(f"preview-{number}.jpg", content=jpeg(Image.new("RGB", (400, 225), colour)))
    result = await tools.raw("pexels_preview_media", download_tokens=[await tools.token("videos")])
    assert result.structured_content is None
    inline = base64.b64decode(result.content[1].data)
    assert [inline] == [path.read_bytes() for path in (tools.root / ".previews").iterdir()]
    sheet = Image.open(io.BytesIO(inline))
    for x, colour in zip((200, 600, 1000), colours.values(), strict=True):
        assert sheet.getpixel((x, 133)) == pytest.approx(colour, abs=8)


async def test_one_missing_picture_is_marked_and_all_missing_is_an_error(tools, web):
    tokens = (await tools.tokens())[:3]
    await tools.ok("pexels_preview_media", download_tokens=tokens[1:2])
    web.reply(web.requests[-1].url.path, status=404)
    assert (await tools.ok("pexels_preview_media", download_tokens=tokens))["unavailable"] == [2]
    assert "HTTP 404" in await tools.error("pexels_preview_media", download_tokens=tokens[1:2])
    assert "Token 2 " in await tools.error("pexels_preview_media", download_tokens=[tokens[0], "x"])


async def test_the_folder_prunes_its_own_sheets_only(tools):
    folder = tools.root / ".previews"
    folder.mkdir()
    for number in range(70):
        (folder / f"{number:012x}.jpg").touch()
    for name in ("ffffffffffff.jpg", "mine.jpg"):
        (folder / name).touch()
        os.utime(folder / name, (0, 0))
    await tools.ok("pexels_preview_media", download_tokens=[await tools.token()])
    names = {path.name for path in folder.iterdir()}
    assert (len(names), "mine.jpg" in names, "ffffffffffff.jpg" in names) == (51, True, False)


async def test_a_symlinked_folder_is_refused(tools):
    (tools.root / ".previews").symlink_to(tools.project)
    assert "symlink" in await tools.error("pexels_preview_media", download_tokens=[await tools.token()])
    assert snapshot(tools.project) == {}
