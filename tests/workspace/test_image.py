"""The image, built and started from compose.yaml by the real Compose, with podman as its engine.

The test's own network stands for the host; the container has another, behind a bridge.
Only the build has a way out, to fetch its packages.
"""

import hashlib
import io
import json
import re
import secrets
import selectors
import shutil
import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pillow_heif
import pytest
from PIL import Image

from provider_mcp.core.settings import GOOGLE_KEY
from tests.support.parts import ROOT, need
from tests.workspace import model
from tests.workspace.deployment import PAGE, STATUS, get, wait_for
from tests.workspace.enclosure import uplink
from tests.workspace.podman import BASE, PYTHON_BASE, own_podman, run

pytestmark = pytest.mark.timeout(1500)
IMAGE = "neural-labs-workspace"
PINNED = re.search("OPENCLAW_VERSION=(.*)", (ROOT / "Dockerfile").read_text())[1]
# Its databases have an older schema than the pinned release's.
EARLIER = "2026.9.1"
CONTAINER = "neural-labs-workspace-1"
# Given to the test's own loopback device, so that the container has an address for its host.
HOST = "203.0.113.1"
# Made now, so that it can be in the image only if the build let a .env in.
SECRET = secrets.token_hex(16)
PYTHON = "/opt/tools/venv/bin/python"
CALL = """
import json, sys, httpx
call = {"name": sys.argv[1], "arguments": json.loads(sys.argv[2])}
reply = httpx.post(
    "http://127.0.0.1:8792/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
    headers={"Accept": "application/json, text/event-stream"}, trust_env=False, timeout=60,
)
print(reply.json()["result"]["content"][0]["text"])
"""


@contextmanager
def relay(port):
    """Offer a server that listens on loopback only, at HOST."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with (
                suppress(OSError),
                socket.create_connection(("127.0.0.1", port)) as server,
                selectors.DefaultSelector() as ends,
            ):
                ends.register(self.request, selectors.EVENT_READ, server)
                ends.register(server, selectors.EVENT_READ, self.request)
                while data := (end := ends.select()[0][0]).fileobj.recv(65536):
                    end.data.sendall(data)

    run(need("ip"), "address", "replace", HOST, "dev", "lo")
    with socketserver.ThreadingTCPServer((HOST, port), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{HOST}:{port}"
        finally:
            server.shutdown()


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """An operator's copy of the project, with keys lying in it."""
    folder = tmp_path_factory.mktemp("image") / "checkout"
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".*", "__pycache__", "demo-output"))
    shutil.copy(ROOT / ".dockerignore", folder)
    for place in ".env", "provider_mcp/.env":
        (folder / place).write_text(f"KLIPY_API_KEY={SECRET}\n")
    return folder


def set_in_env_file(checkout, **settings):
    """None removes a setting."""
    file = checkout / ".env"
    settings = dict(line.split("=", 1) for line in file.read_text().splitlines()) | settings
    file.write_text("".join(f"{name}={value}\n" for name, value in settings.items() if value is not None))


@pytest.fixture(scope="module")
def podman(own_network, checkout):
    with own_podman() as podman:
        with uplink(own_network):
            podman.make_base()
            podman.make_python_base()
            for release in EARLIER, None:
                trusted = ssl.get_default_verify_paths().cafile
                set_in_env_file(
                    checkout, BASE_IMAGE=BASE, PYTHON_IMAGE=PYTHON_BASE, OPENCLAW_VERSION=release, BUILD_CA_FILE=trusted
                )
                project = run(need("docker-compose"), "config", "--format=json", cwd=checkout, env=podman.env)
                podman.build(json.loads(project.stdout))
        assert not run(need("ip"), "route").stdout, "the containers would have a way out"
        yield podman


class Stack:
    def __init__(self, podman, checkout, env):
        self.podman = podman
        self.compose = lambda *arguments: run(need("docker-compose"), *arguments, cwd=checkout, env=env)

    def up(self):
        self.compose("up", "--detach")
        self.until_healthy()

    @property
    def log(self):
        logs = self.podman("logs", CONTAINER, check=False)
        return logs.stdout + logs.stderr

    def add_member(self, name):
        return name, self.exec("workspace-entrypoint", "members", "add", name).splitlines()[-1]

    def signal_mcp_server(self, name):
        (server,) = self.exec("pgrep", "--full", "provider_mcp serve").split()
        self.exec("sh", "-c", f"(sleep 1; kill -{name} {server}) >/dev/null 2>&1 &")

    def until_healthy(self):
        # Without systemd, podman runs the image's health check only when asked.
        wait_for(lambda: (reply := get(f"{STATUS}/healthz")) and reply.is_success, 400)
        wait_for(lambda: self.podman("healthcheck", "run", CONTAINER, check=False).returncode == 0, 60)
        assert self.inspect()["State"]["Health"]["Status"] == "healthy"

    def inspect(self):
        return json.loads(self.podman("inspect", CONTAINER).stdout)[0]

    def exec(self, *command):
        return self.podman("exec", CONTAINER, *command).stdout.strip()

    def call(self, tool, **arguments):
        text = self.exec(PYTHON, "-c", CALL, tool, json.dumps(arguments))
        assert not text.startswith("Error:"), text
        return json.loads(text)

    def add_media(self, slug, *items):
        """The items' statuses, once none is still working."""

        def statuses():
            found = [item["status"] for item in self.call("site_add_media", project_slug=slug, items=items)["items"]]
            return "working" not in found and found

        return wait_for(statuses, 600)


