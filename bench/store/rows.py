"""This module gathers results into rows, each of one subject on every task that it took."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from bench.api.files import digest
from bench.api.result import Result, same_probes
from bench.store.entries import best_of, run_names
from bench.store.model_facts import ModelFacts

Item = TypeVar("Item")
Key = TypeVar("Key")


@dataclass(eq=False)
class Row:
    """A row is one model or recipe under one set-up, with a result for each task that it took."""

    results: dict[str, Result]
    marks: tuple[str, str] = ("", "")
    """These tell its network, and then the row itself, from others of that name, as in " (weights 3fa9c1)"."""
    facts: ModelFacts | None = None
    epochs: list[Row] = field(default_factory=list)
    """A series has all its checkpoints here, in order. The row itself is the last that took the most tasks."""
    layers: list[Row] = field(default_factory=list)
    """These are its network's inner layers, from the first to the last."""
    runs: list[Row] = field(default_factory=list)
    """A recipe is the mean of these rows, each on the tasks that it took."""
    recipe: str | None = None
    notes: list[str] = field(default_factory=list)
    """A recipe has a sentence about each run that is left out."""

    def __post_init__(self) -> None:
        self.first = next(iter(self.results.values()))
        self.info, setup = self.first.subject, self.first.setup
        self.layer = setup.layer
        self.viewing = (setup.size, setup.precision, setup.mean, setup.std, setup.distance)
        """This says how it sees and compares pictures."""
        self.setup = (self.viewing, setup.layer, setup.pool)
        self.network = (self.first.model, self.info.weights, self.viewing)
        """The rows of all its layers have this in common."""
        self.key = (self.network, self.setup, setup.network)
        """Two results are of one subject if they share this."""
        self.viewing_changes = applying(
            (f"{setup.size} px", not setup.default_size),
            (setup.precision, setup.precision != "float32"),
            (f"{setup.distance} distance", setup.distance != "cosine"),
        )
        of_layer = applying((f"layer {setup.layer}", setup.layer), (f"pool {setup.pool}", setup.pool != "mean"))
        self.conditions = of_layer + self.viewing_changes
        """This says how its set-up differs from the default, which alone is ranked."""

    @classmethod
    def of(cls, result: Result) -> Row:
        return cls({result.task: result})

    @property
    def name(self) -> str:
        return self.first.model + _bracketed(self.conditions) + "".join(self.marks)

    @property
    def title(self) -> str:
        """Return its name in words, where one is known."""
        return self._model_title + self.name.removeprefix(self.first.model)

    @property
    def curve_title(self) -> str:
        """Return the title that all layers of its network share, and no other."""
        return self._model_title + self._network_note

    @property
    def own_names(self) -> set[str]:
        """Return the names that its network's other layers do not share."""
        return {self.name, self.title, self.first.model + (f" (layer {self.layer})" if self.layer else "")}

    @property
    def names(self) -> set[str]:
        """Return all that a user may call it."""
        whole = {name + note for name in (self.first.model, self._model_title) for note in ("", self._network_note)}
        return {*self.own_names, self.info.spec or self.name, *whole}

    @property
    def _model_title(self) -> str:
        epoch = "" if self.info.epoch is None else f", epoch {self.info.epoch}"
        return self.facts.name + epoch if self.facts else self.first.model

    @property
    def _network_note(self) -> str:
        return _bracketed(self.viewing_changes) + self.marks[0]

    def titled(self, task: str, title: str | None = None) -> Result:
        """Return its result on a task, under the name that a figure shows."""
        return self.results[task].model_copy(update={"model": title or self.title})

    @property
    def run_count(self) -> str:
        """Return on how many runs a recipe's scores rest, which may differ between its tasks."""
        counts = [len(run_names(result)) for result in self.results.values()]
        return str(max(counts)) if min(counts) == max(counts) else f"up to {max(counts)}"

    @property
    def description(self) -> str:
        """Return its size and kind of training, as far as they are known."""
        count, series = self.info.parameters, self.info.series is not None
        size = None if not count else f"{count / 1e6:.{int(count < 1e7)}f} million" if count >= 1e5 else f"{count:,}"
        unknown = self.info.note or "what it was trained on is not recorded" if series else ""
        parts = [
            "baseline" if self.info.baseline else "",
            self.facts.training if self.facts else unknown.rstrip("."),
            f"{size} weights" if size else "",
            f"the mean of {self.run_count} runs" if self.runs else "",
            f"one of {len(self.epochs)} checkpoints" if self.epochs else "",
        ]
        return "; ".join(filter(None, parts))

    def at_best_layer(self) -> Row | None:
        """Return the row with each task at its best layer, without the tasks on which not every run has its layers."""
        inner = [row for row in self.layers if row.first.setup.pool == "mean"]
        candidates = inner if self.layer else [self, *inner]
        tasks = dict.fromkeys(task for row in inner for task in row.results)
        by_task = {task: [row.results[task] for row in candidates if task in row.results] for task in tasks}
        best: dict[str, Result] = {
            task: best_of(layers)
            for task, layers in by_task.items()
            if all(run_names(layer) == run_names(layers[0]) for layer in layers)
        }
        return replace(self, results=best) if best else None


