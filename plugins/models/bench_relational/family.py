"""This module turns a spec into a trained net, or into stages of its training."""

import bench
from bench.api.progress import warn
from bench_relational.hyperparameters import Hyperparameters, MatchHyperparameters, OddballHyperparameters
from bench_relational.runs import Trained


class RelationalNet(bench.ModelFamily):
    def __init__(self, defaults: Hyperparameters) -> None:
        self.defaults = defaults
        self.summary = f"{defaults.summary}: {defaults.net}[@ep5|@all][#seed=N]; trained on first use"
        self.parameters = tuple(vars(defaults))

    def claims(self, spec: bench.Spec) -> bool:
        return spec.base == self.defaults.net

    def names(self) -> list[str]:
        return [self.defaults.net]

    def is_ready(self, spec: bench.Spec) -> bool:
        return bool(_run(self.defaults.changed(spec.parameters)).finished())

    def resolve(self, spec: bench.Spec) -> list[bench.Model]:
        net = trained(self.defaults.changed(spec.parameters))
        if spec.epochs is None:
            return [net.model()]
        return [net.model(epoch) for epoch in spec.epochs.select(range(len(net.history)), net.hyper.spec())]


def trained(hyper: Hyperparameters) -> Trained:
    """Return the net with these hyperparameters, which is trained now unless the cache has it."""
    net = _run(hyper)
    reached = net.history[-1].validation_accuracy
    if isinstance(hyper, OddballHyperparameters) and reached < hyper.stop:
        warn(f"{hyper.spec()} ran out of epochs at a validation accuracy of {reached:.3f}, not {hyper.stop}.")
    return net


def _run(hyper: Hyperparameters) -> Trained:
    if isinstance(hyper, MatchHyperparameters):
        from bench_relational.dmts.model import TrainedMatch

        return TrainedMatch(hyper)
    assert isinstance(hyper, OddballHyperparameters)
    from bench_relational.oddball.model import TrainedOddball

    return TrainedOddball(hyper)
