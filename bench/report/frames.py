"""This module gives results as rows of a table. The DataFrame and the board's CSV share these columns."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from bench.api.result import Result
from bench.store import entries, recipes
from bench.store.columns import conditions_of, facts_of
from bench.store.entries import OVERALL
from bench.store.model_facts import ModelFacts
from bench.store.protocols import by_protocol, protocol_changes
from bench.store.rows import Row, model_rows


def measures_frame(
    results: Sequence[Result], suite: Sequence[str], facts: Mapping[str, ModelFacts], *, breakdowns: bool
) -> pd.DataFrame:
    """Return a row for each measure of each result, and one for the overall score of each subject that has it."""
    names = recipes.recipe_names(results)
    known = {result.key: facts_of(result, facts) for result in results}
    rows = [row | known[result.key] for result in results for row in measure_rows(result, names, breakdowns=breakdowns)]
    for _, alike in by_protocol(results):
        for row in model_rows(alike):
            rows += [line | known[row.first.key] for line in overall_rows(row, suite, names, breakdowns=breakdowns)]
    return pd.DataFrame(rows)


def headlines_frame(results: Sequence[Result]) -> pd.DataFrame:
    """Return a short table with a row for each result's headline."""
    rows = []
    for result in results:
        changes = [*Row.of(result).conditions, *protocol_changes(result)]
        numbers = {name: getattr(result.headline, name) for name in ("value", "low", "high")}
        names = {"model": result.model, "task": result.task, "headline": result.about.headline}
        rows.append(names | numbers | {"with": ", ".join(changes)})
    return pd.DataFrame(rows).round(3)


def overall_rows(row: Row, suite: Sequence[str], names: set[str], *, breakdowns: bool) -> Iterator[dict[str, Any]]:
    """Yield the row of a subject's overall score, if it has one."""
    if not row.info.trained_on and (mean := entries.overall(row.results, suite)):
        several = dict.fromkeys(("task_version", "stimuli", "reference"), "")
        lines = measure_rows(row.results[suite[0]], names, breakdowns=breakdowns)
        for like in {line["recipe"]: line for line in reversed(lines)}.values():
            yield like | vars(mean.measure) | several | {"task": OVERALL, "measure": OVERALL}


def measure_rows(result: Result, names: set[str], *, breakdowns: bool) -> list[dict[str, Any]]:
    """Return a row for each of a result's measures. `names` are the recipes, as `recipe_names` gives them.

    A run of several recipes has its rows once for each.
    """
    parts = [(name, "", measure) for name, measure in result.measures.items()]
    if breakdowns:
        parts += [(name, *item) for name, by_part in result.breakdowns.items() for item in by_part.items()]
    subject = result.subject
    # Files of weights from several folders may all have one name, such as final.pt.
    run = (
        (subject.run or subject.series or f"{result.model} (weights {subject.weights[:6]})")
        if subject.recipe
        else str(recipes.seed_of(result))
    )
    conditions = conditions_of(result)
    return [
        {"model": result.model, "task": result.task, "measure": name}
        | ({"part": part} if breakdowns else {})
        | vars(measure)
        | conditions
        | ({"recipe": recipe.removesuffix(recipes.ALL_SEEDS), "run": run} if recipe in names else {})
        for recipe in recipes.recipes_of(result)
        for name, part, measure in parts
    ]
