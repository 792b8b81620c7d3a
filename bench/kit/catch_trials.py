"""Catch trials are so easy that anyone who follows the instruction gets them right."""

import numpy as np
from PIL import Image, ImageDraw

from bench.api.images import border_colour
from bench.api.stimuli import Stimuli
from bench.api.trials import MATCH_TO_SAMPLE, WHICH_HAS_MORE, Trials
from bench.kit.display import lay_out

_CORNERS = (3, 4, 60)
"""These give a triangle, a square and a disc."""
_HUES = (0, 50, 120, 210, 290)
_OVERSAMPLING = 3


def easy_trials(like: Trials, model: Image.Image, count: int, *, rng: np.random.Generator) -> tuple[Trials, Stimuli]:
    """Return catch trials with the instruction and layout of `like`, at the size and on the background of `model`.

    Every position is right equally often, as far as `count` allows.
    """
    size = lay_out(1, [model.size]).panel
    border = border_colour(np.asarray(model.convert("RGB")))
    ground = int(border[0]) if np.ptp(border) == 0 else 255
    answers = rng.permutation(np.resize(rng.permutation(like.positions), count))
    images: list[Image.Image] = []
    options, samples = [], []
    for answer in answers:
        if like.paradigm == WHICH_HAS_MORE:
            right, *wrong = (_dots(n, size, ground, rng=rng) for n in (24, *rng.integers(2, 5, like.positions - 1)))
        else:
            corners, hues = rng.permutation(_CORNERS), rng.permutation(_HUES)
            # In match to sample the others differ among themselves too, so that only the sample tells the answer.
            looks = range(like.positions) if like.paradigm == MATCH_TO_SAMPLE else [0] + [1] * (like.positions - 1)
            others = [(corners[1 + look % 2], hues[1 + look % 4]) for look in looks[1:]]
            right, *wrong = (_shape(n, hue, size, ground=ground) for n, hue in [(corners[0], hues[0]), *others])
        options.append(len(images) + np.arange(like.positions))
        samples.append(len(images) + answer)
        images += [*wrong[:answer], right, *wrong[answer:]]
    sample_rows = np.array(samples) if like.paradigm == MATCH_TO_SAMPLE else None
    trials = Trials(like.paradigm, like.instruction, np.array(options), answers, {"control": range(count)}, sample_rows)
    return trials, Stimuli.from_images({"control": np.repeat(range(count), like.positions)}, images)


def _shape(corners: int, hue: int, size: tuple[int, int], *, ground: int) -> Image.Image:
    large = Image.new("RGB", (size[0] * _OVERSAMPLING, size[1] * _OVERSAMPLING), (ground,) * 3)
    circle = (large.width / 2, large.height / 2, 0.36 * min(large.size))
    ImageDraw.Draw(large).regular_polygon(circle, int(corners), fill=f"hsl({hue}, 85%, 48%)")
    return large.reduce(_OVERSAMPLING)


def _dots(count: int, size: tuple[int, int], ground: int, *, rng: np.random.Generator) -> Image.Image:
    image = Image.new("L", size, ground)
    cell = np.array(size) / 8
    for place in rng.choice(36, count, replace=False):
        centre = (np.array(divmod(place, 6)) + 1.5 + rng.uniform(-0.2, 0.2, 2)) * cell
        ImageDraw.Draw(image).circle(centre.tolist(), 0.2 * cell.min(), fill=255 if ground <= 128 else 0)
    return image
