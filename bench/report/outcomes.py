"""This module prints what a run or a rescoring gave, in the terminal or as JSON."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from bench.api.measures import Measure
from bench.api.progress import say
from bench.api.result import People, Result
from bench.report import readouts
from bench.report.terminal import print_table, stdout
from bench.report.text import DASH, interval, number, one_line, top_of_the_scale, value_text, with_interval
from bench.store.protocols import protocol_changes
from bench.store.results import Failure, Outcome, published_baselines, result_path
from bench.store.rows import Row, grouped

IN_FULL = 3
"""Up to this many models get every measure; a longer sweep gets its headlines."""
_ONLY_IN_FILES = {
    "replicates",
    "people",
    "details",
    "about",
    "units",
    "attachments",
    "short_form",
    "short_form_choices",
}


def report(
    outcomes: Sequence[Outcome], folder: Path, *, as_json: bool, published: Path | None = None, brief: bool = False
) -> int:
    """Print what a run or a rescoring gave, and return the exit status. `brief` leaves out many inner layers."""
    if as_json:
        _print_json(outcomes, folder)
    else:
        _print_results([outcome for outcome in outcomes if isinstance(outcome, Result)], folder, published, brief=brief)
    print_failures(outcomes)
    return int(any(isinstance(outcome, Failure) for outcome in outcomes))


def _print_results(results: Sequence[Result], folder: Path, published: Path | None, *, brief: bool) -> None:
    if not (rows := _rows(results)):
        return
    inner = sum(row.layer is not None for row in rows)
    if brief and IN_FULL < inner < len(rows):
        rows = [row for row in rows if row.layer is None]
        say(f"{inner} inner layers are measured too, and not shown here. `bench plot --depth` draws them.")
    _print_people(results)
    if len(rows) <= IN_FULL:
        known = list(results)
        for task in {r.task for r in results if any(info.trained_readout for info in r.about.measures.values())}:
            known += published_baselines(published, task)
        for row in rows:
            _print_model(row, known)
    else:
        _print_headlines(rows)
    if references := {result.task: result.reference for result in results if result.reference}:
        print(one_line(f"Measured against: {'; '.join(f'{who} on {task}' for task, who in references.items())}."))
    top = top_of_the_scale(result.about for result in results)
    print(f"* The task's headline: 1 is {top}, 0 is unrelated or chance.", end=" ")
    print("`bench list tasks` explains each measure.")
    print(f"Saved in {folder}. `bench leaderboard` sets these beside other models and the baselines.")


def _rows(results: Sequence[Result]) -> list[Row]:
    """Return a row for each subject and protocol, in the order in which they were run."""
    rows: dict[object, Row] = {}
    for new in map(Row.of, results):
        key = (new.key, new.first.protocol.quick, new.first.protocol.seed, new.first.protocol.style)
        is_taken = key in rows and new.first.task in rows[key].results
        rows.setdefault(new.first.key if is_taken else key, new).results |= new.results
    return list(rows.values())


def _print_grid(heading: str, lines: Sequence[tuple[str, Mapping[str, Measure | str | None]]]) -> None:
    """Print labelled lines of cells, with a column for each name that has a cell in any line."""
    columns = dict.fromkeys(column for _, cells in lines for column, cell in cells.items() if cell)
    print_table([heading, *columns], ([label, *(_text(cells.get(c)) for c in columns)] for label, cells in lines))


def _text(cell: Measure | str | None) -> str:
    return cell if isinstance(cell, str) else with_interval(cell)


def _labs_people(result: Result) -> People | None:
    is_a_labs = (result.protocol.human and not result.chosen_people) or result.protocol.data
    return result.people if is_a_labs else None


def _print_people(results: Sequence[Result]) -> None:
    """Print a lab's participants' own results, which are the same beside every model."""
    people = next(filter(None, map(_labs_people, results)), None)
    if people is None or not any(group.ceiling for group in people.groups.values()):
        return
    cells: dict[str, dict[str, Measure | str]] = defaultdict(dict)
    for name, group in people.groups.items():
        cells["participants"][name] = str(group.participants or DASH)
        whole = {
            "accuracy": group.accuracy,
            "split-half ceiling": group.ceiling,
            "kappa among them": group.consistency_within,
        }
        for label, measure in (whole | group.accuracy_by_condition).items():
            if measure and measure.value is not None:
                cells[label][name] = measure
    _print_grid("your people", list(cells.items()))
    print()


def _how(row: Row) -> list[str]:
    """Return what the subject was shown, and which features were read."""
    setup, details = row.first.setup, row.info.details
    how = [f"{setup.size} px", setup.precision] if setup.size else ["its own answers"]
    if served := setup.asking.get("served as"):
        how.append(f"served as {served}")
    if setup.mean and setup.std:
        how += [f"{name} {' '.join(f'{x:.3g}' for x in xs)}" for name, xs in (("mean", setup.mean), ("std", setup.std))]
    if "dimensions" in details:
        how.append(f"{details['dimensions']} features" + (f": {details['features']}" if "features" in details else ""))
    return [*how, details["activation"]] if "activation" in details else how


def _departures(row: Row) -> list[str]:
    """Return how a row's results differ from a default run."""
    changes = (change for result in row.results.values() for change in protocol_changes(result))
    return list(dict.fromkeys([*row.conditions, *changes]))


