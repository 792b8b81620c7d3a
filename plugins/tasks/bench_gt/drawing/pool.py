"""This module draws the pool of generated panels."""

from itertools import islice

from PIL import Image

from bench import Settings, Stimuli
from bench.kit.display import display
from bench_gt.concepts import CLASS_OF, PANELS
from bench_gt.drawing.layout import panels
from bench_gt.drawing.panel import render

COUNTS = {"good": 40, "odd": 10}
QUICK_COUNTS = {"good": 10, "odd": 3}


def draw(concept: str, role: str, count: int, *, settings: Settings) -> list[Image.Image]:
    """Draw the first panels of a stream of their own, so that a smaller pool is part of a larger one."""
    stream = panels(concept, role == "odd", settings.rng("panels", concept, role))
    return [render(panel) for panel in islice(stream, count)]


def generate(settings: Settings) -> Stimuli:
    counts = QUICK_COUNTS if settings.quick else COUNTS
    parts = [(concept, role, count) for concept in CLASS_OF for role, count in counts.items()]
    rows = [
        {"file": f"{concept}/{role}_{number:02d}.png", "class": CLASS_OF[concept], "concept": concept, "role": role}
        for concept, role, count in parts
        for number in range(1, count + 1)
    ]
    return Stimuli.from_images(rows, (image for part in parts for image in draw(*part, settings=settings)))


def slide(concept: str, answer: int, settings: Settings) -> list[Image.Image]:
    """Return five good panels, and an odd one at the position `answer`."""
    images = draw(concept, "good", PANELS - 1, settings=settings)
    images.insert(answer, *draw(concept, "odd", 1, settings=settings))
    return images


def example() -> Image.Image:
    answer = 4
    return display(slide("parallel_lines", answer, Settings("gt")), answer=answer)
