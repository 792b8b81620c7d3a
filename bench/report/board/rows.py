"""From results to the rows of a board: which of them belong together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from bench.api.errors import UsageError, nearest
from bench.api.files import digest
from bench.api.result import Result, SubjectInfo, same_probes
from bench.store.model_facts import ModelFacts


@dataclass(eq=False)
class Row:
    """One model under one set-up, with a result for each task that it ran."""

    name: str
    results: dict[str, Result]
    epochs: list[Row] = field(default_factory=list)
    """For a series: all its checkpoints, in order. The row itself is the last that ran the most tasks."""
    layers: list[Row] = field(default_factory=list)
    """Its inner layers, if several were scored, from the first to the last."""
    facts: ModelFacts | None = None
    network_note: str = ""
    """What tells its network from the others of its model, such as " (96 px)"."""

    @property
    def first(self) -> Result:
        return next(iter(self.results.values()))

    @property
    def info(self) -> SubjectInfo:
        return self.first.subject

    @property
    def names(self) -> set[str]:
        """What a user may call it."""
        whole = (self.first.model, self.model_title)
        return {*self.own_names, self.info.spec or self.name, *whole, *(n + self.network_note for n in whole)}

    @property
    def own_names(self) -> set[str]:
        """Those that its model's other layers do not share."""
        layer = self.first.setup.layer
        return {self.name, self.title, f"{self.first.model} (layer {layer})" if layer else self.name}

    @property
    def run(self) -> str | None:
        return next(filter(None, (result.subject.run for result in self.results.values())), None)

    @property
    def conditions(self) -> list[str]:
        """How its set-up differs from the default, which alone is ranked."""
        setup = self.first.setup
        changed = {
            f"layer {setup.layer}": setup.layer is not None,
            f"pool {setup.pool}": setup.pool != "mean",
            f"{setup.size} px": not setup.default_size,
            setup.precision: setup.precision != "float32",
        }
        return [label for label, differs in changed.items() if differs]

    @property
    def network(self) -> tuple[object, ...]:
        """What its layers have in common."""
        setup = self.first.setup
        return self.first.model, self.info.weights, setup.size, setup.precision, setup.mean, setup.std

    @property
    def model_title(self) -> str:
        """Its model's name in words, where one is known."""
        epoch = "" if self.info.epoch is None else f", epoch {self.info.epoch}"
        return self.facts.name + epoch if self.facts else self.first.model

    @property
    def curve_title(self) -> str:
        """The same for all layers of one network, and for no other."""
        return self.model_title + self.network_note

    @property
    def title(self) -> str:
        return self.model_title + self.name.removeprefix(self.first.model)

    def titled(self, task: str, title: str | None = None) -> Result:
        """Its result on a task, under the name that a figure shows."""
        return self.results[task].model_copy(update={"model": title or self.title})

    @property
    def description(self) -> str:
        """Its size and kind of training, as far as they are known."""
        count, series = self.info.parameters, self.info.series is not None
        size = None if not count else f"{count / 1e6:.{int(count < 1e7)}f} million" if count >= 1e5 else f"{count:,}"
        unknown = self.info.note or "what it was trained on is not recorded" if series else ""
        parts = [
            "baseline" if self.info.baseline else "",
            self.facts.training if self.facts else unknown.rstrip("."),
            f"{size} weights" if size else "",
            f"one of {len(self.epochs)} checkpoints" if self.epochs else "",
        ]
        return "; ".join(filter(None, parts))


def model_rows(results: Sequence[Result], facts: Mapping[str, ModelFacts] | None = None) -> list[Row]:
    """One for each model and set-up."""
    groups: dict[object, list[dict[str, Result]]] = defaultdict(list)
    for result in sorted(results, key=lambda result: (result.model, result.task, result.key)):
        setup = result.setup
        shown = (setup.network, setup.layer, setup.pool, setup.size, setup.precision, setup.mean, setup.std)
        rows = groups[result.model, result.subject.weights, shown]
        free = next((row for row in rows if _fits(result, row)), None)
        if free is None:
            rows.append(free := {})
        free[result.task] = result
    found = [Row("", row) for rows in groups.values() for row in rows]
    for each in found:
        each.name = each.first.model + (f" ({', '.join(each.conditions)})" if each.conditions else "")
    plain = {each.name for each in found}
    _tell_apart(found)
    _note_networks(found)
    # Of two sets of weights under one name, nothing says which the facts are about.
    for each in (each for each in found if each.name in plain):
        each.facts = (facts or {}).get(each.info.series or each.first.model)
    _tell_titles_apart(found)
    return found


