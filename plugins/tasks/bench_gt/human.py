"""People's accuracies are the published ones, or a lab's own table."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from bench import AgeCurve, BenchError, Settings, TableKind
from bench.api.arrays import Floats
from bench.api.errors import nearest
from bench.api.people import EVERYONE, HumanData
from bench.api.tables import Table, fold, read_table
from bench.api.tables.kind import TRIALS
from bench.humans.reading import read_ages
from bench_gt.concepts import CLASS_OF, CLASSES, ITEMS, SPELLINGS, TRAINING

ALL = "all"
ADULTS, PROFILE_GROUP = "western_adults_18_25", "mundurucu"
_ACCURACIES = "accuracies"
_KEY = ["group", "age", "class", "concept"]
_KNOWN = {fold(concept): concept for concept in CLASS_OF}


@cache
def published_people() -> HumanData:
    table = read_table(Path(__file__).parent / "data" / "gt_human_accuracy.csv", ["accuracy"], _KEY)
    source = "Dehaene et al. (2006) and Izard & Spelke (2009)"
    return HumanData(pd.DataFrame(), ADULTS, source, tables={_ACCURACIES: _accuracies(table)})


@cache
def published() -> pd.DataFrame:
    """Return the published figures, as `by_class` gives a lab's."""
    return by_class(published_people().table)


def table_kinds() -> list[TableKind]:
    return [
        TableKind(_ACCURACIES, ["accuracy"], [*_KEY, "age_months"], _accuracies),
        TableKind(TRIALS, ["concept", "correct"], ["class", "trials"], _trials, answers=["correct"]),
    ]


def _trials(table: Table) -> pd.DataFrame:
    parts = _parts(table)
    table.refuse(parts["concept"] == "", "a trial needs its concept.")
    return _scored(parts, table)


def _accuracies(table: Table) -> pd.DataFrame:
    """Read rows of group, age, class, concept and accuracy. What is not given is "" or NaN."""
    if "class" not in table and "concept" not in table:
        raise BenchError(f"{table.path} needs a column called class or concept. An overall figure's class is '{ALL}'.")
    who = pd.DataFrame({"group": table.labels("group", EVERYONE), "age": read_ages(table)})
    rows = who.join(_parts(table)).assign(accuracy=table.proportions("accuracy"))
    table.refuse(rows.duplicated(_KEY), "an earlier row has the same group, age, class and concept.")
    return _scored(rows, table).sort_values(_KEY, ignore_index=True)


def _scored(rows: pd.DataFrame, table: Table) -> pd.DataFrame:
    if (rows["class"] == TRAINING).all():
        raise BenchError(f"{table.path} has only training items, which count in no score.")
    return rows[rows["class"] != TRAINING]


def concept_name(name: str) -> str:
    """Return a concept's name as a table of people spells it."""
    return _KNOWN.get(fold(name), fold(name))


def _parts(table: Table) -> pd.DataFrame:
    """Return each row's class and concept. A concept of the lab's own must come with its class."""
    classes = table.names("class", [*SPELLINGS, ALL], blank=True) if "class" in table else ""
    cells = pd.DataFrame({"class": classes, "concept": table.text("concept") if "concept" in table else ""})
    parts, unknown = {}, {}
    for row, spelt, concept in cells.drop_duplicates().itertuples():
        name, known = SPELLINGS.get(spelt, spelt), _KNOWN.get(fold(concept))
        if not name and not concept:
            raise table.error(row, f"it has no class or concept. The class of an overall figure is '{ALL}'.")
        if known and name not in ("", CLASS_OF[known]):
            raise table.error(row, f"'{concept}' belongs to {CLASS_OF[known]}, not to {name}.")
        if fold(concept) in ("", ALL):
            parts[spelt, concept] = name or ALL, ""
        elif known or name not in ("", ALL):
            parts[spelt, concept] = (CLASS_OF[known], known) if known else (name, fold(concept))
        else:
            unknown[row] = f"'{concept}' is not a known concept, and has no class.{nearest(concept, CLASS_OF)}"
    if unknown:
        raise table.error(min(unknown), f"{' '.join(unknown.values())} We know {', '.join(CLASS_OF)}.")
    return pd.DataFrame(map(parts.get, zip(cells["class"], cells["concept"], strict=True)), columns=cells.columns)


def by_class(human: pd.DataFrame, *, by_year: bool = False) -> pd.DataFrame:
    """Return a row for each group and age, and a column for `all` and each class, with NaN where there is no figure.

    Trials are pooled over all ages, or else `by_year`. A class that is not given is the mean of its concepts, and
    `all` likewise, but only from all seven classes.
    """
    if "accuracy" not in human:
        human = human[human["trials"] > 0].assign(age=np.floor(human["age"]) if by_year else np.nan)
        totals = human.groupby(_KEY, dropna=False, as_index=False)[["trials", "correct"]].sum()
        human = totals.assign(accuracy=totals["correct"] / totals["trials"])
    samples = []
    for sample, rows in human.groupby(["group", "age"], dropna=False):
        given = rows["concept"] == ""
        figures = rows[~given].groupby("class")["accuracy"].mean().to_dict()
        figures |= dict(zip(rows["class"][given], rows["accuracy"][given], strict=True))
        classes = [figures.get(name, np.nan) for name in CLASSES]
        overall = np.average(classes, weights=[len(ITEMS[name]) for name in CLASSES])
        samples.append([*sample, figures.get(ALL, overall), *classes])
    return pd.DataFrame(samples, columns=["group", "age", ALL, *CLASSES])


def overall(figures: pd.DataFrame) -> dict[str, float]:
    """Return each group's overall accuracy, as the mean over its ages."""
    return dict(figures.groupby("group")[ALL].mean().dropna().items())


def profile(figures: pd.DataFrame) -> tuple[str, dict[str, float]]:
    """Return whose accuracies by class a model is compared with, and what they are.

    They are the Mundurucu's, or else the mean over the samples that have a figure for every class in the table.
    """
    samples = figures.dropna(subset=CLASSES, how="all")
    if (named := samples["group"].map(fold) == PROFILE_GROUP).any():
        samples = samples[named]
    classes = [name for name in CLASSES if samples[name].notna().any()]
    samples = samples.dropna(subset=classes)
    who = ", ".join(samples["group"].unique())
    return who, {name: float(samples[name].mean()) for name in classes if len(samples)}


def reference_obstacle(rows: pd.DataFrame) -> str | None:
    return None if overall(by_class(rows)) else "it has no overall figure, and not all seven classes of concept"


def accuracy_by_class(table: pd.DataFrame, settings: Settings) -> dict[str, Floats]:
    """Return the profile's accuracy on each row's class, under a name that says that it is no finer than that."""
    who, accuracies = profile(by_class(settings.humans.table) if settings.humans else published())
    known = np.asarray(table["class"].astype(object).map(accuracies), dtype=np.float64)
    return {f"{'Mundurucu' if who == PROFILE_GROUP else who} by class": known} if accuracies else {}


def age_curves(human: pd.DataFrame | None) -> list[AgeCurve]:
    if human is None:
        return []
    curves = []
    for group, samples in by_class(human, by_year=True).dropna(subset="age").groupby("group"):
        for name in (ALL, *CLASSES):
            known = samples.dropna(subset=name)
            measure, part = ("accuracy", "") if name == ALL else ("accuracy_by_class", name)
            if len(known):
                curves.append(AgeCurve(group, measure, known["age"].tolist(), known[name].tolist(), part))
    return curves
