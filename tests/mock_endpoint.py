"""A scripted OpenAI-compatible server on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


def prompt_of(body):
    content = body["messages"][0]["content"]
    return content if isinstance(content, str) else content[-1]["text"]


def annotator(body):
    """Well-formed replies to each of the annotation's prompts."""
    replies = {
        "Structure:": "Structure: The two layers lie close together.",
        "Verdict:": "Verdict: yes. They share a picture.",
        "Purpose:": "Purpose: They add depth to the poster.",
        "Description:": "Description: A red round shape.",
    }
    return next(reply for opening, reply in replies.items() if f'Begin with "{opening}' in prompt_of(body))


@contextmanager
def mock_endpoint():
    """`script` is a function from a request's body to a reply's text, or to a status, body and headers."""
    mock = SimpleNamespace(script=annotator, seen=[])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            mock.seen.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
            reply = mock.script(body)
            if not isinstance(reply, tuple):
                reply = 200, json.dumps({"choices": [{"message": {"content": reply}}]}), {}
            self.send_response(reply[0])
            for header in {"Content-Length": str(len(reply[1].encode())), **reply[2]}.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(reply[1].encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        mock.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield mock
        server.shutdown()
