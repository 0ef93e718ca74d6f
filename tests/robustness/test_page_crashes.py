"""A kill, a full disk and an I/O error at each system call of an update of pages, and of its undo."""

import json
import random
import shutil

import pytest

from tests.robustness import SOAK, traced
from tests.robustness.syscalls import TRACED, check_order, read_calls
from tests.robustness.test_crashes import FAULTS, succeeded
from tests.support.clients import SLUG
from tests.support.parts import need

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800 if SOAK else 300)]

SAMPLED = 6  # Outside a soak: this many calls, besides each that gives or takes a name.
PAGES = {
    "site/index.html": '<!doctype html><img src="media:a">',
    "site/team/index.html": '<!doctype html><a href="media:a">A</a>',
    "site/style.css": "a { background: url(media:a) }",
}


class Job:
    """An update or an undo, in a project whose other page had an earlier update."""

    def __init__(self, caller, folder, undo, named):
        self._caller, self._undo, self._named, self._strace = caller, undo, named, need("strace")
        self.project, self._start, self._log = folder / "projects" / SLUG, folder / "start", folder / "strace.log"
        self.project.mkdir(parents=True)
        (self.project / "a.jpg").write_bytes(traced.picture())
        items = [{"name": "a", "source": "a.jpg", "alt": "A"}]
        assert succeeded(caller.call("site_add_media", {"project_slug": SLUG, "items": items}))
        for pages in {"site/earlier.html": PAGES["site/index.html"]}, PAGES:
            for path, text in pages.items():
                (self.project / path).parent.mkdir(exist_ok=True)
                (self.project / path).write_text(text)
            self.old = self.pages()
            if pages is PAGES and not undo:
                shutil.copytree(self.project, self._start)
            assert self.call()["changed"] == len(pages)
        self.new = self.pages()
        if undo:
            shutil.copytree(self.project, self._start)
        self.reset()
        _, self.calls = self.run()

    def call(self, undo=False):
        return json.loads(self._caller.call("site_update_pages", {"project_slug": SLUG, "undo": undo}, self._named))

    def run(self, *options):
        strace = [self._strace, "-y", "-s0", "-o", str(self._log), f"--trace={TRACED}", *options]
        reply = self._caller.call("site_update_pages", {"project_slug": SLUG, "undo": self._undo}, self._named, strace)
        return reply, read_calls(self._log, self.project.parent)

    def reset(self):
        shutil.rmtree(self.project)
        shutil.copytree(self._start, self.project)

    def pages(self):
        files = (path for path in (self.project / "site").rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in files}


@pytest.fixture(scope="module", params=[(False, False), (False, True), (True, False)], ids=["update", "named", "undo"])
def job(tmp_path_factory, request):
    folder = tmp_path_factory.mktemp("page-crashes").resolve()
    caller = traced.Caller(folder)
    yield Job(caller, folder, *request.param), request.param[0]
    caller.close()


@pytest.mark.parametrize("fault", FAULTS)
def test_each_page_is_old_or_new_and_a_repeat_finishes_what_one_undo_takes_back(job, fault):
    job, is_undo = job
    points = [call for call in job.calls if call.name != "close"]
    if not SOAK:
        naming = [call for call in points if call.name in ("linkat", "renameat")]
        points = naming + random.Random(fault).sample(points, SAMPLED)
    mixed = 0
    for point in points:
        job.reset()
        reply, _ = job.run(f"--inject={point.name}:{FAULTS[fault].format(point.number)}")
        pages, wanted = job.pages(), job.old if is_undo else job.new
        assert pages.keys() == job.old.keys(), point.line
        assert all(content in (job.old[path], job.new[path]) for path, content in pages.items()), point.line
        assert pages == wanted or not succeeded(reply), point.line
        mixed += pages not in (job.old, job.new)

        job.call(is_undo)
        assert job.pages() == wanted, point.line
        assert not list(job.project.glob("*staging*")), point.line
        assert "left" not in job.call(undo=True) and job.pages() == job.old, point.line
    print(f"\n{fault} at {len(points)} calls; {mixed} left old and new pages side by side")
    assert mixed


def test_the_old_pages_are_safe_before_any_is_replaced(job):
    job, is_undo = job
    archive = [] if is_undo else [job.project / ".neural-labs/undo/unfinished.zip"]
    check_order(job.calls, {job.project / path: archive for path in PAGES}, finished=True)
