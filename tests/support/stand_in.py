"""A chat-completions server on loopback, whose model has whatever habit a test gives it."""

import base64
import hashlib
import json
import sys
import threading
from dataclasses import dataclass, field
from functools import cache, cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage


@dataclass
class Raw:
    """An answer that is not a plain completion."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


def refusal(status, message, headers=None, **more):
    return Raw(status, {"error": {"message": message, **more}}, headers or {})


def completion(text, finish="stop", tokens_out=2, **more):
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish, **more}
    usage = {"prompt_tokens": 100, "completion_tokens": tokens_out}
    return Raw(200, {"choices": [choice], "usage": usage})


@dataclass
class Request:
    body: dict
    headers: dict
    number: int

    @property
    def is_probe(self):
        """Whether it asks only what is served."""
        return len(self.body["messages"][0]["content"]) == 1

    @property
    def is_follow_up(self):
        return len(self.body["messages"]) > 1

    @cached_property
    def question(self):
        return hashlib.sha256(str(self.body["messages"][0]).encode()).hexdigest()

    @cached_property
    def images(self):
        urls = [part["image_url"]["url"] for part in self.body["messages"][0]["content"] if "image_url" in part]
        return [Image.open(BytesIO(base64.b64decode(url.removeprefix("data:image/png;base64,")))) for url in urls]

    @cached_property
    def panels(self):
        """By the letter that is drawn above each. It knows nothing of how displays are laid out."""
        sheet = np.asarray(self.images[-1].convert("RGB"))
        marked = np.logical_or.reduce([band != band[0, 0] for band in np.moveaxis(sheet, 2, 0)])
        boxes = ndimage.find_objects(ndimage.label(marked, np.ones((3, 3)))[0])
        large = [box for box in boxes if box[0].stop - box[0].start >= 64 and marked[box].all()]
        found = {}
        for rows, columns in large:
            above = [b for b in boxes if columns.start < b[1].start < columns.stop and b[0].stop <= rows.start]
            glyph = _glyph(sheet[max(above, key=lambda box: box[0].stop)][:, :, 0] < 110)
            letter = min("ABCDEF", key=lambda letter: np.abs(_template(letter) - glyph).sum())
            found[letter] = Image.fromarray(sheet[rows, columns])
        assert len(found) == len(large)
        return found


def _glyph(ink):
    image = Image.fromarray(ink).convert("L")
    return np.asarray(image.crop(image.getbbox()).resize((12, 12)), dtype=float)


@cache
def _template(letter):
    image = Image.new("L", (80, 80))
    ImageDraw.Draw(image).text((10, 5), letter, 255, ImageFont.load_default(48), stroke_width=1)
    return _glyph(np.asarray(image) > 128)


class StandIn(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, habit):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.habit, self.requests, self.lock = habit, [], threading.Lock()
        self.served_as, self.listing = "stand-in", [{"id": "stand-in"}, {"id": "other"}]
        self.probed = "OK"
        self.counted = [0, 0, 0]
        """Its own bill: the requests, and the tokens in and out."""
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def trials(self):
        return [request for request in self.requests if not request.is_probe]

    def handle_error(self, *_):
        """A client that has stopped waiting is no fault of the server's."""
        if not isinstance(sys.exception(), ConnectionError):
            raise

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True  # Connections stay open, as a real server's do.

    def do_GET(self):
        self.answer(Raw(200, {"data": self.server.listing}) if self.server.listing else refusal(503, "Busy"))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            request = Request(body, {k.lower(): v for k, v in self.headers.items()}, len(self.server.requests))
            self.server.requests.append(request)
            self.server.counted[0] += 1
        answer = self.server.probed if request.is_probe else self.server.habit(request)
        raw = answer if isinstance(answer, Raw) else completion(answer)
        if isinstance(raw.body, dict) and "choices" in raw.body:
            raw = Raw(raw.status, {"model": self.server.served_as} | raw.body, raw.headers)
            usage = raw.body.get("usage", {})
            taken = usage.get("prompt_tokens", 0)
            with self.server.lock:
                self.server.counted[1] += taken
                self.server.counted[2] += usage.get("total_tokens", taken + usage.get("completion_tokens", 0)) - taken
        self.answer(raw)

    def answer(self, raw):
        is_text = isinstance(raw.body, str)
        content = (raw.body if is_text else json.dumps(raw.body)).encode()
        self.send_response(raw.status)
        kind = {"Content-Type": "text/html" if is_text else "application/json", "Content-Length": len(content)}
        for name, value in (kind | raw.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
