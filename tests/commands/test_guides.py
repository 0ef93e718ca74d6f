"""Runs the README's job and each guide as it is written, on the files that it says the reader has."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from provider_mcp.demo.launch import scratch_environment
from tests.support import logos
from tests.support.parts import PARTS, PATH, ROOT, need
from tests.support.pictures import halves

pytestmark = pytest.mark.slow

BUILDERS = {"Astro": "astro", "React": "vite"}
# What `npm create vite` leaves, as far as the guide does not replace it.
VITE_FILES = {
    "index.html": '<!doctype html><div id="root"></div><script type="module" src="/src/main.jsx"></script>',
    "src/main.jsx": """import { createRoot } from "react-dom/client";
import App from "./App.jsx";
createRoot(document.getElementById("root")).render(<App />);""",
}


def steps(page):
    """Each heading with its shell code. A block after "Save this as `PATH`:" becomes code that writes that file."""
    tokens = MarkdownIt().parse((ROOT / page).read_text())
    heading = ""
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            heading = tokens[index + 1].content
        elif token.type == "fence" and token.info == "sh":
            yield heading, token.content
        elif token.type == "fence":
            path = shlex.quote(re.search(r"Save this[^:]* as\s`(.+)`:$", tokens[index - 2].content)[1])
            yield heading, f'mkdir -p "$(dirname {path})" && printf %s {shlex.quote(token.content)} > {path}\n'


@pytest.fixture
def follow(tmp_path):
    """Runs a page's steps in one shell, which stops at the first failure. Gives what they printed."""
    pictures = tmp_path / "Pictures"
    pictures.mkdir()
    halves((480, 320)).save(pictures / "shop.jpg")
    halves((400, 320)).save(pictures / "loaves.jpg")
    halves((480, 240)).save(pictures / "buns.jpg")
    (pictures / "logo.svg").write_bytes(logos.svg())
    programs = os.pathsep.join([str(Path(sys.executable).parent), PATH])
    quiet = {"ASTRO_TELEMETRY_DISABLED": "1", "npm_config_update_notifier": "false"}
    environment = scratch_environment(tmp_path, {"HOME": str(tmp_path), "PATH": programs} | quiet)

    def run(page, folder, keep=lambda heading: True):
        script = "".join(code for heading, code in steps(page) if keep(heading))
        done = subprocess.run(["bash", "-exc", script], cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def write(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


def test_the_readmes_job(follow, tmp_path):
    printed = follow("README.md", tmp_path, keep=lambda heading: heading == "Put a photo in a page")

    page = (tmp_path / "bakery/site/index.html").read_text()
    assert "<picture>" in page and 'alt="Loaves on a rack"' in page
    assert "assets/hero-phone-" in page and "assets/hero-400.webp" in page
    assert "Audit passed: no findings" in printed


def test_a_new_site(follow, tmp_path):
    printed = follow("docs/guides/new-site.md", tmp_path)

    page = (tmp_path / "bakery/site/index.html").read_text()
    assert 'alt="A tray of buns"' in page and "The shop at dawn" not in page
    assert 'width="320" height="320"' in page
    assert ">Photo by the baker</li>" in page and "apple-touch-icon" in page
    assert printed.count("Audit passed: no findings") == 3


def test_an_existing_site(follow, tmp_path):
    site = tmp_path / "old"
    write(site, {"index.html": '<!doctype html><title>Bakery</title><img src="img/Rye%20Loaf.JPG" alt="Rye">'})
    (site / "img").mkdir()
    halves().save(site / "img/Rye Loaf.JPG", quality=100)
    for arguments in ["init"], ["add", "."]:
        subprocess.run([need("git"), *arguments], cwd=site, check=True, capture_output=True)

    printed = follow("docs/guides/existing-site.md", site)

    page = (site / "index.html").read_text()
    assert "assets/rye-loaf-480.avif" in page and 'alt="A tray of buns"' in page and "img/Rye" not in page
    assert "Adopted 1 picture" in printed
    assert (site / "img/Rye Loaf.JPG").is_file()


@pytest.mark.parametrize("kind", BUILDERS)
def test_astro_and_react(follow, tmp_path, kind):
    need(BUILDERS[kind])
    project = tmp_path / "app"
    write(project, {"package.json": f'{{"type": "module", "scripts": {{"build": "{BUILDERS[kind]} build"}}}}'})
    write(project, VITE_FILES if kind == "React" else {})
    (project / "node_modules").mkdir()
    for part in "builders", "react":
        for package in (PARTS / part / "node_modules").glob("[!.]*"):
            (project / "node_modules" / package.name).symlink_to(package)

    others = BUILDERS.keys() - {kind}
    printed = follow("docs/guides/astro-and-react.md", project, keep=lambda heading: heading not in others)

    built = "".join(path.read_text() for path in (project / "dist").rglob("*") if path.suffix in (".html", ".js"))
    for expected in "/assets/logo.svg", "/assets/hero-480.avif", "/assets/bread-400.avif", "Photo by the baker":
        assert expected in built
    assert "Audit passed: no findings" in printed
    assert "srcSet=" in printed
