"""From results to the rows of a board: which belong together, and which may be ranked together."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from bench.api.files import digest
from bench.api.result import ModelInfo, Protocol, Result
from bench.store.names import readable


@dataclass
class Entrant:
    """One model under one set-up, with a result for each task that it ran."""

    name: str
    results: dict[str, Result]
    epochs: list[Entrant] = field(default_factory=list)
    """For a series: all its checkpoints, in order. The row itself is the last that ran the most tasks."""

    @property
    def first(self) -> Result:
        return next(iter(self.results.values()))

    @property
    def info(self) -> ModelInfo:
        return self.first.subject

    @property
    def conditions(self) -> list[str]:
        """How its set-up differs from the default, which alone is ranked."""
        setup = self.first.setup
        changed = {
            f"layer {setup.layer}": setup.layer is not None,
            f"{setup.size} px": not setup.default_size,
            setup.precision: setup.precision != "float32",
        }
        return [label for label, differs in changed.items() if differs]

    @property
    def anchor(self) -> str:
        return f"{readable(self.name)}-{digest(self.name, sorted(r.key for r in self.results.values()))[:6]}"


def entrants(results: Sequence[Result]) -> list[Entrant]:
    """One for each model and set-up, and one for each series."""
    groups: dict[object, list[dict[str, Result]]] = defaultdict(list)
    for result in sorted(results, key=lambda result: (result.model, result.task, result.key)):
        setup = result.setup
        rows = groups[
            result.model, result.subject.weights, setup.layer, setup.size, setup.precision, setup.mean, setup.std
        ]
        # The same features with two decisions need two rows.
        free = next((row for row in rows if result.task not in row), None)
        if free is None:
            rows.append(free := {})
        free[result.task] = result
    found = [Entrant("", row) for rows in groups.values() for row in rows]
    for each in found:
        each.name = each.first.model + (f" ({', '.join(each.conditions)})" if each.conditions else "")
    _tell_apart(found)
    return _fold_series(found)


def _tell_apart(found: list[Entrant]) -> None:
    for mark in (lambda e: f"weights {e.info.weights[:6]}", lambda e: f"run {e.first.key[:6]}"):
        uses = Counter(each.name for each in found)
        for each in found:
            if uses[each.name] > 1:
                each.name += f" ({mark(each)})"


def _fold_series(found: list[Entrant]) -> list[Entrant]:
    series = defaultdict(list)
    rows = []
    for each in found:
        if each.info.series is not None and each.info.epoch is not None:
            series[each.info.series, *each.conditions, each.first.setup.size].append(each)
        else:
            rows.append(each)
    for members in series.values():
        members.sort(key=lambda each: each.info.epoch or 0)
        # Two runs under one name cannot be told apart, and must not be joined into one curve.
        if len(members) == 1 or len({each.info.epoch for each in members}) < len(members):
            rows += members
        else:
            shown = max(members, key=lambda each: (len(each.results), each.info.epoch))
            rows.append(Entrant(shown.name, shown.results, members))
    return sorted(rows, key=lambda each: each.name)


def by_protocol(results: Sequence[Result]) -> list[tuple[str, list[Result]]]:
    """Sets of results that may stand in one table, each with its description. The default protocol comes first."""
    pools: dict[tuple[str, str], list[Result]] = defaultdict(list)
    for result in results:
        pools[result.task, result.protocol.model_dump_json()].append(result)

    def standing(key: tuple[str, str]) -> tuple[object, ...]:
        version = [int(part) for part in re.findall(r"\d+", pools[key][0].protocol.task_version)]
        return (version, len(pools[key]), key)

    shared: dict[tuple[bool, int], list[Result]] = defaultdict(list)
    alone = []
    for key in sorted(pools, key=standing, reverse=True):
        task, protocol = key[0], pools[key][0].protocol
        special = protocol.own_stimuli or protocol.human or protocol.options
        if special or any(result.task == task for result in shared[protocol.quick, protocol.seed]):
            drawing = f"version {protocol.task_version}, stimuli {protocol.stimuli[:6]}"
            alone.append((f"{task} with {', '.join([*_changes(protocol), drawing])}", pools[key]))
        else:
            shared[protocol.quick, protocol.seed] += pools[key]
    common = [(", ".join(_changes(shared[key][0].protocol)), shared[key]) for key in sorted(shared)]
    return common + sorted(alone, key=lambda pair: pair[0])


def _changes(protocol: Protocol) -> list[str]:
    changed = {
        "the quick subset": protocol.quick,
        f"seed {protocol.seed}": protocol.seed,
        "a lab's own stimuli": protocol.own_stimuli,
        f"a lab's own human data {(protocol.human or '')[:6]}": protocol.human,
    }
    return [label for label, differs in changed.items() if differs] + [f"{k}={v}" for k, v in protocol.options.items()]