def model_rows(results: Iterable[Result], facts: Mapping[str, ModelFacts] | None = None) -> list[Row]:
    """Return a row for each subject among results of one protocol, under a name of its own."""
    subjects: dict[object, list[Row]] = defaultdict(list)
    for new in map(Row.of, sorted(results, key=lambda result: (result.model, result.task, result.key))):
        if row := next((row for row in subjects[new.key] if _fits(new.first, row)), None):
            row.results |= new.results
        else:
            subjects[new.key].append(new)
    rows = [row for alike in subjects.values() for row in alike]
    for namesakes in grouped(rows, lambda row: (row.first.model, *row.viewing_changes)).values():
        mark(namesakes)
    describe(rows, facts or {})
    return with_layers(rows)


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Return the items by their keys, in the order in which they came."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def applying(*phrases: tuple[str, object]) -> list[str]:
    """Return those phrases whose condition holds."""
    return [phrase for phrase, condition in phrases if condition]


def describe(rows: Sequence[Row], facts: Mapping[str, ModelFacts]) -> None:
    """Give each row what `models.toml` says of it. A user's `--name` may be what a published model is called there."""
    names = {row.info.series or row.first.model for row in rows}
    owners = grouped(names, lambda name: facts[name].name if name in facts else name)
    for row in rows:
        # Of two sets of weights under one name, nothing says which the facts are about.
        if (name := row.info.series or row.first.model) in facts and not any(row.marks):
            title = facts[name].name + (f" ({name})" if len(owners[facts[name].name]) > 1 else "")
            row.facts = facts[name].model_copy(update={"name": title})


def with_layers(rows: list[Row]) -> list[Row]:
    """Give each row the inner layers of its network."""
    for network in grouped(rows, lambda row: row.network).values():
        inner = [row for row in network if row.info.depth is not None]
        inner.sort(key=lambda row: (row.first.setup.pool, row.info.depth, row.name))
        for row in network:
            row.layers = inner
    return rows


def fold_series(rows: Sequence[Row]) -> list[Row]:
    """Return one row for each training run or recipe, in place of its checkpoints' rows."""
    folded = [row for row in rows if row.info.series is None or row.info.epoch is None]
    checkpoints = (row for row in rows if row.info.series and row.info.epoch is not None)
    for series in grouped(checkpoints, lambda row: (row.info.series, row.setup)).values():
        runs = grouped(series, _training_run)
        # A result of format 1 names no run, and belongs to the only one if there is only one.
        for epochs in runs.values() if len(runs.keys() - {None}) > 1 else [series]:
            epochs.sort(key=lambda row: row.info.epoch or 0)
            # Two runs under one name cannot be told apart, and must not be joined into one curve.
            if len(epochs) == 1 or len({row.info.epoch for row in epochs}) < len(epochs):
                folded += epochs
            else:
                folded.append(replace(max(reversed(epochs), key=lambda row: len(row.results)), epochs=epochs))
    return sorted(folded, key=lambda row: row.name)


def _training_run(row: Row) -> str | None:
    return next(filter(None, (result.subject.run for result in row.results.values())), None)


def _fits(result: Result, row: Row) -> bool:
    """Return False for the same features with another decision, or for a model whose code changed between tasks."""
    probes = (other.subject.probes for other in row.results.values())
    return result.task not in row.results and all(same_probes(result.subject.probes, other) for other in probes)


def mark(namesakes: Sequence[Row]) -> None:
    """Tell rows of one name apart by the first part of their keys in which they differ."""
    by_weights = grouped(namesakes, lambda row: row.info.weights)
    for row in namesakes:
        same_weights = by_weights[row.info.weights]
        of_network = applying(
            (f"weights {row.info.weights[:6]}", len(by_weights) > 1),
            (f"set-up {digest(row.viewing)[:6]}", any(other.viewing != row.viewing for other in same_weights)),
        )
        modules = [other.first.setup.network for other in same_weights if other.setup == row.setup]
        module = row.first.setup.network
        of_row = f"network {(module or '')[:6]}" if modules.count(module) == 1 else f"run {row.first.key[:6]}"
        row.marks = _bracketed(of_network), f" ({of_row})" if len(modules) > 1 else ""


def _bracketed(labels: Sequence[str]) -> str:
    return f" ({', '.join(labels)})" if labels else ""
