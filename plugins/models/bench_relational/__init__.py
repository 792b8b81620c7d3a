"""This plugin gives the relational-bottleneck nets of Campbell et al. (2023, arXiv:2309.17363).

No weights ship: a net is trained on first use, and cached.
"""

from importlib import import_module

import bench
from bench_relational.family import RelationalNet
from bench_relational.hyperparameters import NETS, Hyperparameters


@bench.hookimpl
def bench_models() -> list[bench.ModelFamily]:
    return [RelationalNet(defaults) for defaults in NETS.values()]


@bench.hookimpl
def bench_trainers() -> list[bench.Trainer]:
    return [_trainer(defaults) for defaults in NETS.values()]


def _trainer(defaults: Hyperparameters) -> bench.Trainer:
    return bench.Trainer(
        f"{defaults.net}: {defaults.summary}",
        names=lambda: [defaults.net],
        command=lambda: import_module("bench_relational.command").command(defaults),
    )
