"""A webhook receiver on loopback."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@contextmanager
def receiver(*statuses, location=None, retry_after=None):
    """Answers with `statuses` in turn, then always 204. It holds its answers while `may_answer` is clear."""
    state = SimpleNamespace(calls=[], statuses=list(statuses), may_answer=threading.Event())
    state.may_answer.set()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            state.calls.append((body, dict(self.headers)))
            state.may_answer.wait()
            self.send_response(state.statuses.pop(0) if state.statuses else 204)
            if location:
                self.send_header("Location", location)
            if retry_after:
                self.send_header("Retry-After", retry_after)
            self.end_headers()

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        state.port = server.server_port
        state.url = f"http://127.0.0.1:{state.port}/hook"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield state
        finally:
            state.may_answer.set()
            server.shutdown()
