"""Draws the pictures of stimuli in the README and on the pages of `oddball` and `dmts`."""

from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from bench.api.plots import tile
from bench_dmts import drawing as programs
from bench_dmts.task import MatchToSample
from bench_gt.task import GeometryTask
from bench_numerosity.task import Numerosity
from bench_oddball.drawing import draw
from bench_oddball.shapes import references, variants
from bench_oddball.task import Oddball

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def overview() -> Image.Image:
    """A sample trial of each task, two by two."""
    sheet = Image.new("RGB", (1240, 254), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(17)
    for place, task in enumerate((GeometryTask(), Numerosity(), Oddball(), MatchToSample())):
        example = task.example()
        assert example is not None
        if example.height > example.width / 4:
            example = example.crop((0, (example.height - 6) // 2, example.width, example.height))
        x, y = place % 2 * 630, place // 2 * 128
        pen.text((x, y), f"{task.name}: {task.title}", fill="black", font=font)
        example.thumbnail((610, 100), Image.Resampling.LANCZOS)
        sheet.paste(example, (x, y + 22))
    return sheet


if __name__ == "__main__":
    shapes = [variants(reference) for reference in references().values()]
    tile([draw(shape[v]) for v in range(5) for shape in shapes], 11, 72).save(IMAGES / "oddball.png")
    texts = programs.programs()
    drawn = [programs.draw(text).crop((48, 48, 208, 208)) for text in texts.values()]
    tile(drawn, 14, 56, labels=list(texts)).save(IMAGES / "dmts.png")
    overview().save(IMAGES / "stimuli.png")
