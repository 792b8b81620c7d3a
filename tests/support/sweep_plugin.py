"""A series whose epoch 2 can be held up while it embeds, so that a test can interrupt or kill it there."""

import os
import time
from functools import partial
from pathlib import Path

import bench
import toys


def embed(epoch, images):
    gate = Path(os.environ.get("GATE", "no gate"))
    if epoch == 2 and len(images) > 3 and gate.exists():
        (gate.parent / f"held-{os.getpid()}").touch()
        while gate.exists():
            time.sleep(0.02)
    return toys.Counting(1 / epoch)(images)


class Series(bench.ModelFamily):
    summary = "toy@all"

    def claims(self, spec):
        return spec.base == "toy"

    def resolve(self, spec):
        return [
            bench.Model(
                f"toy@ep{e}", partial(bench.Encoder, partial(embed, e), 32), partial(str, e), series="toy", epoch=e
            )
            for e in spec.epochs.select(range(1, 5), "toy")
        ]


@bench.hookimpl
def bench_models():
    return [Series()]


@bench.hookimpl
def bench_tasks():
    return [toys.Bars()]
