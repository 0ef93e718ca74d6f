"""Podman with a store of its own, and a base image made here, since tests pull nothing from a registry."""

import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.parts import PATH, need
from tests.workspace.deployment import wait_for
from tests.workspace.enclosure import enclosure

BASE = "localhost/base:bookworm"
PYTHON_BASE = "localhost/python:bookworm"
CGROUPS = "libpod_parent", "libpod_parent/conmon", "*/libpod_parent", "*/libpod_parent/conmon"


def run(*command, check=True, text=True, **options):
    result = subprocess.run(command, capture_output=True, text=text, **options)
    assert not check or result.returncode == 0, f"{command}\n{result.stdout[-3000:]}\n{result.stderr[-3000:]}"
    return result


class Podman:
    def __init__(self, folder, enclosed):
        self.folder = folder
        self.store = folder / "store"
        self._enclosed = enclosed
        self._command = [*enclosed, need("podman")]
        settings = folder / ".config/containers"
        settings.mkdir(parents=True)
        (folder / "tmp").mkdir()
        (settings / "policy.json").write_text(json.dumps({"default": [{"type": "insecureAcceptAnything"}]}))
        (settings / "storage.conf").write_text(
            f'[storage]\ndriver="overlay"\ngraphroot="{self.store}"\nrunroot="{folder}/run"\n'
        )
        (settings / "containers.conf").write_text(
            f'[engine]\ncgroup_manager="cgroupfs"\nevents_logger="file"\n'
            f'tmp_dir="{folder}/tmp/libpod"\nimage_copy_tmp_dir="{folder}/tmp"\n'
            f'[network]\nnetwork_config_dir="{folder}/net"\nfirewall_driver="nftables"\n'
            f'[containers]\ndefault_ulimits=["nofile=4096:4096","nproc=4096:4096"]\n'
        )
        self.env = {
            "PATH": PATH,
            "HOME": str(folder),
            "TMPDIR": str(folder / "tmp"),
            "CONTAINERS_CONF": str(settings / "containers.conf"),
            "CONTAINERS_STORAGE_CONF": str(settings / "storage.conf"),
            "PODMAN_IGNORE_CGROUPSV1_WARNING": "1",
        }

    def __call__(self, *arguments, **options):
        return run(*self._command, *arguments, env=self.env, **options)

    def serve(self):
        """Serve Docker's API until the enclosure ends. Returns the environment that points Compose at it."""
        need("nft")
        socket = self.folder / "engine.sock"
        subprocess.Popen([*self._command, "system", "service", "--time=0", f"unix://{socket}"], env=self.env)
        wait_for(socket.exists)
        return self.env | {"DOCKER_HOST": f"unix://{socket}"}

    def make_base(self):
        """Like the default base: a minimal Debian 12, Node 26, and a user named node."""
        node = Path(run(need("node"), "-p", "process.execPath").stdout.strip())
        prefix, staged, archive = node.parents[1], self.folder / "node", self.folder / "base.tar"
        shutil.copytree(prefix / "lib/node_modules/npm", staged / "lib/node_modules/npm", symlinks=True)
        (staged / "bin").mkdir()
        shutil.copy(node, staged / "bin")
        for library in re.findall(f"=> ({re.escape(str(prefix))}.*) \\(", run("ldd", node).stdout):
            shutil.copy(library, staged / "lib")
        sources = [*Path("/etc/apt").glob("sources.list"), *Path("/etc/apt/sources.list.d").glob("debian.sources")]
        hooks = [
            f"copy-in {staged} /opt",
            'ln -s /opt/node/bin/node "$1/usr/local/bin/node"',
            'ln -s /opt/node/lib/node_modules/npm/bin/npm-cli.js "$1/usr/local/bin/npm"',
            'chroot "$1" useradd --uid 1000 --create-home node',
        ]
        options = ["--mode=root", "--variant=minbase", *(f"--customize-hook={hook}" for hook in hooks)]
        run(*self._enclosed, need("mmdebstrap"), *options, "bookworm", archive, *sources)
        self("import", archive, BASE)
        archive.unlink()

    def make_python_base(self):
        """Like the default: a python3 in /usr/local. It is the one that runs the tests, with its own libraries."""

        def needed(member):
            return None if re.search("/(site-packages/.*|test|include|share)$", member.name) else member

        link, archive = tarfile.TarInfo("usr/local/bin/python3"), self.folder / "python.tar"
        link.type, link.linkname = tarfile.SYMTYPE, "../python/bin/python3"
        with tarfile.open(archive, "w") as image:
            image.add(Path(sys.base_prefix).resolve(), "usr/local/python", filter=needed)
            image.addfile(link)
        self("import", archive, PYTHON_BASE)
        archive.unlink()

    def build(self, project):
        """Fill the layer cache from the arguments and secrets of a project as Compose resolves it.

        Compose passes secrets only to BuildKit, which podman lacks. Its own build then finds every layer made.
        """
        build = project["services"]["workspace"]["build"]
        options = [f"--build-arg={name}={value}" for name, value in build["args"].items()]
        options += [
            f"--secret=id={it['source']},src={project['secrets'][it['source']]['file']}" for it in build["secrets"]
        ]
        # "host" is the network that podman itself runs in: the test's own.
        self("build", "--pull=never", "--network=host", "--format=docker", *options, build["context"])


@contextmanager
def tidy_cgroups():
    def present():
        return {path for pattern in CGROUPS for path in Path("/sys/fs/cgroup").glob(pattern)}

    before = present()
    try:
        yield
    finally:
        for path in sorted(present() - before, reverse=True):
            # Refused if another podman has begun to use it.
            with suppress(OSError):
                path.rmdir()


@contextmanager
def own_podman():
    # Not pytest's folder: socket paths below this one must stay short, and a store is too big to keep.
    with tidy_cgroups(), tempfile.TemporaryDirectory(prefix="podman-", dir="/tmp") as folder, enclosure() as enclosed:
        podman = Podman(Path(folder), enclosed)
        try:
            yield podman
        finally:
            # A container's cgroups would outlast the enclosure.
            podman("rm", "--all", "--force", "--time=0", check=False)
