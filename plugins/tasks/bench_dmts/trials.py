"""A trial has one target among five distractors. A shape's number is also its row in the pool as an option."""

import numpy as np
import pandas as pd

import bench
from bench.api.arrays import Flags, Floats, Indices
from bench.api.people import Group
from bench.api.trials import MATCH_TO_SAMPLE
from bench_dmts import human
from bench_dmts.design import CONFUSION, DELAY, DISTRACTORS, LONGER_DELAYS, MAIN, SHAPES
from bench_dmts.drawing import DATA
from bench_dmts.human import numbered

INSTRUCTION = "Remember the first shape. Which of the six shapes is the same, though it may be smaller?"


def deal(stimuli: bench.Stimuli, settings: bench.Settings) -> bench.Trials:
    """Return every trial whose sample is in the pool, and the main ones again at each longer delay."""
    rows = _first_trials(settings)
    main = rows[of_group(rows, settings.reference) & (rows["kind"] == MAIN)]
    rows = pd.concat([rows.assign(delay=DELAY), *(main.assign(delay=delay) for delay in LONGER_DELAYS)])
    samples = stimuli.table[stimuli.table["role"] == "sample"]
    sample_of = pd.Series(samples.index, index=samples["shape"])
    rows = rows[rows["target"].isin(sample_of.index)]
    if rows.empty:
        raise bench.BenchError("None of the human trials' targets is in the quick subset.")
    options = rows[human.OPTIONS].to_numpy(np.intp)
    return bench.Trials(
        MATCH_TO_SAMPLE,
        INSTRUCTION,
        options,
        answers=(options == numbered(rows["target"])[:, None]).argmax(axis=1),
        conditions=rows[[name for name in ("kind", "group", "target", "picked") if name in rows]],
        samples=sample_of[rows["target"]].to_numpy(),
        delays=rows["delay"].to_numpy(),
        extra=(rows["kind"] == CONFUSION).to_numpy(),
    )


def _first_trials(settings: bench.Settings) -> pd.DataFrame:
    """Return the trials of the published people, of a lab's table, or of both if the table has no reference group."""
    lab = settings.humans
    if lab is None or lab.stimuli is not None:  # Participants in the browser took the task's own trials.
        return _published(settings)
    theirs = lab.trials.assign(kind=MAIN, picked=lab.trials["picked"].where(lab.trials["trials"] > 0, ""))
    return theirs if settings.reference else pd.concat([_published(settings).assign(group=""), theirs])


def _published(settings: bench.Settings) -> pd.DataFrame:
    """Return the main trials, and then those that people got wrong, whose rows begin with target and pick."""
    wrong = pd.read_csv(DATA / "dmts_confusions.csv")
    confusions = _placed(numbered(wrong), settings.rng("confusions")).assign(kind=CONFUSION, picked=wrong["picked"])
    return pd.concat([from_counts(settings).assign(kind=MAIN, picked=""), confusions])


def of_group(trials: pd.DataFrame, group: Group | None) -> Flags:
    """Return which of the dealt trials a group took. None stands for the published people."""
    if "group" not in trials:
        return np.ones(len(trials), dtype=bool)
    taken: Flags = (trials["group"].fillna("") == (group.name if group else "")).to_numpy()
    return taken


def from_counts(settings: bench.Settings) -> pd.DataFrame:
    """Return trials in which each distractor meets each target exactly as often as it did for people."""
    rng = settings.rng("trials")
    left = human.distractor_counts().to_numpy(np.float64, copy=True)
    targets, each = np.arange(len(SHAPES))[:, None], int(left[0].sum()) // DISTRACTORS
    luck, rounds = rng.exponential(size=(len(SHAPES), each, len(SHAPES))), []
    # Each trial draws by the counts that are left, and must take a distractor that has one for every trial left.
    for trial in range(each):
        with np.errstate(divide="ignore"):
            waits = np.where(left == each - trial, -1, luck[:, trial] / left)
        chosen = np.sort(np.argsort(waits)[:, :DISTRACTORS])
        left[targets, chosen] -= 1
        rounds.append(np.hstack([targets, chosen]))
    return _placed(np.stack(rounds, axis=1).reshape(-1, 1 + DISTRACTORS), rng)


def _placed(shapes: Indices, rng: np.random.Generator) -> pd.DataFrame:
    """Return trials in which the six shapes stand at random, from rows that begin with the target."""
    options = pd.DataFrame(rng.permuted(shapes, axis=1), columns=human.OPTIONS)
    return options.assign(target=np.array(SHAPES)[shapes[:, 0]])


def meetings(trials: pd.DataFrame) -> Floats:
    """Return how often each distractor (columns) meets each target (rows)."""
    targets, options = numbered(trials["target"])[:, None], trials[human.OPTIONS].to_numpy(np.intp)
    counts = np.zeros((len(SHAPES),) * 2)
    np.add.at(counts, (targets, options), options != targets)
    return counts
