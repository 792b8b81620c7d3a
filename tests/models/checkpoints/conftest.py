import datetime
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import torchvision

from bench.api.files import cache_dir
from bench_timm import build


@pytest.fixture(scope="session")
def composer_file():
    """A ResNet-18 with torchvision's keys, saved as Composer does under NumPy 1, and its plain weights."""
    with torch.random.fork_rng():
        torch.manual_seed(0)
        weights = torchvision.models.resnet18().state_dict()
    state = {
        "model": type(weights)((f"module.{key}", value) for key, value in weights.items()),
        "optimizers": {"DecoupledSGDW": {"state": {0: {"momentum_buffer": torch.ones(3)}}}},
        "timestamp": {"Timestamp": {"epoch": 45, "total_wct": datetime.timedelta(hours=3)}},
        "metadata": {"torch_version": torch.__version__},
    }
    rng = [{"torch": torch.get_rng_state(), "numpy": np.random.RandomState(0).get_state()}]
    saved, rewritten = io.BytesIO(), io.BytesIO()
    torch.save({"state": state, "rng": rng}, saved)
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(rewritten, "w") as new:
        for name in old.namelist():
            data = old.read(name)
            new.writestr(name, data.replace(b"numpy._core.", b"numpy.core.") if name.endswith(".pkl") else data)
    return SimpleNamespace(content=rewritten.getvalue(), weights=weights)


@pytest.fixture
def tiny_resnets(monkeypatch):
    """Lets every architecture be a ResNet of a few thousand weights. A call gives the file of one, for a seed."""
    create = build.create
    monkeypatch.setattr(build, "create", lambda _, *more, **options: create("test_resnet", *more, **options))

    def saved(seed):
        torch.save({"state": {"model": build.create_untrained("test_resnet", seed).state_dict()}}, file := io.BytesIO())
        return file.getvalue()

    return saved


@pytest.fixture
def mirror(monkeypatch, request):
    """A loopback mirror. `files` maps a path to its body, or to its body and the length to announce.

    Each `trouble` spoils one request.
    """
    drawn = cache_dir("stimuli")
    drawn.mkdir(parents=True, exist_ok=True)
    request.getfixturevalue("cache")
    cache_dir("stimuli").symlink_to(drawn)  # Nothing is downloaded yet, but the stimuli need not be drawn again.
    served = SimpleNamespace(files={}, asked=[], starts=[], trouble=[], ranges=False)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served.asked.append(self.path)
            if self.path not in served.files:
                self.send_error(404)
                return
            entry = served.files[self.path]
            body, length = entry if isinstance(entry, tuple) else (entry, len(entry))
            served.starts.append(int(self.headers.get("Range", "bytes=0-")[6:-1]))
            start, trouble = served.starts[-1] * served.ranges, served.trouble.pop() if served.trouble else None
            if trouble == "busy":
                self.send_error(503)
                return
            self.send_response(206 if start else 200)
            if length:
                self.send_header("Content-Length", str(length - start))
            self.end_headers()
            self.wfile.write(body[start : 1 << 20 if trouble else None])
            if trouble == "stalls":
                self.rfile.read(1)  # Until the client gives up.

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("BENCH_CHECKPOINT_MIRROR", f"http://lab:secret@127.0.0.1:{server.server_port}/m/")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield served
        server.shutdown()
