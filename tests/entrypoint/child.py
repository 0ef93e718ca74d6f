"""A small server to supervise: child.py NAME PORT JOURNAL [stubborn|mute|unready]. It has a helper."""

import signal
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

name, port, journal, *habits = sys.argv[1:]


def note(event):
    with open(journal, "a") as file:
        print(name, event, file=file)


def leave(*_):
    time.sleep(0.3)
    note("stopped")
    sys.exit(0)


class Health(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(503 if "unready" in habits else 200)
        self.end_headers()
        note("asked")


signal.signal(signal.SIGTERM, signal.SIG_IGN if "stubborn" in habits else leave)
note(f"helper {subprocess.Popen(['sleep', '300']).pid}")
if "mute" in habits:
    time.sleep(300)
HTTPServer(("127.0.0.1", int(port)), Health).serve_forever()
