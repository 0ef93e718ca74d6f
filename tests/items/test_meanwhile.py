"""What someone else changes while a call is at work is never lost, and never half used."""

from provider_mcp.items import add, originals
from provider_mcp.store.transaction import Transaction


def before_each(monkeypatch, owner, name, meddle):
    real = getattr(owner, name)

    def after_meddling(*args, **kwargs):
        meddle()
        return real(*args, **kwargs)

    monkeypatch.setattr(owner, name, after_meddling)


async def test_a_file_saved_just_before_it_would_be_replaced_stays(studio, monkeypatch):
    await studio.add("a", source=studio.photo("a.jpg", (90, 60)))
    saved = studio.assets / "a-90.avif"
    before_each(monkeypatch, Transaction, "supersede", lambda: saved.write_bytes(b"an hour's work"))
    assert "a-90.avif has changed" in await studio.refused("a", source=studio.photo("b.jpg", (90, 60)), replace=True)
    assert saved.read_bytes() == b"an hour's work"


async def test_a_file_deleted_after_the_item_was_found_whole_is_made_again(studio, monkeypatch):
    await studio.add("a", source=studio.photo("a.jpg", (90, 60)))
    whole = studio.files()
    before_each(monkeypatch, add, "commit", lambda: (studio.assets / "a-90.avif").unlink(missing_ok=True))
    await studio.add("a", source="a")
    assert studio.files() == whole


async def test_a_source_that_changes_while_it_is_read_is_refused(studio, monkeypatch):
    source, other = (studio.project / studio.photo(name, (90, 60)) for name in ("a.jpg", "b.jpg"))
    before_each(monkeypatch, originals, "obtain", lambda: source.write_bytes(other.read_bytes()))
    assert "changed while it was read" in await studio.refused("a", source="a.jpg")
    assert not (studio.project / ".neural-labs").exists()
