"""A kill, a full disk and an I/O error at each system call that a tool makes while it changes a project."""

import errno
import json
import os
import random
import re
import shutil
from collections import Counter, defaultdict

import pytest
from blake3 import blake3

from provider_mcp.sources.selection import Selection, Selections
from provider_mcp.state.signing_key import load_signing_key
from tests.robustness import SOAK, traced
from tests.robustness.syscalls import TRACED, check_order, read_calls
from tests.support.clients import SLUG
from tests.support.copies import cropped, encoded, photo
from tests.support.parts import need

SAMPLED = 8  # Outside a soak: this many calls, besides the first, the first and last changes, the next, and renames.
JOBS = "download", "batch", "edit", "replacement", "removal"
FAULTS = {
    "kill": "signal=KILL:when={}",
    "ENOSPC": "error=ENOSPC:when={}",
    "EIO": "error=EIO:when={}",
    "lasting EIO": "error=EIO:when={}+",  # So that undoing fails too.
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("crashes").resolve()


@pytest.fixture(scope="module")
def caller(folder):
    started = traced.Caller(folder)
    yield started
    started.close()


class Job:
    """One tool call, the project before it, and what it does when nothing goes wrong."""

    def __init__(self, caller, folder, kind, named):
        self._caller, self._named, self._strace = caller, named, need("strace")
        self._log, self._start = folder / "strace.log", folder / "start"
        self.project = folder / "projects" / SLUG
        self._state = folder / "state"
        self._selections = Selections(load_signing_key(self._state))
        for path in (self.project, self._start):
            shutil.rmtree(path, ignore_errors=True)
        self.project.mkdir(parents=True)
        self._tool, self._arguments = getattr(self, f"_{kind}")()
        self.before = self.files()
        shutil.copytree(self.project, self._start)

        assert succeeded(caller.call(self._tool, self._arguments, named))  # Loads what the call imports.
        self.reset()
        self.reply, self.calls = self.run()
        self.after = self.files()
        new = {path: self.after[path] for path in self.after.keys() - self.before.keys()}
        entries = {self.project / path: facts for path, facts in new.items() if path.startswith(".neural-labs/items")}
        self.needs = defaultdict(list)
        for path, facts in new.items():
            if path.startswith(".neural-labs/media") and self.before.get(facts["relativePath"]) != facts["blake3"]:
                self.needs[self.project / facts["relativePath"]].append(self.project / path)
        for entry, facts in entries.items():
            originals = [f".neural-labs/originals/{item['original']}" for item in facts["items"]]
            self.needs[entry] = [self.project / path for path in originals if path in new]
            for path in self.before | self.after:
                if path.startswith(f"site/assets/{facts['name']}"):
                    self.needs[self.project / path].append(entry)

    def _download(self, name="new/photo.jpg", media_id=traced.PHOTO_ID):
        where = {"project_slug": SLUG, "relative_path": f"site/assets/{name}"}
        return "pexels_download_media", {
            "download_token": self._selections.sign(Selection("pexels", "photo", media_id, "none")),
            **where,
        }

    def _batch(self):
        media = ("photo", traced.PHOTO_ID), ("video", traced.VIDEO_ID)
        items = [
            {"download_token": self._selections.sign(Selection("pexels", *each, "none")), "name": each[0]}
            for each in media
        ]
        return "site_add_media", {"project_slug": SLUG, "items": items}

    def _edit(self):
        """The hardest edit: in place, of a collage, which needs a record for each of its two pieces."""

        def edit(source):
            paths = {"relative_path": "site/assets/both.jpg", "source_path": f"site/assets/{source}"}
            return "site_record_edit", {"project_slug": SLUG, **paths}

        collage = self.project / "site/assets/both.jpg"
        for media_id in (30, 40):
            assert succeeded(self._caller.call(*self._download(f"{media_id}.jpg", media_id)))
        collage.write_bytes(encoded(photo(0)))
        for source in ("30.jpg", "40.jpg"):
            assert succeeded(self._caller.call(*edit(source)))
        collage.write_bytes(encoded(cropped(photo(0))))
        return edit("both.jpg")

    def _replacement(self):
        """With a file of the owner's. Some files are new, some take the place of others, and some go."""
        assert succeeded(self._caller.call(*self._batch()))
        (self.project / "own.jpg").write_bytes(traced.picture("red", (520, 90)))
        items = [{"name": "photo", "source": "own.jpg", "replace": True}]
        return "site_add_media", {"project_slug": SLUG, "items": items}

    def _removal(self):
        assert succeeded(self._caller.call(*self._batch()))
        return "site_remove_media", {"project_slug": SLUG, "names": ["photo", "video"]}

    def reset(self):
        shutil.rmtree(self.project)
        shutil.copytree(self._start, self.project)
        for path in self._state.glob("cache*"):  # What a fault leaves of it could change the count of calls.
            path.unlink()

    def run(self, *options):
        strace = [self._strace, "-y", "-s0", "-o", str(self._log), f"--trace={TRACED}", *options]
        reply = self._caller.call(self._tool, self._arguments, self._named, strace)
        return reply, read_calls(self._log, self.project.parent)

    def files(self):
        """Each file's digest, or for a record its fields less the time."""
        return {
            str(path.relative_to(self.project)): (
                json.loads(path.read_bytes()) | {"downloadedAt": None}
                if path.suffix == ".json"
                else blake3(path.read_bytes()).hexdigest()
            )
            for path in self.project.rglob("*")
            if not path.is_dir()
        }

    def shape(self):
        return tuple(sorted(re.sub(r"staging-\w+", "staging", str(path)) for path in self.project.rglob("*")))

    def check_nothing_is_partial(self):
        """Says how far the call got."""
        files = {path: facts for path, facts in self.files().items() if "staging" not in path or "/" in path}
        for path in files | self.before:
            assert files.get(path) in (self.before.get(path), self.after.get(path)), "a partial or stray file"
            assert path in files or path not in self.after, "an earlier file is gone"
            if files.get(path) != self.before.get(path):
                assert all(needed.exists() for needed in self.needs.get(self.project / path, ())), "a bare asset"
        return "nothing" if files == self.before else "all" if files == self.after else "part"


def succeeded(reply):
    return bool(reply) and "Error: " not in reply


@pytest.fixture(scope="module", params=[(kind, named) for kind in JOBS for named in (False, True)], ids=str)
def job(caller, folder, request):
    return Job(caller, folder, *request.param)


def points(job, fault):
    # Linux frees a descriptor even when close fails, which strace cannot imitate. Only a written file's can fail.
    calls = [call for call in job.calls if call.name != "close" or re.search("deleted|staging", call.line)]
    if SOAK:
        return calls
    links = [index for index, call in enumerate(calls) if call.name in ("linkat", "renameat", "unlinkat")]
    renames = [index for index in links if calls[index].name == "renameat"]
    chosen = {0, links[0], links[-1], links[-1] + 1, *renames, *random.Random(fault).sample(range(len(calls)), SAMPLED)}
    return [call for index, call in enumerate(calls) if index in chosen]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_at_any_call_leaves_nothing_partial_and_a_retry_completes(job, fault):
    outcomes, retries = Counter(), {}
    for point in points(job, fault):
        job.reset()
        reply, calls = job.run(f"--inject={point.name}:{FAULTS[fault].format(point.number)}")
        try:
            (hit,) = (call for call in calls if call[:2] == point[:2])
            assert not hit.succeeded
            outcome = job.check_nothing_is_partial()
            if fault == "kill":
                assert reply is None
            elif succeeded(reply):
                assert outcome == "all"
            else:
                assert os.strerror(getattr(errno, fault.split()[-1])) in reply
            check_order(calls, job.needs, finished=succeeded(reply))
            outcomes[outcome] += 1

            if (shape := job.shape()) not in retries:
                reply, retries[shape] = job.run()
                assert reply == job.reply
                assert job.files() == job.after, "the retry left something over, or undone"
            check_order(calls + retries[shape], job.needs, finished=True)
        except BaseException as failure:
            failure.add_note(f"{fault} at {point.line}")
            raise
    print(f"\n{fault} at {outcomes.total()} calls left {dict(outcomes)}; {len(retries)} distinct states retried")
    assert outcomes["nothing"]


def test_each_sync_comes_before_what_depends_on_it(job):
    check_order(job.calls, job.needs, finished=True)
    links, renames = ([call for call in job.calls if call.name == name] for name in ("linkat", "renameat"))
    assert len(links) == len([path for path in job.after if job.after[path] != job.before.get(path)])
    assert len(renames) == len([path for path in job.after if job.after[path] != job.before.get(path, job.after[path])])


def test_the_order_check_misses_no_sync_of_a_file_or_of_the_folder_that_names_it(job):
    synced = {call.target for call in job.calls if call.name == "fsync"}
    made = [job.project / path for path in job.after | job.before if job.after.get(path) != job.before.get(path)]
    needed = {path.parent for path in made} | {path for path in synced if not path.is_dir()}
    assert needed
    for target in needed:
        with pytest.raises(AssertionError, match="before"):
            rest = [call for call in job.calls if call.name != "fsync" or call.target != target]
            check_order(rest, job.needs, finished=True)
