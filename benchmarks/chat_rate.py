"""Times `bench run` against a loopback chat server that takes 200 ms a reply, one request at a time and 16."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DELAY = 0.2
REPLY = json.dumps({"model": "slow", "choices": [{"message": {"content": "A"}, "finish_reason": "stop"}]}).encode()
arrivals: list[float] = []


class Slow(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        arrivals.append(time.perf_counter())
        time.sleep(DELAY)
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(REPLY)))
        self.end_headers()
        self.wfile.write(REPLY)

    def log_message(self, *_: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64


def rate(url: str, folder: str, parallel: int, budget: int) -> float:
    """Requests a second, from the first request to the last reply."""
    arrivals.clear()
    model = f"chat:slow#parallel={parallel}#repeat={parallel}"
    subprocess.run(
        [sys.executable, "-m", "bench", "run", f"--model={model}", "--task=oddball", f"--budget={budget}"],
        env=os.environ | {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "", "BENCH_CACHE": folder},
        cwd=folder,
        capture_output=True,
        check=True,
    )
    return len(arrivals) / (arrivals[-1] + DELAY - arrivals[0])


if __name__ == "__main__":
    server = Server(("127.0.0.1", 0), Slow)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as scratch:
        one, many = (rate(f"http://127.0.0.1:{server.server_port}/v1", scratch, *run) for run in ((1, 40), (16, 880)))
    print(f"{one:.1f} requests a second one at a time, {many:.1f} with 16: {many / one:.1f} times (target: 12)")
