"""People's and baboons' errors: those that ship, or a lab's own."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd

import bench
from bench.api import people
from bench.api.tables import Table, fold, read_any
from bench_oddball.design import CHANCE, CONDITIONS, DATA, SHAPES

FEWEST_SHAPES = 5
_MEANS = {"adult_error": "adults", "baboon_error": "baboons"}


@dataclass(frozen=True)
class Group:
    name: str
    counts: pd.DataFrame
    """`trials` and `correct` by shape and, where they are known, by display and deviant."""
    accuracy: float
    shape_errors: pd.Series

    @property
    def factors(self) -> list[str]:
        return [name for name in CONDITIONS if name in self.counts]


@cache
def shipped() -> pd.DataFrame:
    """The published figures by shape."""
    return pd.read_csv(DATA / "oddball_shapes.csv", index_col="shape")


def search_dissimilarity() -> pd.DataFrame:
    return pd.read_csv(DATA / "oddball_search_dissimilarity.csv")


def shipped_facts() -> pd.DataFrame:
    """Each published group's size, accuracy and split-half reliability."""
    return pd.read_csv(DATA / "oddball_groups.csv", index_col="group")


@cache
def shipped_groups() -> dict[str, Group]:
    counts, facts = pd.read_csv(DATA / "oddball_conditions.csv"), shipped_facts()
    counts["correct"] = counts["trials"] - counts["errors"]
    # The correlations over shapes use the study's own means.
    means = {group: shipped()[column] for column, group in _MEANS.items()}
    return {
        name: Group(name, rows, facts.loc[name, "accuracy"], means.get(name, people.error_rates(rows, ["shape"])))
        for name in facts.index
        for rows in [counts[counts["group"] == name]]
    }


def groups_of(human: pd.DataFrame | None) -> dict[str, Group]:
    if human is None:
        return shipped_groups()
    if not people.holds_trials(human):  # Each mean then counts as one trial, which is as often right as the mean says.
        human = human.assign(trials=1, correct=1 - human["error"])
    return {
        name: Group(name, rows, rows["correct"].sum() / rows["trials"].sum(), people.error_rates(rows, ["shape"]))
        for name, rows in human.groupby("group")
    }


def adults_and_baboons(groups: dict[str, Group]) -> tuple[Group, Group]:
    """The groups behind the headline and `baboon_r`. The published ones stand in for any that a table lacks."""
    baboons = [name for name in groups if fold(name) in ("baboon", "baboons")]
    adults = people.adults_among(name for name in groups if name not in baboons)
    published = shipped_groups()
    return groups[adults] if adults else published["adults"], groups[baboons[0]] if baboons else published["baboons"]


def read(path: Path) -> pd.DataFrame:
    """A table of single trials, or of mean error rates by shape."""
    of_trials = ["display", "deviant", *people.COLUMNS]
    table = read_any(
        path,
        (["shape", "adult_error"], ["baboon_error"]),
        (["shape", "correct"], of_trials),
        (["shape", "trials", "errors"], of_trials),
    )
    if "adult_error" in table:
        return _means(table)
    trials = people.read_trials(table, {name: levels for name, levels in CONDITIONS.items() if name in table})
    for name, count in trials.groupby("group")["shape"].nunique().items():
        _require_shapes(count, f"{path}: the group {name}")
    return trials


def _means(table: Table) -> pd.DataFrame:
    shapes = table.names("shape", SHAPES)
    for row, shape in enumerate(shapes):
        if shape in shapes[:row]:
            raise table.error(row, f"{shape} stands twice. Give one mean for each shape.")
    _require_shapes(len(shapes), str(table.path))
    rates = {group: table.proportions(column) for column, group in _MEANS.items() if column in table}
    if rates["adults"].mean() >= 1 - CHANCE:
        raise bench.BenchError(f"{table.path}: adult_error is at chance or worse. Does it hold accuracies?")
    means = pd.DataFrame({"shape": shapes, **rates}).melt("shape", var_name="group", value_name="error")
    return means.sort_values(["group", "shape"], ignore_index=True)


def _require_shapes(count: int, where: str) -> None:
    if count < FEWEST_SHAPES:
        raise bench.BenchError(f"{where} has {count} shapes. Correlations need {FEWEST_SHAPES} or more.")
