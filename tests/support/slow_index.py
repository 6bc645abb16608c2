"""A package index on loopback that sends its one wheel only as fast as the test allows."""

import io
import threading
import zipfile
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_CHUNK = 50_000


class SlowIndex(ThreadingHTTPServer):
    def __init__(self, project, size):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/simple"
        self.file_name = f"{project}-1.0-py3-none-any.whl"
        self.wheel = _wheel(project, size)
        self._allowed = 0
        self._changed = threading.Condition()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.send_up_to(len(self.wheel))
        self.shutdown()
        self.server_close()

    def send_up_to(self, offset):
        with self._changed:
            self._allowed = offset
            self._changed.notify_all()

    def wait_for_leave(self, offset):
        with self._changed:
            self._changed.wait_for(lambda: offset < self._allowed)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        index, is_wheel = self.server, self.path.endswith(".whl")
        body = index.wheel if is_wheel else f'<a href="/{index.file_name}">wheel</a>'.encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/zip" if is_wheel else "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        with suppress(ConnectionError):
            for offset in range(0, len(body), _CHUNK):
                if is_wheel:
                    index.wait_for_leave(offset)
                self.wfile.write(body[offset : offset + _CHUNK])

    def log_message(self, *_):
        pass


def _wheel(project, size):
    packed, info = io.BytesIO(), f"{project}-1.0.dist-info"
    with zipfile.ZipFile(packed, "w") as wheel:
        wheel.writestr(f"{project}/weights.bin", bytes(size))
        wheel.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {project}\nVersion: 1.0\n"
        )
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
    return packed.getvalue()