def require_known(names: Sequence[str], rows: Sequence[Row]) -> None:
    known = {name for row in rows for name in row.names}
    for name in names:
        if name not in known:
            raise UsageError(f"There is no result of '{name}'.{nearest(name, known)} Give its name as the board does.")


def find_row(name: str, rows: Sequence[Row]) -> Row | None:
    alike = [row for row in rows if row.name == name] or [row for row in rows if name in row.names]
    alike = [row for row in alike if not row.conditions] or [r for r in alike if not r.first.setup.layer] or alike
    if len(alike) > 1:
        raise UsageError(f"'{name}' may be {' or '.join(repr(row.name) for row in alike)}. Give one of those names.")
    return alike[0] if alike else None


def best_baselines(ranked: Sequence[Row]) -> list[Row]:
    """The first of each kind, since the seeds of one untrained net say the same."""
    first: dict[str, Row] = {}
    for row in (row for row in ranked if row.info.baseline):
        first.setdefault(row.first.model.partition("#")[0], row)
    return list(first.values())


def _fits(result: Result, row: dict[str, Result]) -> bool:
    """The same features with two decisions need two rows. So does a model whose code changed between two tasks."""
    return result.task not in row and all(same_probes(result.subject.probes, r.subject.probes) for r in row.values())


def _tell_apart(found: list[Row]) -> None:
    marks: list[Callable[[Row], str]] = [
        lambda row: f"weights {row.info.weights[:6]}",
        lambda row: f"network {(row.first.setup.network or '')[:6]}",
        lambda row: f"run {row.first.key[:6]}",
    ]
    for mark in marks:
        namesakes = defaultdict(set)
        for each in found:
            namesakes[each.name].add(mark(each))
        for each in found:
            if len(namesakes[each.name]) > 1:
                each.name += f" ({mark(each)})"


def _note_networks(found: list[Row]) -> None:
    for each in found:
        shared = [label for label in each.conditions if not label.startswith(("layer ", "pool "))]
        each.network_note = f" ({', '.join(shared)})" if shared else ""
    marks: list[Callable[[Row], str]] = [
        lambda row: f"weights {row.info.weights[:6]}",
        lambda row: f"set-up {digest(row.network)[:6]}",
    ]
    for mark in marks:
        namesakes = defaultdict(set)
        for each in found:
            namesakes[each.first.model, each.network_note].add(mark(each))
        for each in found:
            if len(namesakes[each.first.model, each.network_note]) > 1:
                each.network_note += f" ({mark(each)})"


def _tell_titles_apart(found: list[Row]) -> None:
    """A user's `--name` may be what a published model is called in words."""
    owners = defaultdict(set)
    for each in found:
        owners[each.facts.name if each.facts else each.first.model].add(each.info.series or each.first.model)
    for each in found:
        if each.facts and len(owners[each.facts.name]) > 1:
            own = each.info.series or each.first.model
            each.facts = each.facts.model_copy(update={"name": f"{each.facts.name} ({own})"})


def fold_series(found: list[Row]) -> list[Row]:
    """One row for each training run, in place of its checkpoints' rows."""
    runs: dict[str | None, set[str | None]] = defaultdict(set)
    for each in found:
        runs[each.info.series] |= {each.run} - {None}
    series = defaultdict(list)
    rows = []
    for each in found:
        if each.info.series is not None and each.info.epoch is not None:
            # A result of format 1 names no run, and belongs to the only one if there is only one.
            run = each.run if len(runs[each.info.series]) > 1 else None
            series[each.info.series, run, *each.conditions, each.first.setup.size].append(each)
        else:
            rows.append(each)
    for members in series.values():
        members.sort(key=lambda each: each.info.epoch or 0)
        # Two runs under one name cannot be told apart, and must not be joined into one curve.
        if len(members) == 1 or len({each.info.epoch for each in members}) < len(members):
            rows += members
        else:
            shown = max(members, key=lambda each: (len(each.results), each.info.epoch))
            rows.append(replace(shown, epochs=members))
    return sorted(rows, key=lambda each: each.name)


def fold_layers(found: list[Row]) -> tuple[list[Row], list[Row]]:
    """The rows without those of a sweep over layers, and those. Each model's own row gets its sweeps."""
    sweeps = defaultdict(list)
    for each in found:
        if each.info.depth is not None:
            sweeps[each.network].append(each)
    swept = {
        network: sorted(own, key=lambda row: (row.first.setup.pool, row.info.depth, row.name))
        for network, own in sweeps.items()
        if len(own) > 1
    }
    rows = [each for each in found if each.info.depth is None or each.network not in swept]
    for each in rows:
        each.layers = swept.get(each.network, [])
    return rows, [each for own in swept.values() for each in own]
