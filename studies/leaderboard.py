"""Rebuilds the published leaderboard: scores what is missing or out of date, then writes the pages."""

import argparse
import subprocess
import sys
from pathlib import Path

MODELS = (
    "pixels",
    "lowlevel",
    "untrained:resnet50",
    "untrained:resnet50#seed=1",
    "untrained:resnet50#seed=2",
    "resnet18.tv_in1k",
    "resnet18.a1_in1k",
    "resnet50.a1_in1k",
    "convnext_tiny.fb_in1k",
    "efficientnet_b0.ra_in1k",
    "mobilenetv3_large_100.ra_in1k",
    "vit_small_patch16_224.dino",
    "vit_base_patch16_224.augreg2_in21k_ft_in1k",
    "relnet-dmts",
    "lstm-dmts",
    "relnet-geometric",
    "relnet-simclr",
)
WITH_LAYERS = (
    "resnet50.tv_in1k",
    "vit_small_patch14_dinov2.lvd142m",
    "open_clip:ViT-B-32/openai",
    "transformers:google/siglip-base-patch16-224",
)
BOARD = Path(__file__).parents[1] / "leaderboard"


def bench(*arguments: str) -> None:
    if status := subprocess.run([sys.executable, "-m", "bench", *arguments], check=False).returncode:
        sys.exit(status)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", action="store_true", help="score nothing; write the pages from the stored results")
    parser.add_argument("--check", action="store_true", help="change nothing; fail if the pages are out of date")
    args = parser.parse_args()
    if not (args.pages or args.check):
        tasks = [f"--task={task}" for task in ("gt", "numerosity", "dmts", "oddball")]
        for models, layers in ((MODELS, ()), (WITH_LAYERS, ("--layer=all", "--layer=default"))):
            bench("run", *(f"--model={model}" for model in models), *layers, *tasks, f"--out={BOARD / 'results'}")
    bench(
        "leaderboard", f"--results={BOARD / 'results'}", f"--out={BOARD}", "--no-published", *["--check"] * args.check
    )
