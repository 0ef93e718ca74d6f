"""A record as format 2 was first written. Every later release must open it unchanged."""

from tests.support.clients import SLUG, snapshot

PIXEL = bytes.fromhex("474946383961010001000000002c00000000010001000002024401003b")
DIGEST = "50c0e1ddfab414db2b257889e1d0b5937e742b17b4f2fea532a68030035a81c4"
RECORD = """{
  "provider": "pexels",
  "kind": "video",
  "mediaId": 20,
  "query": "lake",
  "pageUrl": "https://www.pexels.com/video/lake-20/",
  "sourceUrl": "https://videos.pexels.com/video-files/20/1_1280_720_25fps.mp4",
  "creator": {"name": "Simulated Studio", "url": "https://www.pexels.com/@simulated-studio"},
  "attributionText": "Video by Simulated Studio on Pexels",
  "license": {"name": "Pexels License", "url": "https://www.pexels.com/license/"},
  "schemaVersion": 2,
  "relativePath": "site/assets/pixel.gif",
  "bytes": 29,
  "blake3": "50c0e1ddfab414db2b257889e1d0b5937e742b17b4f2fea532a68030035a81c4",
  "sha256": "1f117ab884befddb6b06149ee2aa019d76d02b8635c49d734031d69d2d0d7f93",
  "mediaType": "image/gif",
  "width": 1,
  "height": 1,
  "downloadedAt": "2027-01-04T12:00:00.000Z",
  "derivedFrom": "1111111111111111111111111111111111111111111111111111111111111111",
  "recipe": {"tool": "site_add_media", "format": "webp", "crop": "card", "focus": [0.5, 0.25], "width": 1},
  "trimmedToSeconds": 12.5
}"""


async def test_format_2_is_credited_audited_and_inherited_from(tools):
    stored = tools.project / f".neural-labs/media/{DIGEST}/0123456789abcdef.json"
    for path, data in (stored, RECORD.encode()), (tools.assets / "pixel.gif", PIXEL):
        path.parent.mkdir(parents=True)
        path.write_bytes(data)
    before = snapshot(stored.parent)
    (tools.assets / "edit.gif").write_bytes(PIXEL + b"edited")
    paths = {"relative_path": "site/assets/edit.gif", "source_path": "site/assets/pixel.gif"}
    await tools.ok("site_record_edit", project_slug=SLUG, **paths)
    page = "<img alt src=assets/pixel.gif><img alt src=assets/edit.gif>"
    (tools.site / "index.html").write_text(page)

    credits = (await tools.ok("site_media_credits", project_slug=SLUG))["credits"]
    (tools.site / "index.html").write_text(page + credits)

    assert 'Video by <a href="https://www.pexels.com/@simulated-studio">Simulated Studio</a>' in credits
    assert (await tools.ok("site_media_audit", project_slug=SLUG))["findings"] == []
    assert tools.records()["site/assets/edit.gif"]["derivedFrom"] == DIGEST
    assert snapshot(stored.parent) == before
