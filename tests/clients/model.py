"""A scripted model behind any API that streams server-sent events."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


@contextmanager
def scripted(script, done):
    """Serves a generator that is sent each request's body and yields the reply's events. After its end, `done`."""
    failures = []
    next(script)

    def answer(request):
        try:
            return script.send(request)
        except StopIteration:
            pass
        except Exception as failure:
            failures.append(failure)
        return done

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            events = answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in events:
                self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
    if failures:
        raise failures[0]
