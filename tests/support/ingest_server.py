"""A server on loopback that takes pushed profiles as Pyroscope's /ingest does, or fails as told."""

import threading
from collections import namedtuple
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

Request = namedtuple("Request", "path query headers body status")
STALL = None


@contextmanager
def ingest_server(answer=lambda number: 200):
    """`answer` gives the status of each request in turn, or STALL. The server has `url` and `requests`."""
    requests, ending = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            url, status = urlsplit(self.path), answer(len(requests))
            requests.append(Request(url.path, dict(parse_qsl(url.query)), self.headers, body, status))
            if status is STALL:
                ending.wait()
                self.close_connection = True
                return
            echo = str(self.headers).encode()
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.send_header("Content-Length", len(echo))
            self.end_headers()
            self.wfile.write(echo)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}", requests
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            ending.set()
            server.shutdown()
