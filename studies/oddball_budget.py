"""How many oddball trials a stable r takes: short forms simulated from published models' error rates."""

from pathlib import Path

import numpy as np
import pandas as pd

from bench import Settings
from bench_oddball.counts import Counts
from bench_oddball.human import published
from bench_oddball.matching import match

RESULTS = Path(__file__).parents[1] / "leaderboard" / "results"
MODELS = ("convnext-tiny", "resnet50-tv")
TRIALS_A_CONDITION, RUNS = (5, 20, 50, 100), 100

if __name__ == "__main__":
    rng, settings, adults = np.random.default_rng(0), Settings("oddball"), published().groups["adults"]
    for model in MODELS:
        counts = pd.read_csv(next(RESULTS.glob(f"{model}-*/oddball-*.responses.csv")))
        rates = counts["correct"] / counts["trials"]
        full = match(Counts.of(counts), adults, settings).measures["condition_r"].value
        print(f"{model}: r is {full:.2f} on all trials")
        for trials in TRIALS_A_CONDITION:
            forms = (counts.assign(trials=trials, correct=rng.binomial(trials, rates)) for _ in range(RUNS))
            r = pd.DataFrame(vars(match(Counts.of(form), adults, settings).measures["condition_r"]) for form in forms)
            held = ((r["low"] <= full) & (full <= r["high"])).mean()
            print(f"  {88 * trials} trials: r {r['value'].mean():.2f} ± {r['value'].std():.2f}, held {held:.0%}")
