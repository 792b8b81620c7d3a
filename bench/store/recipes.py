"""A recipe is a way to train a model. Its runs differ only in their seed, and are shown as one row."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from bench.api.errors import UsageError
from bench.api.result import Result, same_probes
from bench.store.entries import over_runs
from bench.store.model_facts import ModelFacts
from bench.store.rows import Row, describe, grouped, mark, with_layers

ALL_SEEDS = "#seed=all"
SEED = re.compile(r"#seed=(?P<seeds>[^#@ \[\]]+)(?![^\[]*\])")
"""This finds a spec's own seeds, and not those of a spec in its brackets."""


def recipe_of(result: Result) -> str:
    """Return the recipe that a result was given, or else the one that all specs share which differ only in `#seed`."""
    return result.subject.recipe or seeds_of(result)


def seeds_of(result: Result) -> str:
    return SEED.sub("", result.subject.series or result.model) + ALL_SEEDS


def seed_of(result: Result) -> int:
    given = SEED.search(result.subject.series or result.model)
    return int(given["seeds"]) if given and given["seeds"].isdecimal() else 0


def recipe_names(results: Iterable[Result]) -> set[str]:
    """Return the recipes among the results: those that were named, and those of specs with several seeds."""
    return {recipe_of(result) for result in results if result.subject.recipe or seed_of(result)}


def run_of(result: Result) -> tuple[str, str]:
    """Return a run's name, and what tells it from other runs of that name. All its epochs share both."""
    subject = result.subject
    return subject.series or result.model, subject.run or ("" if subject.series else subject.weights)


def at_epoch(recipe: str, epoch: int | None) -> str:
    """Return the name of a recipe at one epoch, as a spec would have it."""
    seeds = SEED.search(recipe)
    split = seeds.start() if seeds else len(recipe)
    return recipe if epoch is None else f"{recipe[:split]}@ep{epoch}{recipe[split:]}"


def recipe_rows(recipe: str, members: Sequence[Row], facts: Mapping[str, ModelFacts]) -> list[Row]:
    """Return a row for each epoch and set-up at which two or more different runs can be averaged."""
    rows = []
    for runs in grouped(members, lambda row: (row.info.epoch, row.setup)).values():
        runs.sort(key=lambda row: run_of(row.first))
        fullest = max(runs, key=lambda row: len(row.results))
        kept, notes = list[Row](), []
        for row in runs:
            if missing := [task for task in fullest.results if task not in row.results]:
                notes.append(f"{row.name} is left out, since it has no result on {', '.join(missing)}.")
            elif twin := next((other for other in kept if _are_copies(row, other)), None):
                notes.append(f"{row.name} has the weights of {twin.name}, which count once.")
            else:
                kept.append(row)
        if len(kept) > 1:
            _require_one_kind(recipe, kept)
            name, series = at_epoch(recipe, fullest.info.epoch), None if fullest.info.epoch is None else recipe
            results = {task: over_runs([row.results[task] for row in kept], name, series) for task in fullest.results}
            rows.append(Row(dict(results), runs=kept, notes=notes))
    for namesakes in grouped(rows, lambda row: row.name).values():
        mark(namesakes)
    describe(rows, facts)
    return with_layers(rows)


def fold_recipes(rows: Sequence[Row], facts: Mapping[str, ModelFacts]) -> tuple[list[Row], list[str]]:
    """Return the rows with each recipe in place of its runs, and sentences about what could not be averaged."""
    folded, notes = [], []
    for name, members in grouped(rows, lambda row: recipe_of(row.first)).items():
        means = []
        try:
            if len(set(map(_claimed_run, members))) > 1 and not (means := recipe_rows(name, members, facts)):
                notes += _uneven_tasks(name, members)
        except UsageError as error:
            notes.append(str(error))
        # A curve over epochs must rest on the same runs throughout.
        most = max((len(row.runs) for row in means), default=0)
        means = with_layers([row for row in means if len(row.runs) == most])
        averaged = {(run_of(run.first), run.viewing) for row in means for run in row.runs}
        folded += means + [row for row in members if (run_of(row.first), row.viewing) not in averaged]
        notes += [f"In {name}, {note}" for row in means if not row.conditions for note in row.notes]
    return folded, notes


def _uneven_tasks(recipe: str, members: Sequence[Row]) -> list[str]:
    """Return a sentence if runs cannot be averaged because one of them took tasks that the others did not."""
    outputs = [row.results.keys() for row in members if not row.conditions]
    uneven = sorted({task for tasks in outputs for task in tasks if any(task not in other for other in outputs)})
    sentence = f"The runs of {recipe} have a row each, and no mean, since some have no result on {', '.join(uneven)}."
    return [sentence] if uneven else []


def _claimed_run(row: Row) -> tuple[str, ...]:
    """Return which run a row is. Unless a recipe was named, other weights under the same name are no other seed."""
    return run_of(row.first) if row.info.recipe else run_of(row.first)[:1]


def _are_copies(one: Row, other: Row) -> bool:
    """Return whether two runs have the same weights, even if those were saved in two ways."""

    def answer_alike(a: Result, b: Result) -> bool:
        if a.setup.decision_weights != b.setup.decision_weights:
            return False
        x, y = (np.array([result.headline.value, *result.replicates], dtype=np.float64) for result in (a, b))
        same_numbers = x.shape == y.shape and np.allclose(x, y, atol=1e-4, equal_nan=True)
        same_features = bool(a.subject.probes) and same_probes(a.subject.probes, b.subject.probes) and same_numbers
        return a.subject.weights == b.subject.weights or same_features

    return all(answer_alike(result, other.results[task]) for task, result in one.results.items())


def _require_one_kind(recipe: str, runs: Sequence[Row]) -> None:
    """Refuse runs that differ in more than their weights."""
    first = runs[0]
    for row in runs[1:]:
        pairs = [(row.info.parameters, first.info.parameters), (row.info.architecture, first.info.architecture)]
        pairs += [(row.info.details.get(key), first.info.details.get(key)) for key in ("architecture", "dimensions")]
        pairs += [(row.results[task].setup.decision, result.setup.decision) for task, result in first.results.items()]
        if any(a != b and None not in (a, b) for a, b in pairs):
            raise UsageError(
                f"The runs of {recipe} are not averaged, since {row.name} and {first.name} differ in architecture. "
                "Give each kind of network its own --recipe."
            )
    if twice := [same for same in grouped(runs, _claimed_run).values() if len(same) > 1]:
        raise UsageError(
            f"The runs of {recipe} are not averaged, since {twice[0][0].name} and {twice[0][1].name} claim the same "
            "run and epoch. Give each run its own name, or remove the results of one."
        )