OVERRIDE = """
services:
  workspace:
    # On a network with names podman needs a DNS server that it does not bring.
    network_mode: bridge
    build: {secrets: !reset []}
    volumes: [./ca.pem:/etc/simulator.pem:ro]
    cpus: 1
"""


@pytest.fixture(scope="module")
def stack(podman, checkout, simulator):
    with relay(httpx.URL(simulator.env["HTTPS_PROXY"]).port) as proxy:
        shutil.copyfile(simulator.env["SSL_CERT_FILE"], checkout / "ca.pem")
        (checkout / "ca.pem").chmod(0o644)
        settings = simulator.env | {"HTTPS_PROXY": proxy, "https_proxy": proxy, "SSL_CERT_FILE": "/etc/simulator.pem"}
        # A folder for use outside the container, which must not take projects out of the volume.
        settings["NEURAL_LABS_PROJECTS_ROOT"] = "/tmp/projects"
        set_in_env_file(checkout, **settings | {"NO_PROXY": HOST})
        (checkout / "compose.override.yaml").write_text(OVERRIDE)
        stack = Stack(podman, checkout, podman.serve())
        try:
            stack.up()
            yield stack
        finally:
            print(stack.log)
            stack.compose("down", "--volumes")


def test_compose_accepts_the_file_with_the_example_settings(tmp_path):
    shutil.copy(ROOT / "compose.yaml", tmp_path)
    shutil.copy(ROOT / ".env.example", tmp_path / ".env")

    assert run(need("docker-compose"), "config", "-q", cwd=tmp_path).stderr == ""


def test_no_layer_holds_a_key(podman):
    def files_with(text):
        return run("grep", "-rlF", "-D", "skip", text, podman.store, check=False).stdout.splitlines()

    assert files_with("Neural Labs Tools MCP server"), "the search does not reach into the layers"
    assert not files_with(SECRET)


def test_it_runs_under_tini_as_node_without_capabilities(stack):
    status = dict(line.split(":\t") for line in stack.exec("cat", "/proc/1/status").splitlines() if ":\t" in line)

    assert status["Name"] == "tini"
    assert status["Uid"].split()[0] == stack.exec("id", "-u", "node") != "0"
    assert (int(status["CapBnd"], 16), status["NoNewPrivs"]) == (0, "1")


def test_agents_find_the_programs_that_openclaws_own_image_has(stack):
    for program in "curl", "git", "lsof", "ps":
        assert stack.exec("sh", "-c", f"command -v {program}")


def test_the_server_counts_the_cores_of_its_quota(stack):
    assert stack.exec(PYTHON, "-c", "from provider_mcp.core.machine import cores; print(cores())") == "1"


def test_the_image_has_what_it_takes_to_cut_a_phones_photo_and_a_video(stack):
    photo = io.BytesIO()
    pillow_heif.from_pillow(Image.radial_gradient("L").convert("RGB").resize((900, 600))).save(photo)
    stack.exec("mkdir", "workspace/projects/barber")
    saved = "workspace/projects/barber/IMG_1.HEIC"
    stack.podman("exec", "-i", CONTAINER, "dd", f"of={saved}", input=photo.getvalue(), text=False)
    clip = stack.call("pixabay_search_videos", query="scissors")["results"][0]["downloadToken"]

    assert stack.add_media(
        "barber",
        {"source": "IMG_1.HEIC", "name": "shop", "role": "hero"},
        {"download_token": clip, "name": "cut", "role": "card", "duration_seconds": 1},
    ) == ["added", "added"]
    assert stack.call("site_media_credits", project_slug="barber")["credits"]


def test_the_mcp_port_cannot_be_reached_from_outside(stack):
    settings = stack.inspect()["NetworkSettings"]
    (container,) = (network["IPAddress"] for network in settings["Networks"].values())

    assert stack.call("search_gif", query="hello")["results"]
    for address in container, "127.0.0.1":
        assert get(f"http://{address}:18790/healthz").is_success
        assert get(f"http://{address}:18789/healthz").is_success
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection((address, 8792), timeout=10)
    for port in 18789, 18790:
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection((HOST, port), timeout=10)


def test_it_comes_back_after_its_mcp_server_is_killed(stack):
    before = stack.inspect()["RestartCount"]

    stack.signal_mcp_server("KILL")

    wait_for(lambda: stack.inspect()["RestartCount"] > before)
    stack.until_healthy()
    assert stack.call("search_gif", query="again")["results"]


