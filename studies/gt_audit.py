"""Audit the `gt` task: its panels, on a seed that scoring does not use by default, and its intervals."""

import json
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import typer
from PIL import Image, ImageDraw, ImageFont

from bench import Settings
from bench.api import plots
from bench_gt.concepts import CHANCE, CLASS_OF, CONCEPTS, PANELS
from bench_gt.drawing import pool
from bench_gt.drawing.layout import panels
from gt_checks import coverage
from gt_checks import shortcuts as observers
from gt_checks.geometry import CHECKS

app = typer.Typer(help=__doc__, add_completion=False)
SLIDES_A_PAGE = 7


@app.command()
def geometry(count: int = 1000, seed: int = 1) -> None:
    """Put good and odd panels through their concept's geometric check."""
    faults: Counter[tuple[str, str, str]] = Counter()
    for concept, check in CHECKS.items():
        for role in pool.COUNTS:
            stream = panels(concept, role == "odd", Settings("gt", seed).rng("panels", concept, role))
            verdicts = map(check.verdict, islice(stream, count))
            faults.update((concept, role, verdict) for verdict in verdicts if verdict != role)
    print(f"{faults.total()} of {2 * count * len(CHECKS):,} panels fail their check.", *faults.items(), sep="\n")
    raise typer.Exit(bool(faults))


@app.command()
def shortcuts(count: int = 600, seed: int = 1) -> None:
    """Score observers who see one low-level cue."""
    settings, rows = Settings("gt", seed), []
    for concept in CLASS_OF:
        good, odd = (observers.cues(pool.draw(concept, role, count, settings=settings)) for role in ("good", "odd"))
        for (cue, rule), accuracy in observers.accuracies(good, odd, settings.rng("audit", concept)).items():
            rows.append((concept, cue, rule, accuracy, (concept, cue) in observers.EXEMPT))
    table = pd.DataFrame(rows, columns=["concept", "cue", "rule", "accuracy", "exempt"])
    bound = table[~table["exempt"]]
    summary = bound.groupby(["cue", "rule"], sort=False)["accuracy"].agg(["count", "mean", "min", "max"])
    failed = bound[(bound["accuracy"] - CHANCE).abs() > observers.TOLERANCE]
    print(summary.round(3).to_string(), "Exempt:", table[table["exempt"]].round(3).to_string(index=False), sep="\n\n")
    print(f"\n{len(failed)} of {len(bound)} lie more than {observers.TOLERANCE} from chance.")
    if len(failed):
        print(failed.to_string(index=False))
        raise typer.Exit(1)


@app.command()
def intervals(runs: int = 200, seed: int = 1, quick: bool = False) -> None:
    """See how often the intervals hold a simulated observer's true accuracy, over RUNS runs of the whole task."""
    counts, rows = pool.QUICK_COUNTS if quick else pool.COUNTS, []
    for name, observer in coverage.OBSERVERS.items():
        rng = Settings("gt", seed).rng("coverage", name)
        truth = observer.true_accuracy(rng)
        estimates = [observer.simulate(rng, counts["good"], counts["odd"]) for _ in range(runs * len(CONCEPTS))]
        rows.append((name, truth, *(coverage.covered(estimates, size, truth) for size in (1, 4, len(CONCEPTS)))))
    table = pd.DataFrame(rows, columns=["observer", "true accuracy", "one concept", "class of 4", "overall"])
    print(table.round(3).to_string(index=False))


@app.command()
def taught(runs: int = 200, seed: int = 1, good: int = 40, odd: int = 10) -> None:
    """See how often the intervals of taught_accuracy hold its mean over all the simulated pools."""
    rows = []
    for name, observer in coverage.OBSERVERS.items():
        rng = Settings("gt", seed).rng("taught coverage", name)
        estimates = [observer.simulate_taught(rng, good, odd) for _ in range(runs * len(CONCEPTS))]
        truth = float(np.mean([estimate.accuracy for estimate in estimates]))
        rows.append((name, truth, *(coverage.covered(estimates, size, truth) for size in (1, 4, len(CONCEPTS)))))
    table = pd.DataFrame(rows, columns=["observer", "mean accuracy", "one concept", "class of 4", "overall"])
    print(table.round(3).to_string(index=False))


@app.command()
def slides(folder: Path, each: int = 3, seed: int = 1, only: str = "") -> None:
    """Write shuffled, unlabelled slides to solve blind, and their key. ONLY is a part of the concepts' names."""
    rng = Settings("gt", seed).rng("slides")
    key, pictures = {}, []
    for number, concept in enumerate(rng.permutation([x for x in CONCEPTS if only in x] * each).tolist(), 1):
        answer = int(rng.integers(PANELS))
        key[number] = {"concept": concept, "panel": answer + 1}
        images = pool.slide(concept, answer, Settings("gt", int(rng.integers(1, 2**31))))
        picture = plots.tile(images, columns=PANELS, size=156)
        ImageDraw.Draw(picture).text((8, 6), str(number), fill="red", font=ImageFont.load_default(16))
        pictures.append(np.asarray(picture))
    folder.mkdir(parents=True, exist_ok=True)
    for page, first in enumerate(range(0, len(pictures), SLIDES_A_PAGE), 1):
        Image.fromarray(np.vstack(pictures[first : first + SLIDES_A_PAGE])).save(folder / f"page_{page:02d}.png")
    (folder / "key.json").write_text(json.dumps(key))


@app.command()
def mark(folder: Path) -> None:
    """Mark FOLDER/answers.json, which maps each slide's number to a panel from 1 to 6."""
    key, answers = (json.loads((folder / f"{name}.json").read_text()) for name in ("key", "answers"))
    missed = {number: truth for number, truth in key.items() if answers.get(number) != truth["panel"]}
    print(f"{len(key) - len(missed)} of {len(key)} slides solved.", *missed.items(), sep="\n")


if __name__ == "__main__":
    app()
