import numpy as np
from PIL import Image

import bench

HUES, STEPS = range(0, 360, 10), (10, 20, 40, 80, 160)


class Colour(bench.ChoiceTask):
    name = "colour"
    title = "The odd colour"
    summary = "Three patches share a hue, and the fourth lies some degrees away on the colour wheel."
    headline = "level"
    paradigm = "odd_one_out"

    def __init__(self) -> None:
        self.measures = {"level": bench.MeasureInfo("accuracy, on a scale from chance (0) to no errors (1)", 0)}
        self.conditions = {"step": STEPS}

    def stimuli(self, settings: bench.Settings) -> bench.Stimuli:
        rows = [{"hue": hue, "light": light} for hue in HUES for light in (35, 45, 55, 65)]
        patches = (Image.new("RGB", (64, 64), f"hsl({row['hue']}, 80%, {row['light']}%)") for row in rows)
        return bench.Stimuli.from_images(rows, patches)

    def deal(self, stimuli: bench.Stimuli, settings: bench.Settings) -> bench.Trials:
        rng, (hue, step) = settings.rng("trials"), np.array([(h, s) for h in HUES for s in STEPS] * 4).T
        answers = rng.permutation(len(hue)) % 4
        hues = (hue[:, None] + step[:, None] * (np.arange(4) == answers[:, None])) % 360
        lights = rng.permuted(np.tile(np.arange(4), (len(hue), 1)), axis=1)
        instruction = "Which patch has another colour, lighter or darker apart?"
        return bench.Trials(self.paradigm, instruction, hues // 10 * 4 + lights, answers, {"hue": hue, "step": step})

    def measure(self, responses: bench.Responses, settings: bench.Settings) -> bench.Score:
        from bench.api import stats

        by_hue = responses.counts(["hue"]).sort_values("hue")  # Trials share patches, so the hues are the sample.
        levels = ((by_hue["correct"] / by_hue["trials"]).to_numpy() - 1 / 4) / (3 / 4)
        replicates = stats.resample_counts(settings.rng("resamples"), len(levels)) @ levels / len(levels)
        level = stats.bootstrap(levels.mean(), replicates, len(levels))
        return bench.Score({"level": level}, replicates=replicates, units=len(levels))


@bench.hookimpl
def bench_tasks() -> list[bench.Task]:
    return [Colour()]
