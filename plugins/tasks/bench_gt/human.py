"""People's accuracies: the published ones, or a lab's own table."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from bench import AgeCurve, BenchError
from bench.api import people
from bench.api.errors import nearest
from bench.api.tables import Table, fold, read_any
from bench_gt.concepts import CHANCE, CLASS_OF, CLASSES, ITEMS, SPELLINGS, TRAINING

ALL = "all"
ADULT_AGE = 18
PROFILE_GROUP = "mundurucu"
_KEY = ["group", "age", "class", "concept"]
_KNOWN = {fold(concept): concept for concept in CLASS_OF}


@cache
def published() -> pd.DataFrame:
    return read(Path(__file__).parent / "data" / "gt_human_accuracy.csv")


def read(path: Path) -> pd.DataFrame:
    """Accuracies, or single trials as `people.count_trials` gives them, in a fixed order."""
    table = read_any(path, (["accuracy"], _KEY), (["concept", "correct"], ["class", *people.COLUMNS]))
    if "class" not in table and "concept" not in table:
        raise BenchError(f"{path} needs a column called class or concept. The class of an overall figure is '{ALL}'.")
    classes, concepts = zip(*_parts(table), strict=True)
    if "accuracy" in table:
        rows = _accuracies(table, classes, concepts)
    elif "" in concepts:
        raise table.error(concepts.index(""), "a trial needs its concept.")
    else:
        rows = people.count_trials(table, {"class": classes, "concept": concepts})
    rows = rows[rows["class"] != TRAINING]
    if rows.empty:
        raise BenchError(f"{path} has only training items, which count in no score.")
    return rows.reset_index(drop=True)


def _accuracies(table: Table, classes: Sequence[str], concepts: Sequence[str]) -> pd.DataFrame:
    """Rows of group, age, class, concept and accuracy. What is not given is "" or NaN."""
    rows = pd.DataFrame(
        {
            "group": [fold(name) for name in table.text("group")] if "group" in table else "",
            "age": table.numbers("age", 0, 120, blank=True) if "age" in table else np.nan,
            "class": classes,
            "concept": concepts,
            "accuracy": table.proportions("accuracy"),
        }
    )
    if (again := rows.duplicated(_KEY)).any():
        raise table.error(int(again.argmax()), "an earlier row has the same group, age, class and concept.")
    return rows.sort_values(_KEY)


def concept_name(name: str) -> str:
    """A concept as a human table spells it."""
    return _KNOWN.get(fold(name), fold(name))


def accuracies(human: pd.DataFrame, *, by_year: bool = False) -> pd.DataFrame:
    """Any table as accuracies. Trials are pooled within each year of age, or else within adults and within children."""
    if not people.holds_trials(human):
        return human
    ages = np.floor(human["age"])
    if not by_year:
        ages = ages.groupby([human["group"], ages >= ADULT_AGE]).transform("min")
    totals = human.assign(age=ages).groupby(_KEY, dropna=False, as_index=False)[["trials", "correct"]].sum()
    return totals.assign(accuracy=totals["correct"] / totals["trials"])


def _parts(table: Table) -> list[tuple[str, str]]:
    """Each row's class and concept. A concept of the lab's own must come with its class."""
    blanks = [""] * len(table)
    spelt = table.names("class", [*SPELLINGS, ALL], blank=True) if "class" in table else blanks
    parts = []
    for row, concept in enumerate(table.text("concept") if "concept" in table else blanks):
        name, known = SPELLINGS.get(spelt[row], spelt[row]), _KNOWN.get(fold(concept))
        if fold(concept) in ("", ALL):
            if not name and not concept:
                raise table.error(row, f"it has no class or concept. The class of an overall figure is '{ALL}'.")
            parts.append((name or ALL, ""))
        elif known and name not in ("", CLASS_OF[known]):
            raise table.error(row, f"'{concept}' belongs to {CLASS_OF[known]}, not to {name}.")
        elif known:
            parts.append((CLASS_OF[known], known))
        elif name in ("", ALL):
            hint = nearest(concept, CLASS_OF)
            raise table.error(row, f"'{concept}' is not a known concept, and has no class.{hint}")
        else:
            parts.append((name, fold(concept)))
    return parts


def by_class(human: pd.DataFrame) -> pd.DataFrame:
    """A row for each group and age, and a column for `all` and each class, with NaN where there is no figure.

    A class that is not given is the mean of its concepts; `all` likewise, but only from all seven classes.
    """
    samples = []
    for sample, rows in human.groupby(["group", "age"], dropna=False):
        given = rows["concept"] == ""
        figures = rows[~given].groupby("class")["accuracy"].mean().to_dict()
        figures |= dict(zip(rows["class"][given], rows["accuracy"][given], strict=True))
        classes = [figures.get(name, np.nan) for name in CLASSES]
        overall = np.average(classes, weights=[len(ITEMS[name]) for name in CLASSES])
        samples.append([*sample, figures.get(ALL, overall), *classes])
    return pd.DataFrame(samples, columns=["group", "age", ALL, *CLASSES])


def adult_accuracy(figures: pd.DataFrame) -> float | None:
    """The mean overall accuracy of the samples aged 18 or more or, without an age, named as adults."""
    named = figures["age"].isna() & figures["group"].map(people.is_adult)
    overall = figures[ALL][named | (figures["age"] >= ADULT_AGE)].dropna()
    return float(overall.mean()) if len(overall) else None


def level(accuracy: float | np.ndarray, adults: float) -> np.ndarray:
    return np.asarray(np.minimum((accuracy - CHANCE) / (adults - CHANCE), 1))


def profile(figures: pd.DataFrame) -> tuple[str, dict[str, float]]:
    """Whose accuracies by class a model is compared with, and what they are.

    They are the Mundurucu's, or else the mean over the samples that have a figure for every class in the table.
    """
    samples = figures.dropna(subset=CLASSES, how="all")
    if (named := samples["group"].map(fold) == PROFILE_GROUP).any():
        samples = samples[named]
    classes = [name for name in CLASSES if samples[name].notna().any()]
    samples = samples.dropna(subset=classes)
    who = ", ".join(group or "people" for group in samples["group"].unique())
    return who, {name: float(samples[name].mean()) for name in classes if len(samples)}


def age_curves(human: pd.DataFrame) -> list[AgeCurve]:
    curves = []
    for group, samples in by_class(accuracies(human, by_year=True)).dropna(subset="age").groupby("group"):
        for name in (ALL, *CLASSES):
            known = samples.dropna(subset=name)
            measure, part = ("accuracy", "") if name == ALL else ("accuracy_by_class", name)
            if len(known):
                curves.append(AgeCurve(group or "people", measure, known["age"].tolist(), known[name].tolist(), part))
    return curves