def test_an_open_page_comes_back_by_itself_after_a_freeze_has_restarted_the_container(stack, browser):
    name, token = stack.add_member("watcher")
    before = stack.inspect()["RestartCount"]
    stack.signal_mcp_server("STOP")
    wait_for(lambda: get(f"{STATUS}/healthz").status_code == 503)

    with browser.new_context(http_credentials={"username": name, "password": token}) as context:
        page = context.new_page()
        assert page.goto(PAGE).ok
        for word in "Not answering", "Ready":
            page.get_by_role("status").get_by_text(word, exact=True).wait_for(timeout=300_000)

    assert stack.inspect()["RestartCount"] == before + 1
    stack.until_healthy()


def download(stack, slug):
    """The installed file's path below the home folder, its digest, and a selection that is still unused."""
    stack.exec("mkdir", f"workspace/projects/{slug}")
    first, second, *_ = (photo["downloadToken"] for photo in stack.call("pexels_search_photos", query=slug)["results"])
    saved = stack.call(
        "pexels_download_media", download_token=first, project_slug=slug, relative_path="site/assets/hero.jpg"
    )
    return f"workspace/projects/{slug}/site/assets/hero.jpg", saved["sha256"], second


def test_a_download_belongs_to_node_and_stays_when_new_settings_replace_the_container(stack, checkout):
    asset, digest, _ = download(stack, "bakery")
    assert stack.exec("stat", "-c", "%U %a", asset) == "node 644"
    stack.add_member("designer")
    named = {"X-Forwarded-User": "designer"}
    assert get(f"{STATUS}/api/plugins", headers=named).status_code == 401
    old = stack.inspect()
    (network,) = old["NetworkSettings"]["Networks"].values()

    set_in_env_file(checkout, **{GOOGLE_KEY: ""}, NEURAL_LABS_WORKSPACE_PROXY_IP=network["Gateway"])
    stack.up()

    new = stack.inspect()
    assert new["Id"] != old["Id"]
    (volume,) = (mount["Source"] for mount in new["Mounts"] if mount["Destination"] == "/home/node")
    assert hashlib.sha256(Path(volume, asset).read_bytes()).hexdigest() == digest
    (plugin,) = get(f"{STATUS}/api/plugins", headers=named).json()["plugins"]
    assert (plugin["ready"], plugin["mcp"]["providers"]["googlePlaces"]) == (True, False)


def test_a_backup_restores_into_an_empty_volume(stack):
    asset, digest, selection = download(stack, "florist")
    login = stack.add_member("editor")
    tar = "run", "--rm", "-i", "--log-driver=none", "-v", "neural-labs_home:/home/node", IMAGE, "tar"

    stack.compose("stop")
    assert stack.inspect()["State"]["ExitCode"] == 0
    backup = stack.podman(*tar, "-cz", ".", input=b"", text=False).stdout
    stack.compose("down", "--volumes")
    assert not stack.podman("volume", "ls", "--quiet").stdout
    stack.compose("create")
    stack.podman(*tar, "-xzp", input=backup, text=False)
    stack.up()

    assert stack.exec("sha256sum", asset).split()[0] == digest
    assert get(f"{STATUS}/api/plugins", auth=login).json()["plugins"][0]["ready"]
    assert stack.add_media("florist", {"download_token": selection, "name": "rose"}) == ["added"]


def test_a_build_argument_chooses_the_release_and_its_used_volume_upgrades_to_the_pinned_one(stack, checkout):
    def turn(message):
        """What the model is sent."""
        sent = []

        def script():
            sent.append(json.dumps((yield)))

        with model.scripted(script()):
            stack.exec("openclaw", "agent", "--session-key", "agent:main:lasting", "-m", message)
        return sent[0]

    stack.compose("down", "--volumes")
    set_in_env_file(checkout, OPENCLAW_VERSION=EARLIER)
    stack.up()
    assert EARLIER in stack.exec("env", "-u", "OPENCLAW_VERSION", "openclaw", "--version")
    login = stack.add_member("veteran")
    asset, digest, _ = download(stack, "cobbler")
    with relay(model.PORT):
        patch = json.dumps(model.CONFIG).replace("127.0.0.1", HOST)
        stack.podman("exec", "-i", CONTAINER, "openclaw", "config", "patch", "--stdin", input=patch)
        wait_for(lambda: "hot reload applied" in stack.log)
        turn("The client likes plum.")
        assert "running openclaw doctor" not in stack.log

        set_in_env_file(checkout, OPENCLAW_VERSION=None)
        stack.up()

        assert PINNED in stack.exec("openclaw", "--version")
        assert "The client likes plum." in turn("Go on.")
    assert f"OpenClaw was {EARLIER} and is {PINNED}" in stack.log
    assert "Upgraded agent database schema" in stack.log
    assert stack.inspect()["RestartCount"] == 0
    assert stack.exec("sha256sum", asset).split()[0] == digest
    assert get(f"{STATUS}/api/plugins", auth=login).json()["plugins"][0]["ready"]
