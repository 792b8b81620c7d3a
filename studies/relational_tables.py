"""The study of the relational nets has a row for each run: from the published results, or from its own controls."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import bench
from bench.store import index
from bench.store.recipes import ALL_SEEDS, seed_of, seeds_of
from bench.store.results import result_files
from bench_dmts.design import DELAY
from bench_relational.hyperparameters import NETS
from publishing import PUBLISHED

Row = dict[str, Any]

TABLES = Path(__file__).parent / "results" / "relational"
RELATIONAL, BASELINE = MATCH_NETS = ("relnet-dmts", "lstm-dmts")
ENCODER, PROJECTED = "encoder's cosine", "projected cosine"
CHOOSERS = {RELATIONAL: RELATIONAL, BASELINE: BASELINE, ENCODER: vars(NETS[RELATIONAL])["encoder"]}
ODDBALL_NETS = {"geometric": "relnet-geometric", "SimCLR": "relnet-simclr", "transfer": "relnet-geometric#others=20"}
MATCH_SEEDS, ODDBALL_SEEDS = 10, 5
USUAL_SIZE = 1.5
MATCH_MEASURES = ["human_match", "margin_r", "confusion_match"]
MEASURES = ["accuracy", "human_r", "baboon_r", "human_partial_r", "regularity_r", "human_match", "condition_r"]
BY_GROUP = {"baboon_condition_r": "baboons", "first_grader_condition_r": "first_graders"}


class Tables(NamedTuple):
    dmts: pd.DataFrame
    """This has a row for each chooser, seed, size of the sample and delay."""
    oddball: pd.DataFrame
    """This has a row for each net, seed and stage of training. A finished net is at stage 1."""
    training: pd.DataFrame
    """This has a row for each net, seed and epoch."""


def read(folder: Path = TABLES) -> Tables:
    """Return the finished nets' published scores, together with the controls that the folder keeps."""
    dmts, oddball = list[Row](), list[Row]()
    for net, spec in CHOOSERS.items():
        dmts += (row for run in published(spec, "dmts").values() for row in dmts_rows(net, run))
    for net, spec in ODDBALL_NETS.items():
        oddball += (oddball_row(net, run) for run in published(spec, "oddball").values())
    return Tables(
        pd.concat([pd.DataFrame(dmts), pd.read_csv(folder / "dmts_controls.csv")], ignore_index=True),
        pd.concat([pd.DataFrame(oddball), pd.read_csv(folder / "oddball_stages.csv")], ignore_index=True),
        pd.read_csv(folder / "training.csv"),
    )


def published(spec: str, task: str) -> dict[Path, bench.Result]:
    """Return each seed's published result on a task, at the output and in the usual style, by its file."""
    results, _ = result_files(PUBLISHED, task, within=index.model_folders(PUBLISHED, [spec], {}), packed=False)
    return {path: result for path, result in results.items() if seeds_of(result) == spec + ALL_SEEDS}


def dmts_rows(net: str, result: bench.Result, size: float = USUAL_SIZE) -> Iterator[Row]:
    """Yield the accuracy at each delay. The match with people is measured at the usual one."""
    by_delay = result.breakdowns.get("accuracy_by_delay") or {str(DELAY): result.measures["accuracy"]}
    for delay, accuracy in by_delay.items():
        row = {"net": net, "seed": seed_of(result), "size": size, "delay": int(delay), "accuracy": accuracy.value}
        is_usual = (size, int(delay)) == (USUAL_SIZE, DELAY)
        yield row | {measure: result.measures[measure].value for measure in MATCH_MEASURES if is_usual}


def oddball_row(net: str, result: bench.Result, stage: float = 1) -> Row:
    assert result.people is not None
    values = {measure: result.measures[measure].value for measure in MEASURES}
    values |= {key: result.people.groups[group].measures["condition_r"].value for key, group in BY_GROUP.items()}
    errors = {shape: error.value for shape, error in result.breakdowns["error_by_shape"].items()}
    return {"net": net, "seed": seed_of(result), "stage": stage, **values, **errors}


def save(folder: Path, name: str, rows: Iterable[Row]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(rows).to_csv(folder / f"{name}.csv", index=False, float_format="%.5g", lineterminator="\n")
