"""A recipe is a way to train a model. Its runs differ only in their seed, and are shown as one row."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from bench.api.errors import UsageError
from bench.api.model import TRAINING_SETTINGS
from bench.api.result import Result, same_probes
from bench.store.entries import over_runs, run_names, run_of
from bench.store.model_facts import ModelFacts
from bench.store.names import slug
from bench.store.rows import Row, describe, grouped, mark, with_layers

ALL_SEEDS = "#seed=all"
SEED = re.compile(r"#seed=(?P<seeds>[^#@ \[\]]+)(?![^\[]*\])")
"""This finds a spec's own seeds, and not those of a spec in its brackets."""


def recipes_of(result: Result) -> tuple[str, ...]:
    """Return the recipes that a result was given, or else the one that all specs share which differ only in `#seed`."""
    return result.subject.recipes or (seeds_of(result),)


def seeds_of(result: Result) -> str:
    return SEED.sub("", result.subject.series or result.model) + ALL_SEEDS


def seed_of(result: Result) -> int:
    given = SEED.search(result.subject.series or result.model)
    return int(given["seeds"]) if given and given["seeds"].isdecimal() else 0


def recipe_names(results: Iterable[Result]) -> set[str]:
    """Return the recipes among the results: those that were named, and those of specs with several seeds."""
    return {name for result in results if result.subject.recipe or seed_of(result) for name in recipes_of(result)}


def at_epoch(recipe: str, epoch: int | None) -> str:
    """Return the name of a recipe at one epoch, as a spec would have it."""
    seeds = SEED.search(recipe)
    split = seeds.start() if seeds else len(recipe)
    return recipe if epoch is None else f"{recipe[:split]}@ep{epoch}{recipe[split:]}"


def recipe_rows(recipe: str, members: Sequence[Row], facts: Mapping[str, ModelFacts]) -> list[Row]:
    """Return a row for each epoch and set-up at which two or more different runs can be averaged."""
    alike = grouped(members, lambda row: (row.info.epoch, row.setup)).values()
    rows = [row for runs in alike if (row := _mean_row(recipe, sorted(runs, key=lambda row: run_of(row.first))))]
    for namesakes in grouped(rows, lambda row: row.name).values():
        mark(namesakes)
    describe(rows, facts)
    return with_layers(rows)


def _mean_row(recipe: str, runs: Sequence[Row]) -> Row | None:
    """Return the runs' mean, in which each task's entry rests on the runs that took it."""
    takers: dict[str, list[Row]] = defaultdict(list)
    notes = []
    for row in runs:
        for task, result in row.results.items():
            if twin := next((other for other in takers[task] if _are_copies(result, other.results[task])), None):
                notes.append(f"{row.name} has the weights of {twin.name}, which count once.")
            else:
                takers[task].append(row)
    kept = [row for row in runs if any(row in rows for rows in takers.values())]
    if len(kept) < 2:
        return None
    _require_one_kind(recipe, kept)
    epoch = runs[0].info.epoch
    name, series = at_epoch(recipe, epoch), None if epoch is None else recipe
    for count, tasks in grouped(takers, lambda task: len(takers[task])).items():
        notes += [f"only {count} of its {len(kept)} runs took {', '.join(tasks)}."] if count < len(kept) else []
    results: dict[str, Result] = {}
    for task, rows in takers.items():
        mean = over_runs([row.results[task] for row in rows], name, series)
        own = mean.subject.in_recipes(other for other in mean.subject.recipes if other == recipe)
        results[task] = mean.model_copy(update={"subject": own})
    return Row(results, runs=kept, recipe=recipe, notes=[f"In {recipe}, {note}" for note in dict.fromkeys(notes)])


def fold_recipes(rows: Sequence[Row], facts: Mapping[str, ModelFacts]) -> tuple[list[Row], list[str]]:
    """Return the rows with each recipe in place of its runs, and sentences about what could not be averaged."""
    by_recipe: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        for name in recipes_of(row.first):
            by_recipe[name].append(row)
    folded, notes = [], []
    for name, members in by_recipe.items():
        means = []
        try:
            if len(set(map(_claimed_run, members))) > 1:
                means = with_layers(_on_the_same_runs(recipe_rows(name, members, facts)))
        except UsageError as error:
            notes.append(str(error))
        averaged = {(run_of(run.first), run.viewing) for row in means for run in row.runs}
        folded += means + [row for row in members if (run_of(row.first), row.viewing) not in averaged]
        notes += [note for row in means if not row.conditions for note in row.notes]
    return list(dict.fromkeys(folded)), list(dict.fromkeys(notes))


def _on_the_same_runs(means: Sequence[Row]) -> list[Row]:
    """Return the means without the entries that lack some of their task's runs, so that a curve has the same runs."""
    most: dict[str, int] = defaultdict(int)
    for task, result in (item for row in means for item in row.results.items()):
        most[task] = max(most[task], len(run_names(result)))
    full = [{task: one for task, one in row.results.items() if len(run_names(one)) == most[task]} for row in means]
    return [replace(row, results=results) for row, results in zip(means, full, strict=True) if results]


def _claimed_run(row: Row) -> tuple[str, ...]:
    """Return which run a row is. Unless a recipe was named, another label under the same name is no other seed."""
    return run_of(row.first) if row.info.recipe else run_of(row.first)[:1]


def _are_copies(one: Result, other: Result) -> bool:
    """Return whether two results are of the same weights, even if those were saved in two ways."""
    if one.setup.decision_weights != other.setup.decision_weights:
        return False
    x, y = (np.array([result.headline.value, *result.replicates], dtype=np.float64) for result in (one, other))
    same_numbers = x.shape == y.shape and np.allclose(x, y, atol=1e-4, equal_nan=True)
    same_features = bool(one.subject.probes) and same_probes(one.subject.probes, other.subject.probes) and same_numbers
    return one.subject.weights == other.subject.weights or same_features


def _require_one_kind(recipe: str, runs: Sequence[Row]) -> None:
    """Refuse runs that differ in more than their weights."""
    first = runs[0]
    for row in runs[1:]:
        pairs = [(row.info.parameters, first.info.parameters), (row.info.architecture, first.info.architecture)]
        pairs += [(row.info.details.get(key), first.info.details.get(key)) for key in ("architecture", "dimensions")]
        shared = row.results.keys() & first.results.keys()
        pairs += [(row.results[task].setup.decision, first.results[task].setup.decision) for task in shared]
        if any(a != b and None not in (a, b) for a, b in pairs):
            raise UsageError(
                f"The runs of {recipe} are not averaged, since {row.name} and {first.name} differ in architecture. "
                "Give each kind of network its own --recipe."
            )
    known = [row for row in runs if TRAINING_SETTINGS in row.info.details]
    if len(ways := grouped(known, lambda row: row.info.details[TRAINING_SETTINGS])) > 1:
        listed = "; ".join(f"{rows[0].name} with {settings}" for settings, rows in ways.items())
        raise UsageError(
            f"The runs of {recipe} are not averaged, since they differ in more than their seed: {listed}. Give the "
            "odd ones another recipe_name in their run.json, remove their folders from your results, and score again."
        )
    if twice := [same for same in grouped(runs, _claimed_run).values() if len(same) > 1]:
        raise UsageError(
            f"The runs of {recipe} are not averaged, since {twice[0][0].name} and {twice[0][1].name} claim the same "
            f"run and epoch. If it was trained again, remove the folder {slug(twice[0][0].first.model)} from your "
            "results and score it again. If they are different runs, do the same, and give each its own --name."
        )
