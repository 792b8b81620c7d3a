"""From results to the rows of a board: which belong together, and which may be ranked together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from bench.api.errors import UsageError, nearest
from bench.api.files import digest
from bench.api.result import Result, SubjectInfo, same_probes
from bench.store.names import readable


@dataclass
class Row:
    """One model under one set-up, with a result for each task that it ran."""

    name: str
    results: dict[str, Result]
    epochs: list[Row] = field(default_factory=list)
    """For a series: all its checkpoints, in order. The row itself is the last that ran the most tasks."""

    @property
    def first(self) -> Result:
        return next(iter(self.results.values()))

    @property
    def info(self) -> SubjectInfo:
        return self.first.subject

    @property
    def names(self) -> set[str]:
        """What a user may call it."""
        return {self.name, self.first.model, self.info.spec or self.name}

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
    def anchor(self) -> str:
        return f"{readable(self.name)}-{digest(self.name, sorted(r.key for r in self.results.values()))[:6]}"


def model_rows(results: Sequence[Result]) -> list[Row]:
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
    _tell_apart(found)
    return found


def require_known(names: Sequence[str], rows: Sequence[Row]) -> None:
    known = {name for row in rows for name in row.names}
    for name in names:
        if name not in known:
            raise UsageError(f"There is no result of '{name}'.{nearest(name, known)} Give its name as the board does.")


def find_row(name: str, rows: Sequence[Row]) -> Row | None:
    alike = [row for row in rows if row.name == name] or [row for row in rows if name in row.names]
    alike = [row for row in alike if not row.conditions] or alike
    if len(alike) > 1:
        raise UsageError(f"'{name}' may be {' or '.join(repr(row.name) for row in alike)}. Give one of those names.")
    return alike[0] if alike else None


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
            rows.append(Row(shown.name, shown.results, members))
    return sorted(rows, key=lambda each: each.name)


def by_protocol(results: Sequence[Result]) -> list[tuple[str, list[Result]]]:
    """Sets of results that may stand in one table, each with its description. The default protocol comes first."""
    pools: dict[tuple[str, str], list[Result]] = defaultdict(list)
    for result in results:
        pools[result.task, result.protocol.model_dump_json()].append(result)

    def standing(key: tuple[str, str]) -> tuple[object, ...]:
        return (pools[key][0].protocol.version_order, len(pools[key]), key)

    shared: dict[tuple[bool, int, int], list[Result]] = defaultdict(list)
    alone = []
    for key in sorted(pools, key=standing, reverse=True):
        task, protocol = key[0], pools[key][0].protocol
        special = protocol.own_stimuli or protocol.human or protocol.options
        form = (protocol.quick, protocol.seed, protocol.budget or 0)
        if special or any(result.task == task for result in shared.get(form, [])):
            drawing = f"version {protocol.task_version}, stimuli {protocol.stimuli[:6]}"
            alone.append((f"{task} with {', '.join([*protocol_changes(pools[key][0]), drawing])}", pools[key]))
        else:
            shared[form] += pools[key]
    common = [(", ".join(protocol_changes(shared[key][0])), shared[key]) for key in sorted(shared)]
    return common + sorted(alone, key=lambda pair: pair[0])


def protocol_changes(result: Result) -> list[str]:
    protocol = result.protocol
    people = ", ".join(result.groups) or (protocol.human or "")[:6]
    changed = {
        "the quick subset": protocol.quick,
        f"seed {protocol.seed}": protocol.seed,
        f"a budget of {protocol.budget} trials": protocol.budget,
        "a lab's own stimuli": protocol.own_stimuli,
        f"a lab's own human data ({people})": protocol.human,
    }
    return [label for label, differs in changed.items() if differs] + [f"{k}={v}" for k, v in protocol.options.items()]
