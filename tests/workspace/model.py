"""A scripted model behind OpenAI's chat API. What it receives is exactly what a real one would."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

PORT = 8900
# Gives OpenClaw this model, and turns off the background runs that would use up its script.
CONFIG = {
    "skills": {"workshop": {"autonomous": {"mode": "off"}}},
    "agents": {"defaults": {"model": {"primary": "scripted/vision"}, "heartbeat": {"every": "0m"}}},
    "models": {
        "providers": {
            "scripted": {
                "baseUrl": f"http://127.0.0.1:{PORT}/v1",
                "apiKey": "not-a-key",
                "api": "openai-completions",
                "models": [
                    {
                        "id": "vision",
                        "name": "vision",
                        "input": ["text", "image"],
                        "contextWindow": 200_000,
                        "maxTokens": 4096,
                    }
                ],
            }
        }
    },
}


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


@contextmanager
def scripted(script):
    """Serve a generator that is sent each request's body, and yields a tool's name and arguments in reply."""
    failures = []
    next(script)

    def answer(request):
        try:
            if request.get("tools"):
                name, arguments = script.send(request)
                function = {"name": name, "arguments": json.dumps(arguments)}
                call = {"index": 0, "id": f"call{len(request['messages'])}", "type": "function"}
                return {"tool_calls": [call | {"function": function}]}, "tool_calls"
        except StopIteration:
            pass
        except Exception as failure:
            failures.append(failure)
        return {"content": "Done."}, "stop"

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            delta, reason = answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for choice in {"delta": {"role": "assistant", **delta}}, {"delta": {}, "finish_reason": reason}:
                chunk = {"id": "reply", "object": "chat.completion.chunk", "choices": [{"index": 0, **choice}]}
                self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
            self.wfile.write(b"data: [DONE]\n\n")

    with HTTPServer(("127.0.0.1", PORT), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
    if failures:
        raise failures[0]
