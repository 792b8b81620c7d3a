"""A course of training holds one run's results, or the mean of a recipe's runs, at each epoch and layer."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bench.api.errors import UsageError
from bench.api.measures import Measure
from bench.api.result import Result
from bench.store.entries import OUTPUT, best_of, headline, run_of
from bench.store.recipes import recipe_rows
from bench.store.rows import Row, grouped, model_rows
from bench.store.scores import within_runs


class Course:
    def __init__(self, name: str, results: Sequence[Result], notes: Sequence[str] = ()) -> None:
        """Take the results of one protocol a task. Anything that is left out gets a sentence among the `notes`."""
        self.name, self.notes, self.results = name, list(notes), list[Result]()
        runs = set(map(_run, results))
        if len({run_of(result) for result in results if result.subject.run}) > len(runs):
            raise UsageError(f"The results hold two training runs called {name}. Remove those of one.")
        for task, of_task in grouped(results, lambda result: result.task).items():
            rows = model_rows(of_task)
            if len({(row.viewing, row.first.protocol.but()) for row in rows}) > 1:
                raise UsageError(f"The results on {task} differ in more than their epoch, so they make no curve.")
            if len(takers := set(map(_run, of_task))) < len(runs):
                self.notes.append(f"Only {len(takers)} of the {len(runs)} runs took {task}.")
            self.results += [row.first for row in self._one_row_an_epoch(rows, takers)]
        self.notes = list(dict.fromkeys(self.notes))
        if not self.results:
            raise UsageError(f"No epoch of {name} has a result from each of its runs. {' '.join(self.notes)}")
        self.has_depth = len({result.setup.layer for result in self.results}) > 1
        self.outputs = [result for result in self.results if not result.setup.layer] or self.results

    def layers(self, task: str) -> dict[str, dict[int, Result]]:
        """Return each layer's results on a task by their epoch, from the first layer to the output."""
        layers: dict[str, dict[int, Result]] = {}
        for result in sorted(self.results, key=lambda result: (result.subject.depth or 2, result.setup.layer or "")):
            if result.task == task:
                layers.setdefault(result.setup.layer or OUTPUT, {})[result.subject.epoch or 0] = result
        return layers

    def _one_row_an_epoch(self, rows: Sequence[Row], runs: set[tuple[str, str]]) -> list[Row]:
        """Return the rows of a single run, or the means at those epochs that all runs have."""
        complete = {}
        for (epoch, setup), alike in grouped(rows, lambda row: (row.info.epoch, row.setup)).items():
            if len(present := {_run(row.first) for row in alike}) < len(alike):
                raise UsageError(
                    f"{alike[0].name} and {alike[-1].name} differ in more than their epoch: they claim the same."
                )
            if missing := ", ".join(sorted(series for series, _ in runs - present)):
                at_output = {_run(row.first) for row in rows if row.info.epoch == epoch and not row.layer}
                where = alike[0].first.task + (f" at {alike[0].layer}" if at_output == runs else "")
                self.notes.append(f"Epoch {epoch} is left out of {where}, since there is no result of {missing}.")
            else:
                complete[epoch, setup] = alike
        members = [row for alike in complete.values() for row in alike]
        if len(runs) == 1:
            return members
        means = recipe_rows(self.name, members, {})
        self.notes += [note for row in means for note in row.notes]
        averaged = {(row.info.epoch, row.setup) for row in means}
        # Where all runs have the same weights, as they may before training, one stands for them all.
        copies = [alike[-1] for place, alike in complete.items() if place not in averaged]
        self.notes += [f"At epoch {row.info.epoch} all runs have the same weights, which count once." for row in copies]
        return means + copies


def _run(result: Result) -> tuple[str, str]:
    """Return a result's run. Only in a named recipe may two runs share the name of their series."""
    return run_of(result) if result.subject.recipe else (run_of(result)[0], "")


class LayerChange(NamedTuple):
    """This holds a task's headline at one layer, at two epochs."""

    layer: str
    before: Result
    after: Result
    change: Measure


def layer_changes(layers: Mapping[str, Mapping[int, Result]]) -> list[LayerChange]:
    """Return each layer's change from the first to the last epoch that all layers have, and then the best layer's.

    The layers' intervals hold together, since a reader will pick the layer that moved most.
    """
    if len(shared := set.intersection(*map(set, layers.values()))) < 2:
        return []
    first, last = ([by_epoch[epoch] for by_epoch in layers.values()] for epoch in (min(shared), max(shared)))
    changes = [
        LayerChange(name, before, after, within_runs(headline(after), headline(before), tests=len(layers)))
        for name, before, after in zip(layers, first, last, strict=True)
    ]
    before, after = best_of(first), best_of(last)
    return [*changes, LayerChange("best layer", before, after, within_runs(headline(after), headline(before)))]
