import threading
from collections import OrderedDict
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import torch


@pytest.fixture(scope="session")
def published():
    """Random weights under the published file's keys, listed from the description and not from the network."""
    generator, weights = torch.Generator().manual_seed(0), OrderedDict()

    def convolution(name, inputs, outputs, kernel):
        # A wide kernel repeats along its outputs, which keeps the file small.
        rows = 1 if inputs * outputs * kernel**2 > 500_000 and kernel > 1 else outputs
        drawn = torch.randn(rows, inputs, kernel, kernel, generator=generator) / (inputs * kernel**2) ** 0.5
        weights[f"{name}.weight"] = drawn.expand(outputs, -1, -1, -1)

    def norm(name, channels):
        for part, centre in (("weight", 1), ("bias", 0), ("running_mean", 0), ("running_var", 1)):
            weights[f"{name}.{part}"] = centre + torch.rand(channels, generator=generator) - 0.5
        weights[f"{name}.num_batches_tracked"] = torch.tensor(7)

    convolution("V1.conv1", 3, 64, 7)
    norm("V1.norm1", 64)
    convolution("V1.conv2", 64, 64, 3)
    norm("V1.norm2", 64)
    for area, channels, passes in (("V2", 128, 2), ("V4", 256, 4), ("IT", 512, 2)):
        convolution(f"{area}.conv_input", channels // 2, channels, 1)
        convolution(f"{area}.skip", channels, channels, 1)
        norm(f"{area}.norm_skip", channels)
        convolution(f"{area}.conv1", channels, 4 * channels, 1)
        convolution(f"{area}.conv2", 4 * channels, 4 * channels, 3)
        convolution(f"{area}.conv3", 4 * channels, channels, 1)
        for time in range(passes):
            for place, width in ((1, 4 * channels), (2, 4 * channels), (3, channels)):
                norm(f"{area}.norm{place}_{time}", width)
    weights["decoder.linear.weight"], weights["decoder.linear.bias"] = torch.zeros(1000, 512), torch.zeros(1000)
    return weights


@pytest.fixture(scope="session")
def save():
    def save(weights, path):
        state = OrderedDict((f"module.{key}", value) for key, value in weights.items())
        # The published file is older than torch's zip format.
        torch.save({"epoch": 43, "state_dict": state}, path, _use_new_zipfile_serialization=False)
        return path

    return save


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """The folder that a loopback mirror serves, and the paths that were asked of it."""
    folder, asked = tmp_path / "served", []
    folder.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("BENCH_CORNET_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("BENCH_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield folder, asked
        server.shutdown()
