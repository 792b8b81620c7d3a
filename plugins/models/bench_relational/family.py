"""From a spec to a trained net, or to stages of its training."""

from __future__ import annotations

from typing import TYPE_CHECKING

import bench
from bench_relational.settings import MatchSettings, OddballSettings, Settings

if TYPE_CHECKING:
    from bench_relational.runs import Trained


class RelationalNet(bench.ModelFamily):
    def __init__(self, defaults: Settings) -> None:
        self.defaults = defaults
        self.summary = f"{defaults.summary}: {defaults.net}[@ep5|@all][#seed=N]; trained on first use"
        self.parameters = tuple(each.name for each in defaults.fields())

    def claims(self, spec: bench.Spec) -> bool:
        return spec.base == self.defaults.net

    def names(self) -> list[str]:
        return [self.defaults.net]

    def resolve(self, spec: bench.Spec) -> list[bench.Model]:
        net = trained(self.defaults.changed(spec.parameters))
        if spec.epochs is None:
            return [net.model()]
        return [net.model(epoch) for epoch in spec.epochs.select(range(len(net.history)), net.settings.spec())]


def trained(settings: Settings) -> Trained:
    """The net with these settings, which is trained now unless the cache has it."""
    if isinstance(settings, MatchSettings):
        from bench_relational.dmts.model import TrainedMatch

        return TrainedMatch(settings)
    assert isinstance(settings, OddballSettings)
    from bench_relational.oddball.model import TrainedOddball

    return TrainedOddball(settings)
