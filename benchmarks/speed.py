"""Times the product beside a plain timm loop on the CPU, in one run, and prints the ratios beside their targets.

Weights are downloaded before anything is timed. Every product run is a whole process, with a cache of its own.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate

HERE = Path(__file__).parent
FIRST, SECOND = "resnet50.tv_in1k", "resnet50.a1_in1k"
OTHERS = ("convnext_tiny.fb_in1k", "vit_base_patch16_224.augreg2_in21k_ft_in1k")
ODDBALL_IMAGES, RESNET50_GFLOP = 1980, 8.2
Row = tuple[str, str, str]


class Lab:
    def __init__(self, folder: Path, sample: int) -> None:
        self.folder, self.sample = folder, sample
        self.bench("tools", "stimuli", "oddball", "--out=oddball")

    def timed(self, cache: str, *command: object) -> tuple[float, str]:
        env = os.environ | {"BENCH_CACHE": str(self.folder / cache)}
        started = time.perf_counter()
        done = subprocess.run(
            [sys.executable, *map(str, command)], cwd=self.folder, env=env, capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(done.stderr)
        return time.perf_counter() - started, done.stdout

    def bench(self, cache: str, *arguments: object) -> dict[str, Any]:
        seconds, report = self.timed(cache, HERE / "timed_bench.py", *arguments)
        found: dict[str, Any] = json.loads(report) | {"seconds": seconds}
        print(*arguments, found, file=sys.stderr)
        return found

    def run(self, cache: str, *options: object) -> dict[str, Any]:
        return self.bench(cache, "run", "--device=cpu", f"--out={cache}-results", *options)

    def loop(self, model: str, sample: int, images: int, batches: tuple[int, ...]) -> dict[int, float]:
        """The plain loop's whole process for `images` images: its start-up, plus its rate on a sample of them."""
        seconds, report = self.timed("tools", HERE / "plain_loop.py", model, "oddball", sample, *batches)
        found = json.loads(report)
        start_up = seconds - found["seconds"]
        print(model, f"loop: start-up {start_up:.1f} s, images a second by batch", found["rates"], file=sys.stderr)
        return {int(batch): start_up + images / rate for batch, rate in found["rates"].items()}


def against_loop(what: str, seconds: float, loop: dict[int, float], targets: tuple[str, str]) -> Iterator[Row]:
    for batch, name, target in zip((32, min(loop, key=loop.__getitem__)), ("", "best, "), targets, strict=True):
        times = f"{loop[batch] / seconds:.2f} times ({seconds:.1f} s against {loop[batch]:.1f} s)"
        yield f"{what}, against the loop at {name}batch {batch}", times, target


def peak_gflops() -> float:
    """The best that one core does on 3 x 3 convolutions that fit its cache, times the cores that the product uses."""
    import onnxruntime
    import torch
    from onnx import TensorProto, helper, numpy_helper

    channels, side, depth, rng = 64, 56, 6, np.random.default_rng(0)
    weights = numpy_helper.from_array(rng.random((channels, channels, 3, 3), dtype=np.float32) / 300, "w")
    nodes = [helper.make_node("Conv", [f"x{n}", "w"], [f"x{n + 1}"], kernel_shape=(3, 3)) for n in range(depth)]
    shapes = {n: (1, channels, side - 2 * n, side - 2 * n) for n in (0, depth)}
    first, last = ([helper.make_tensor_value_info(f"x{n}", TensorProto.FLOAT, shape)] for n, shape in shapes.items())
    graph = helper.make_graph(nodes, "peak", first, last, [weights])
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session, marks = onnxruntime.InferenceSession(model.SerializeToString(), options), []
    for _ in range(300):
        marks.append(time.perf_counter())
        session.run(None, {"x0": np.ones(shapes[0], dtype=np.float32)})
    operations = sum(2 * 9 * channels**2 * (side - 2 * n) ** 2 for n in range(1, depth + 1))
    return float(torch.get_num_threads() * operations / np.diff(marks).min() / 1e9)


def main_job(lab: Lab) -> Iterator[Row]:
    # A shared machine's speed drifts, so the loop is timed on both sides of the product.
    before = lab.loop(FIRST, lab.sample, ODDBALL_IMAGES, (32, 1, 4))
    cold, again = (lab.run("main", f"--model={FIRST}", "--task=oddball") for _ in range(2))
    bare = min(lab.timed("tools", HERE / "bare_start.py", FIRST)[0] for _ in range(3))
    after = lab.loop(FIRST, lab.sample, ODDBALL_IMAGES, (32, 1, 4))
    loop = {batch: (before[batch] + after[batch]) / 2 for batch in before}
    yield from against_loop(
        "ResNet-50 on oddball from an empty cache", cold["seconds"], loop, ("2.7, or the next row", "1.2")
    )
    beyond = f"{cold['seconds'] / cold['network'] - 1:.1%} of the network's {cold['network']:.1f} s"
    yield "its time beyond the network's own", beyond, "within 12%"
    yield "only importing, loading and exporting, against the same", f"{bare / cold['network']:.1%} ({bare:.1f} s)", ""
    work = f"torch {'imported' if again['torch'] else 'not imported'}"
    yield "the same command again", f"{again['seconds'] / cold['seconds']:.1%} of the first; {work}", "under 3%"
    rate, peak = RESNET50_GFLOP * ODDBALL_IMAGES / cold["network"], peak_gflops()
    yield "the network's arithmetic", f"{rate:.0f} GFLOP/s, {rate / peak:.0%} of a measured peak of {peak:.0f}", ""
    swept = lab.run("layers", f"--model={FIRST}", "--task=oddball", "--layer=all")
    times = f"{swept['seconds'] / cold['seconds']:.2f} times the time; peak memory {swept['megabytes']:.0f} MB"
    yield "--layer all from an empty cache, against one layer", times, "at most 1.4"
    fastest = min(lab.timed("main", "-m", "bench", "--help")[0] for _ in range(3))
    yield "bench --help", f"{fastest:.2f} s", "under 0.5 s"


