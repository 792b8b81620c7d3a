"""Draws the manual's pictures of `numerosity`'s sets, of `oddball`'s and `dmts`'s shapes, and its depth curves."""

from pathlib import Path

import bench
from bench.api.plots import tile
from bench_dmts import drawing as programs
from bench_numerosity.design import BARS, COUNTS, SETS
from bench_numerosity.drawing.pool import Display
from bench_numerosity.task import Numerosity
from bench_oddball.drawing import draw
from bench_oddball.shapes import references, variants

IMAGES = Path(__file__).parents[1] / "docs" / "images"


if __name__ == "__main__":
    shapes = [variants(reference) for reference in references().values()]
    tile([draw(shape[v]) for v in range(5) for shape in shapes], 11, 72).save(IMAGES / "oddball.png")
    texts = programs.programs()
    drawn = [programs.draw(text).crop((48, 48, 208, 208)) for text in texts.values()]
    tile(drawn, 14, 56, labels=list(texts)).save(IMAGES / "dmts.png")
    displays = [Display(one, count, 12) for one in SETS for count in COUNTS.tolist()]
    displays += [Display(BARS, count, 11 * count % 30) for count in COUNTS.tolist()]
    settings = Numerosity().settings()
    tile([display.draw(settings) for display in displays], 9, 104).quantize(256).save(IMAGES / "numerosity.png")
    models = ["resnet50.tv_in1k", "vit_small_patch14_dinov2.lvd142m", "open_clip:ViT-B-32/openai", "untrained:resnet50"]
    (figure,) = bench.plot(models, depth=True, width=183).values()
    figure.savefig(IMAGES / "depth.png", dpi=170)
