"""This plugin gives series of checkpoints: the public ImageNet runs, a lab's own files, and `bench train`."""

from importlib import import_module

import bench
from bench_checkpoints.local import LocalCheckpoints
from bench_checkpoints.public import PublicCheckpoints
from bench_timm.names import catalogue


@bench.hookimpl
def bench_models() -> list[bench.ModelFamily]:
    return [PublicCheckpoints(), LocalCheckpoints()]


@bench.hookimpl
def bench_trainers() -> list[bench.Trainer]:
    return [
        bench.Trainer(
            "any timm architecture, such as resnet50: a checkpoint series on an ImageFolder",
            names=lambda: catalogue().default_tags,
            command=lambda: import_module("bench_checkpoints.training.command").app,
        )
    ]
