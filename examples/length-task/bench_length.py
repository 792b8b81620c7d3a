import numpy as np
from PIL import Image, ImageDraw

import bench

LENGTHS = (24, 34, 48, 68, 96, 136, 192)


def bar(length: int, angle: float) -> Image.Image:
    image = Image.new("L", (224, 224), 255)
    ImageDraw.Draw(image).rectangle((112 - length / 2, 109, 111 + length / 2, 114), fill=0)
    return image.rotate(angle, Image.Resampling.BICUBIC, fillcolor=255)


class Length(bench.Task):
    name = "length"
    title = "Weber's law for length"
    summary = "Bars of seven lengths at any angle. People tell two lengths apart by their ratio."
    headline = "weber_r"

    def __init__(self) -> None:
        self.measures = {"weber_r": bench.MeasureInfo("r of two bars' similarity with how near their ratio is to 1", 0)}

    def stimuli(self, settings: bench.Settings) -> bench.Stimuli:
        rng = settings.rng("angles")
        rows = [(length, rng.uniform(0, 180)) for _ in range(3 if settings.quick else 12) for length in LENGTHS]
        return bench.Stimuli.from_images([{"length": n, "angle": a} for n, a in rows], (bar(*row) for row in rows))

    def score(self, subject: bench.Subject, stimuli: bench.Stimuli, settings: bench.Settings) -> bench.Score:
        import pandas as pd

        from bench.api import stats

        lengths = stimuli.table["length"].to_numpy()
        a, b = np.triu_indices(len(stimuli), 1)
        similarity = subject.similarity(range(len(stimuli)))[a, b]
        nearness = -np.abs(np.log(lengths[a] / lengths[b]))
        # Pairs share images, so resample the images and weight each pair by the product of its counts.
        counts = stats.resample_counts(settings.rng("resamples"), len(stimuli))
        replicates = stats.pearson(similarity, nearness, counts[:, a] * counts[:, b])
        pairs = pd.DataFrame({"first": lengths[a], "second": lengths[b], "similarity": similarity})
        return bench.Score(
            measures={"weber_r": stats.bootstrap(stats.pearson(similarity, nearness), replicates)},
            responses=pairs.groupby(["first", "second"], as_index=False).mean(),
            replicates=replicates,
        )


@bench.hookimpl
def bench_tasks() -> list[bench.Task]:
    return [Length()]