def whole_maps(lab: Lab) -> Iterator[Row]:
    run = lab.run("maps", f"--model={FIRST}", "--task=oddball", "--layer=all", "--pool=none")
    found = f"peak memory {run['megabytes']:.0f} MB; {run['seconds']:.0f} s"
    yield "ResNet-50 on oddball with --layer all --pool none", found, "under 4 GB"


def further_checkpoints(lab: Lab) -> Iterator[Row]:
    folder = write_series(lab.folder / "three", 3)
    lab.run("further", "--model=pixels", "--task=oddball")
    one, more = (lab.run("further", f"--model=resnet50={folder}@ep{span}", "--task=oddball") for span in ("1", "1-3"))
    # The second run finds the first checkpoint's result, so it scores two.
    seconds, network = (more[part] - one[part] for part in ("seconds", "network"))
    outside = f"{1 - network / seconds:.1%} of {seconds:.0f} s"
    yield "a further ResNet-50 checkpoint on oddball: time outside the network", outside, "under 10%"


def write_series(folder: Path, epochs: int) -> Path:
    from safetensors.torch import save_file

    from bench_timm.build import create_untrained

    folder.mkdir()
    weights = create_untrained("resnet50", 0).state_dict()
    for epoch in range(1, epochs + 1):
        save_file(weights | {"bn1.bias": weights["bn1.bias"] + epoch / 100}, folder / f"ep{epoch}.safetensors")
    return folder


def second_model(lab: Lab) -> Iterator[Row]:
    lab.run("main", "--model=pixels", "--task=all")
    run = lab.run("main", f"--model={SECOND}", "--task=all")
    outside = (
        f"{1 - run['network'] / run['seconds']:.0%} of {run['seconds']:.0f} s; peak memory {run['megabytes']:.0f} MB"
    )
    yield "four tasks for a second model: time outside the network", outside, "under 20%"


def other_architectures(lab: Lab) -> Iterator[Row]:
    for model in OTHERS:
        loop = lab.loop(model, 32, ODDBALL_IMAGES // 2, (32, 1, 4))
        run = lab.run(model, f"--model={model}", "--task=oddball", "--quick")
        yield from against_loop(f"{model.partition('.')[0]} on oddball --quick", run["seconds"], loop, ("1", "1"))


def growth(what: str, few: dict[str, Any], many: dict[str, Any]) -> Row:
    memory = f"peak memory {few['megabytes']:.0f} MB, then {many['megabytes']:.0f} MB"
    return what, f"{many['seconds'] / few['seconds']:.1f} times the time; {memory}", "at most 11"


def scaling(lab: Lab) -> Iterator[Row]:
    from PIL import Image

    # Small inputs leave the costs that could grow, loading and scoring, little to hide behind.
    write_series(lab.folder / "series", 20)
    options = ("--task=dmts", "--quick", "--size=64")
    yield growth(
        "20 checkpoints against 2", *(lab.run(f"ep{n}", f"--model=resnet50=series@ep1-{n}", *options) for n in (2, 20))
    )
    shutil.rmtree(lab.folder / "series")
    rng = np.random.default_rng(0)
    for each in (40, 400):
        for count in range(1, 10):
            (folder := lab.folder / f"dots{each}" / "squares" / str(count)).mkdir(parents=True)
            for place in range(each):
                pixels = np.full((128, 128), 255, dtype=np.uint8)
                for cell in rng.choice(36, count, replace=False):
                    pixels[6 + cell // 6 * 20 :, 6 + cell % 6 * 20 :][: rng.integers(5, 15), : rng.integers(5, 15)] = 0
                Image.fromarray(pixels).save(folder / f"{place}.png")
    options = ("--model=resnet18.tv_in1k", "--task=numerosity", "--size=64")
    yield growth(
        "3,600 images against 360, through --stimuli",
        *(lab.run(f"n{n}", *options, f"--stimuli=dots{n}") for n in (40, 400)),
    )


PARTS = {
    "main": main_job,
    "maps": whole_maps,
    "series": further_checkpoints,
    "second": second_model,
    "others": other_architectures,
    "scaling": scaling,
}

if __name__ == "__main__":
    from huggingface_hub import hf_hub_download

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", action="append", choices=PARTS, help="default: all")
    parser.add_argument("--sample", type=int, default=256, help="images on which the plain loop's rate is timed")
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the caches and results")
    args = parser.parse_args()
    for name in (FIRST, SECOND, *OTHERS, "resnet18.tv_in1k"):
        hf_hub_download(f"timm/{name}", "model.safetensors")
    with tempfile.TemporaryDirectory() as scratch:
        if args.keep:
            args.keep.mkdir(parents=True)
        lab = Lab(Path(args.keep or scratch).resolve(), args.sample)
        rows = [row for part in args.part or PARTS for row in PARTS[part](lab)]
    print(tabulate(rows, ("what", "measured", "target"), tablefmt="github", disable_numparse=True))
