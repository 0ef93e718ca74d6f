"""Which source Firefox plays, with its AV1 decoder and without it."""

import json
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from queue import SimpleQueue

import pytest

from tests.support import clips
from tests.support.parts import need

pytestmark = pytest.mark.slow

REPORT = """<script>
const video = document.querySelector("video")
video.ontimeupdate = () => {
    if (video.currentTime > 0.3 && video.getVideoPlaybackQuality().totalVideoFrames > 3)
        fetch("/played/" + video.currentSrc.split("/").pop())
}
</script>"""


class Site(SimpleHTTPRequestHandler):
    """Also the browser's proxy, which serves nothing from elsewhere."""

    def do_GET(self):
        if self.path.startswith("/played/"):
            self.server.played.put(self.path.removeprefix("/played/"))
        super().do_GET()

    def log_message(self, *_):
        pass


@pytest.mark.parametrize(("has_av1", "expected"), [(True, "clip-av1.mp4"), (False, "clip.mp4")])
def test_it_plays_the_av1_if_it_can_and_else_the_h264(tmp_path, has_av1, expected):
    firefox = need("firefox-esr")
    (tmp_path / "index.html").write_text(f"<!doctype html>{clips.html(clips.cut(tmp_path, clips.scene()))}{REPORT}")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Site, directory=tmp_path)) as server:
        server.played = SimpleQueue()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = {"media.av1.enabled": has_av1, "ui.prefersReducedMotion": 0}
        settings |= {"network.proxy.type": 1, "network.proxy.failover_direct": False, "network.dns.disabled": True}
        for scheme in "http", "ssl":
            settings |= {f"network.proxy.{scheme}": "127.0.0.1", f"network.proxy.{scheme}_port": server.server_port}
        (profile := tmp_path / "profile").mkdir()
        lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in settings.items())
        (profile / "user.js").write_text("\n".join(lines))
        command = [
            firefox,
            "--headless",
            "--no-remote",
            "--profile",
            profile,
            f"http://127.0.0.1:{server.server_port}/",
        ]
        with subprocess.Popen(command, env={"HOME": str(tmp_path)}, stderr=subprocess.DEVNULL) as browser:
            try:
                assert server.played.get(timeout=100) == expected
            finally:
                browser.terminate()
                server.shutdown()