def _print_model(row: Row, known: Sequence[Result]) -> None:
    console, results = stdout(), row.results.values()
    how = ", ".join(dict.fromkeys([*_how(row), *_departures(row)]))
    console.print(one_line(f"{row.first.model} ({how})"), style="bold", new_line_start=True, soft_wrap=True)
    rows: list[Sequence[str]] = []
    bold, notes = [], []
    for result in results:
        headline, reasons = result.about.headline, defaultdict(list)
        for name in sorted(result.measures, key=lambda name: name != headline):
            measure, info = result.measures[name], result.about.measures[name]
            if info.trained_readout and name != headline and measure.value is not None:
                if not (baselines := readouts.baseline_values(result, name, known)):
                    notes.append(f"{result.task} {name} is shown only beside a baseline: add --model lowlevel.")
                    continue
                notes.append(f"{result.task} {name} {readouts.beside(baselines)}.")
            if name == headline:
                bold.append(len(rows))
                label = result.task, f"{name} *"
            else:
                label = "", f"{name} (lower)" if info.lower_is_better else name
            value, people = value_text(measure, info.is_count), None if result.protocol.human else info.people
            rows.append((*label, value, interval(measure), number(people), number(info.chance)))
            if measure.reason:
                reasons[measure.reason].append(name)
        notes += [f"{result.task} {', '.join(names)}: {reason}" for reason, names in reasons.items()]
    print_table(("task", "measure", "value", "95% interval", "people", "chance"), rows, bold)
    for result in results:
        _print_groups(result)
    if any(info.lower_is_better for result in results for info in result.about.measures.values()):
        notes.append("(lower): a lower value is more human-like.")
    for note in notes:
        console.print(one_line(note), style="dim")
    console.print()


def _print_groups(result: Result) -> None:
    lines = [
        (name, group.measures | {"ceiling": group.ceiling, "error_consistency": group.error_consistency})
        for name, group in (result.people.groups if result.people else {}).items()
    ]
    if any(any(cells.values()) for _, cells in lines):
        print()
        _print_grid(f"{result.task}, by group", lines)


def _print_headlines(rows: Sequence[Row]) -> None:
    results = [result for row in rows for result in row.results.values()]
    common = [change for change in _departures(rows[0]) if all(change in _departures(other) for other in rows)]
    # A sweep over one model's layers names it once, which leaves room for theirs.
    is_sweep = len({row.first.model for row in rows}) == 1 and any(row.layer for row in rows)
    heading, labels = rows[0].first.model if is_sweep else "model", {}
    for row in rows:
        has_namesake = any(
            other.first.model == row.first.model and other.info.weights != row.info.weights for other in rows
        )
        weights = [f"weights {row.info.weights[:6]}"] if has_namesake else []
        rest = ", ".join(change for change in (*weights, *_departures(row)) if change not in common)
        labels[row] = (rest or "its output") if is_sweep else row.first.model + (f" ({rest})" if rest else "")
    lines = [(labels[row], {f"{task} *": with_interval(r.headline) for task, r in row.results.items()}) for row in rows]
    infos = {f"{result.task} *": result.about.measures[result.about.headline] for result in results}
    lines.append(("people", {column: number(info.people) for column, info in infos.items()}))
    lines.append(("chance", {column: number(info.chance) for column, info in infos.items()}))
    _print_grid(heading, lines)
    if common:
        print(one_line(f"With {', '.join(common)}."))
    _print_matches(heading, labels)
    reasons = (f"{r.task} {r.about.headline}: {r.headline.reason}" for r in results if r.headline.reason)
    for reason in dict.fromkeys(reasons):
        print(one_line(reason))


def _print_matches(heading: str, labels: Mapping[Row, str]) -> None:
    """Print each model's match with each group of a lab, which is what the lab came for."""
    lines = []
    for row, label in labels.items():
        if people := _labs_people(row.first):
            kappas = {f"kappa with {name}": group.error_consistency for name, group in people.groups.items()}
            lines.append((label, people.matches | {name: kappa for name, kappa in kappas.items() if kappa}))
            meaning = people.meaning
    if not lines:
        return
    print()
    _print_grid(heading, lines)
    print(one_line(f"The groups' columns: {meaning}."))
    if any(column.startswith("kappa with ") for _, cells in lines for column in cells):
        print("Kappa is error consistency: how far both err on the same trials, beyond chance.")
    for reason in dict.fromkeys(cell.reason for _, cells in lines for cell in cells.values() if cell.value is None):
        print(one_line(f"Undefined: {reason}."))


def print_failures(outcomes: Sequence[Outcome]) -> None:
    failures = (outcome for outcome in outcomes if isinstance(outcome, Failure))
    by_cause = grouped(failures, lambda one: (one.model, one.layer, one.style, one.error))
    for (model, layer, style, error), alike in by_cause.items():
        who = model + (f" (layer {layer})" if layer else "") + (f" ({style})" if style else "")
        say(f"failed: {who} on {', '.join(failure.task for failure in alike)}: {error}", "red")


def _print_json(outcomes: Sequence[Outcome], folder: Path) -> None:
    objects: list[dict[str, object]] = [
        asdict(outcome) | {"measures": {}}
        if isinstance(outcome, Failure)
        else outcome.model_dump(mode="json", exclude=_ONLY_IN_FILES)
        | {
            "layer": outcome.setup.layer,
            "style": outcome.protocol.style,
            "headline": outcome.about.headline,
            "file": str(result_path(folder, outcome.model, outcome.task, key=outcome.key)),
        }
        for outcome in outcomes
    ]
    print(json.dumps(objects, indent=1))
