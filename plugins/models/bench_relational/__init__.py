"""The nets of "Relational Constraints on Neural Networks Reproduce Human Biases Towards Abstract Geometric Regularity".

No weights ship: a net is trained on first use, and cached.
"""

from functools import partial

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
    from bench_relational.command import command

    return bench.Trainer(f"{defaults.net}: {defaults.summary}", lambda: [defaults.net], partial(command, defaults))
