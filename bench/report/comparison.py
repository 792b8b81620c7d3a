"""`bench compare`: the paired difference between two models' headlines."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from bench.api.errors import UsageError
from bench.api.measures import Measure
from bench.api.result import Result
from bench.report.board import scores
from bench.report.board.protocols import by_protocol, preferred, protocol_changes
from bench.report.board.rows import Row, find_row, model_rows, require_known
from bench.report.text import number
from bench.store.model_facts import ModelFacts

OVERALL = "overall"


@dataclass(frozen=True, kw_only=True)
class Comparison:
    first: str
    second: str
    task: str
    """A task's name, or `overall`."""
    measure: str
    values: tuple[float | None, float | None]
    difference: Measure
    """The first model less the second."""
    task_version: str | None = None
    protocol: str = ""
    """How the results differ from the default protocol, if they do."""
    caution: str = ""

    @property
    def sentence(self) -> str:
        if self.task == OVERALL:
            where = "Overall (the mean of the headlines"
        else:
            where = f"On {self.task} (version {self.task_version}, {self.measure}"
        where += f"; {self.protocol})" if self.protocol else ")"
        found = self.difference
        if found.value is None:
            return f"{where}, {self.first} and {self.second} cannot be compared: {found.reason}."
        scored = f"{where}, {self.first} scored {number(self.values[0])} and {self.second} {number(self.values[1])}"
        if found.low is None or found.high is None:
            verdict = f"{number(found.value)}, with no interval"
        else:
            # An interval that just misses 0 must not print as if it touched it.
            digits = 3 if 0 < min(abs(found.low), abs(found.high)) < 0.005 else 2
            value, low, high = (f"{round(x, digits) + 0.0:.{digits}f}" for x in (found.value, found.low, found.high))
            leader = self.first if found.value > 0 else self.second
            lead = (
                "the data do not show which is higher" if scores.holds_zero(found) else f"{leader} is reliably higher"
            )
            verdict = f"{value}, 95% CI [{low}, {high}] (paired bootstrap), so {lead}"
        return f"{scored}: a difference of {verdict}. {self.caution}".strip()


def compare_models(
    results: Sequence[Result],
    names: tuple[str, str],
    *,
    suite: Sequence[str],
    tasks: Sequence[str] | None = None,
    own: Collection[str] = (),
    facts: Mapping[str, ModelFacts] | None = None,
) -> list[Comparison]:
    """One comparison a task. Where both share several protocols, that with the user's `own` results counts."""
    groups = [model_rows(group, facts) for _, group in by_protocol(results)]
    require_known(names, [row for rows in groups for row in rows])
    options: dict[str, list[tuple[Comparison, list[Result]]]] = defaultdict(list)
    for rows in groups:
        first, second = (find_row(name, rows) for name in names)
        for comparison, used in _comparisons(first, second, suite=suite) if first and second else ():
            options[comparison.task].append((comparison, used))
    if missing := [task for task in tasks or () if task not in options]:
        raise UsageError(f"{names[0]} and {names[1]} have no results on {missing[0]} under one protocol.")
    if not options:
        raise UsageError(f"{names[0]} and {names[1]} have no task in common under one protocol.")
    order = tasks or [*suite, *sorted(options.keys() - {OVERALL}), OVERALL]
    found = {task: preferred(options[task], own) for task in order if task in options}
    if (overall := found.get(OVERALL)) and any(found.get(task, overall).protocol != overall.protocol for task in suite):
        # It is then not the mean of the lines beside it.
        found[OVERALL] = replace(overall, protocol=f"every task under {overall.protocol or 'the default protocol'}")
    return list(found.values())


def _comparisons(first: Row, second: Row, *, suite: Sequence[str]) -> Iterator[tuple[Comparison, list[Result]]]:
    """Each with the results that it rests on."""
    shared = [task for task in first.results if task in second.results]
    parts = {task: [task] for task in shared} | ({OVERALL: list(suite)} if suite and set(suite) <= set(shared) else {})
    for name, tasks in parts.items():
        used = [row.results[task] for row in (first, second) for task in tasks]
        a, b = (
            scores.overall([scores.headline(row.results[task]) for task in tasks])
            if name == OVERALL
            else scores.headline(row.results[name])
            for row in (first, second)
        )
        cautions = [
            f"{row.name} was trained on the stimuli of {', '.join(seen)}."
            for row in (first, second)
            if (seen := [task for task in tasks if task in row.info.trained_on])
        ]
        comparison = Comparison(
            first=first.name,
            second=second.name,
            task=name,
            measure=OVERALL if name == OVERALL else used[0].about.headline,
            values=(a.measure.value if a else None, b.measure.value if b else None),
            difference=scores.difference(a, b),
            task_version=None if name == OVERALL else used[0].protocol.task_version,
            protocol=", ".join(protocol_changes(used[0])),
            caution=" ".join(cautions),
        )
        yield comparison, used
