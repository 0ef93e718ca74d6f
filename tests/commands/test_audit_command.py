import json

import pytest

from tests.support.clients import SLUG


def test_the_options_of_the_audit_and_the_credits(run, tmp_path):
    (dist := tmp_path / "projects" / SLUG / "dist").mkdir(parents=True)
    (dist / "index.html").write_text("<a href=/shop/api/a>A</a><a href=https://jo.example/shop/blog/b>B</a>")
    options = "audit", SLUG, "--directory", "dist", "--site-url", "jo.example/shop", "--ignore", "/api/*"
    failed = run(*options)
    assert (failed.returncode, failed.stdout.count("broken_reference"), "/blog/b" in failed.stdout) == (1, 1, True)
    assert run(*options, "--ignore", "/shop/blog").stdout.endswith("\nAudit passed: no findings.\n")
    assert run("audit", SLUG, "--site-url", "not one").stderr.startswith("Error: --site-url must be a web address")
    assert run("credits", SLUG, "--directory", "dist").returncode == 0


@pytest.mark.slow
def test_update(run, tmp_path):
    (project := tmp_path / "My_Site").mkdir()
    (project / "neural-labs.toml").write_text('site = "."\nexclude = [".neural-labs"]')
    (page := project / "index.html").write_text(text := '<!doctype html><p class="media-credits">Old</p>')

    def update(*options):
        return run("update", "--project", project, *options)

    assert update("--dry-run").stdout.endswith("index.html\nWould change 1 file.\n") and page.read_text() == text
    done = update()
    assert (done.returncode, done.stdout.splitlines()[-1], "Old" in page.read_text()) == (0, "Changed 1 file.", False)
    assert json.loads(update("--undo", "--json").stdout)["changed"] == 1 and page.read_text() == text
    page.write_text('<!doctype html><img src="media:absent" alt="">')
    failed = update()
    assert failed.returncode == 1 and "media:absent names no item" in failed.stdout
    assert update("--undo", "--adopt").stderr.startswith("Error: Invalid arguments: adopt and undo")
