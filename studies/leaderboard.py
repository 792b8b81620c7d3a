"""Rebuilds the published leaderboard: scores what is missing or out of date, publishes it, and writes the pages."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from publishing import BOARD, PUBLISHED, command, publish

TASKS = ("gt", "numerosity", "dmts", "oddball", "triangles")
BASELINES = ("pixels", "lowlevel", "compactness", "shape")
RELATIONAL = ("relnet-dmts", "lstm-dmts", "relnet-geometric", "relnet-simclr")
AT_EVERY_LAYER = (
    "untrained:resnet50",
    "untrained:resnet50#seed=1",
    "untrained:resnet50#seed=2",
    "resnet18.tv_in1k",
    "resnet18.a1_in1k",
    "resnet50.tv_in1k",
    "resnet50.a1_in1k",
    "vgg16.tv_in1k",
    "convnext_tiny.fb_in1k",
    "efficientnet_b0.ra_in1k",
    "mobilenetv3_large_100.ra_in1k",
    "swin_tiny_patch4_window7_224.ms_in1k",
    "deit_base_patch16_224.fb_in1k",
    "vit_small_patch16_224.dino",
    "vit_base_patch16_224.dino",
    "vit_small_patch14_dinov2.lvd142m",
    "vit_base_patch16_224.augreg2_in21k_ft_in1k",
    "open_clip:ViT-B-32/openai",
    "transformers:facebook/dinov2-base",
    "transformers:facebook/dinov2-large",
    "transformers:facebook/vit-mae-base",
    "transformers:google/siglip-base-patch16-224",
    "transformers:google/siglip2-base-patch16-224",
)


def score(folder: Path) -> None:
    def run(models: Sequence[str], tasks: Sequence[str], *options: str) -> None:
        named = [*(f"--model={model}" for model in models), *(f"--task={task}" for task in tasks)]
        command("run", *named, *options, f"--out={folder}")

    run((*BASELINES, *RELATIONAL), TASKS)
    run(("relnet-geometric#seed=1-4", "relnet-simclr#seed=1-4"), TASKS)
    # On the other tasks, every seed of these two scores just as their encoder does.
    run(("relnet-dmts#seed=1-9", "lstm-dmts#seed=1-9"), ("dmts",))
    run(("relnet-geometric#others=20#seed=0-4",), ("oddball",))
    run(AT_EVERY_LAYER, TASKS, "--layer=all", "--layer=default")
    # Styles cost a pass each, so only the small tasks have them for every model.
    run((*BASELINES, *AT_EVERY_LAYER), ("dmts", "triangles"), "--style=all")
    run(RELATIONAL, ("triangles",), "--style=all")
    run((*BASELINES, "resnet18.tv_in1k"), TASKS, "--style=all")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--add", type=Path, metavar="DIR", help="score nothing; publish the results in this folder")
    only.add_argument("--pages", action="store_true", help="score nothing; write the pages from the stored results")
    only.add_argument("--check", action="store_true", help="change nothing; fail if the pages are out of date")
    args = parser.parse_args()
    if args.add:
        publish(args.add)
    elif not (args.pages or args.check):
        score(whole := BOARD.parent / "build" / "results")
        publish(whole)
    check = ["--check"] if args.check else []
    command("leaderboard", f"--results={PUBLISHED}", f"--out={BOARD}", "--no-published", *check)
