"""People's and baboons' figures: those that ship, or a lab's own."""

from pathlib import Path

import pandas as pd

import bench
from bench.api.tables import read_table
from bench_oddball.shapes import DATA, references

FEWEST_SHAPES = 5


def shipped() -> pd.DataFrame:
    return pd.read_csv(DATA / "oddball_shapes.csv", index_col="shape")


def search_dissimilarity() -> pd.DataFrame:
    return pd.read_csv(DATA / "oddball_search_dissimilarity.csv")


def read_errors(path: Path) -> pd.DataFrame:
    """A lab's error rates by shape: `adult_error` and, optionally, `baboon_error`."""
    table = read_table(path, ["shape", "adult_error"], ["baboon_error"])
    shapes = table.names("shape", references())
    for row, shape in enumerate(shapes):
        if shape in shapes[:row]:
            raise table.error(row, f"{shape} stands twice. Give one mean for each shape.")
    if len(shapes) < FEWEST_SHAPES:
        raise bench.BenchError(f"{path} has {len(shapes)} shapes. Correlations need {FEWEST_SHAPES} or more.")
    rates = {column: table.proportions(column) for column in ("adult_error", "baboon_error") if column in table}
    if rates["adult_error"].mean() >= 5 / 6:
        raise bench.BenchError(f"{path}: adult_error is at chance or worse. Does it hold accuracies?")
    ordered = [shape for shape in references() if shape in shapes]
    return pd.DataFrame(rates, index=pd.Index(shapes, name="shape")).loc[ordered].reset_index()
