"""The examples in deploy/, run by the real nginx in front of the real workspace."""

import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest
import trustme

from tests.support.parts import ROOT, need
from tests.workspace.deployment import Deployment, get, wait_for

pytestmark = pytest.mark.timeout(400)
METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
ABSENT = [
    *["/mcp", "/mcp/", "/mcp/messages?id=1", "/MCP", "/%6dcp", "/sse"],
    *[
        "/oauth",
        "/oauth/authorize",
        "/oauth/token",
        "/oauth/mcp/callback",
        "/oauth/register",
        "/authorize",
        "/token",
        "/register",
    ],
    "/.well-known/oauth-authorization-server",
    "/.well-known/oauth-protected-resource",
    "/.well-known/oauth-protected-resource/mcp",
    "/.well-known/openid-configuration",
    "/.well-known/mcp.json",
]
# Given to the test's own loopback device: OpenClaw takes no forwarded visitor from 127.0.0.1.
VISITOR = "203.0.113.7"
MAIN = """
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
    include workspace.conf;
}
"""


@contextmanager
def nginx(folder, single_sign_on=False, status_port=18790):
    """A client of the example, in which only what its comments tell an operator to change is changed."""
    authority, trust = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trust)
    certificate = authority.issue_cert("127.0.0.1")
    certificate.cert_chain_pems[0].write_to_path(folder / "fullchain.pem")
    certificate.private_key_pem.write_to_path(folder / "privkey.pem")
    site = (ROOT / "deploy/nginx.conf").read_text().replace("/etc/ssl/workspace", str(folder))
    site = site.replace(":18790", f":{status_port}")
    (folder / "workspace.conf").write_text(site.replace("# include", "include") if single_sign_on else site)
    (folder / "snippets").symlink_to(ROOT / "deploy")
    (folder / "nginx.conf").write_text(MAIN)
    with subprocess.Popen([need("nginx"), "-p", folder, "-c", folder / "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_for(lambda: process.poll() is not None or get("https://127.0.0.1/healthz"))
            assert process.poll() is None
            with httpx.Client(base_url="https://127.0.0.1", verify=trust, trust_env=False, timeout=60) as client:
                yield client
        finally:
            process.terminate()


@contextmanager
def sign_on_service():
    """Answers as oauth2-proxy does. A visitor is whoever their cookie says."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.headers.get("Cookie", "").removeprefix("session=").partition(";")[0]
            self.send_response(202 if name else 401)
            self.send_header("X-Auth-Request-Email", name)
            # A refreshed session, as large as Microsoft Entra's.
            self.send_header("Set-Cookie", "_oauth2_proxy=" + "x" * 4500)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 4180), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("public")) as workspace:
        # It believes nginx about who is asking, so only nginx stands between a forged name and the page.
        yield workspace.start(NEURAL_LABS_WORKSPACE_PROXY_IP="127.0.0.1").until_healthy()


@pytest.fixture(scope="module")
def login(workspace):
    return "editor", workspace.add_member("editor")


@pytest.mark.parametrize("single_sign_on", [False, True])
def test_mcp_and_oauth_paths_are_404_from_nginx_itself(tmp_path, login, single_sign_on):
    with nginx(tmp_path, single_sign_on) as public:
        for path in ABSENT:
            for method in METHODS:
                for auth in None, login:
                    reply = public.request(method, path, auth=auth)
                    assert reply.status_code == 404, (method, path)
                    assert method == "HEAD" or "<center>nginx</center>" in reply.text, (method, path)


def test_health_and_a_members_page_come_through(tmp_path, login):
    with nginx(tmp_path) as public:
        assert public.get("/healthz").json()["mcpReady"] is True
        assert "Neural Labs Tools" in public.get("/settings/plugins", auth=login).text
        assert public.get("/api/plugins", auth=login).json()["plugins"][0]["ready"] is True
        assert public.get("/settings/plugins").headers["www-authenticate"].startswith("Basic")
        assert public.get("/settings/plugins/").headers["location"] == "/settings/plugins"


def test_an_open_page_keeps_reloading_while_the_workspace_is_down(tmp_path):
    with nginx(tmp_path, status_port=18791) as public:
        reply = public.get("/settings/plugins")

    assert (reply.status_code, reply.headers["refresh"]) == (503, "2")


def test_a_visitor_cannot_name_themselves(tmp_path, login):
    forged = {"X-Forwarded-User": "editor"}
    with nginx(tmp_path) as public:
        for path in "/settings/plugins", "/api/plugins":
            assert get(f"http://127.0.0.1:18790{path}", headers=forged).status_code == 200
            assert public.get(path, headers=forged).status_code == 401


def test_single_sign_on_admits_members_only(tmp_path, login):
    forged = {"X-Forwarded-User": "editor", "X-Auth-Request-Email": "editor"}
    with nginx(tmp_path, single_sign_on=True) as public, sign_on_service():
        assert "Signed in as editor" in public.get("/settings/plugins", headers={"Cookie": "session=editor"}).text
        large = {"Cookie": "session=editor; _oauth2_proxy=" + "x" * 9000}
        for path, status in ("/settings/plugins", 200), ("/oauth2/callback", 202):
            assert public.get(path, headers=large).status_code == status
        assert public.get("/settings/plugins", headers=forged | {"Cookie": "session=stranger"}).status_code == 401
        assert public.get("/api/plugins", headers=forged).status_code == 401
        assert public.get("/api/plugins", auth=login).status_code == 200

        unknown = public.get("/settings/plugins", headers=forged)
        assert unknown.status_code == 302
        assert unknown.headers["location"].endswith("/oauth2/start?rd=/settings/plugins")


def test_openclaw_comes_through_once_it_trusts_the_proxy_and_still_wants_its_token(tmp_path, workspace):
    subprocess.run([need("ip"), "address", "add", VISITOR, "dev", "lo"], check=True)
    with nginx(tmp_path) as public:
        visit = httpx.Client(transport=httpx.HTTPTransport(local_address=VISITOR, verify=False), timeout=60)
        with visit:
            address = str(public.base_url)
            assert visit.get(address).status_code == 403

            workspace.run("openclaw", "config", "set", "gateway.trustedProxies", '["127.0.0.1"]')

            wait_for(lambda: visit.get(address).status_code == 200)
            assert "OpenClaw" in visit.get(address).text
            assert visit.post(f"{address}/tools/invoke", json={"tool": "sessions_list"}).status_code == 401
