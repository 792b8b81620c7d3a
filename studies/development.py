"""A study of development: train a ResNet-50, score each checkpoint as it appears, and draw its trajectories.

It uses the public commands only, and goes on where it stopped. With its defaults and ImageNet as --data, it is the
study of "Computer Vision Modeling of the Development of Geometric and Numerical Concepts in Humans".
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from bench.api.files import is_clutter
from bench.api.images import find_images

SCORED = (*range(11), 15, 45, *range(20, 91, 10))
SCORED_LARGE = (0, 1, 2, 10, 45, 90)
LARGE = 224
"""Small dots vanish at a small training size, so a few epochs are scored at this size too."""
BENCH = (sys.executable, "-m", "bench")


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="an ImageFolder with train/ and val/")
    parser.add_argument("--run", type=Path, required=True, help="the folder for the checkpoints")
    parser.add_argument("--name", required=True, help="the series' name on the board")
    parser.add_argument("--arch", default="resnet50")
    parser.add_argument("--size", type=int, default=LARGE)
    parser.add_argument("--epochs", type=int, default=90)
    parser.add_argument("--batch", type=int, default=256)
    parser.add_argument("--lr", type=float, default=0.1)
    parser.add_argument("--precision", default="float32")
    parser.add_argument("--per-class", type=int, help="train on each class's first photos only, in order of name")
    parser.add_argument("--results", type=Path, default=Path("results"))
    parser.add_argument("--out", type=Path, default=Path("trajectory"), help="the folder for curves and figures")
    parser.add_argument("--task", default="all")
    parser.add_argument("--quick", action="store_true")
    return parser.parse_args()


def subset(data: Path, per_class: int, folder: Path) -> Path:
    """An ImageFolder of links to the first training photos of each class, and to all validation photos."""
    for split, most in (("train", per_class), ("val", None)):
        for group in sorted((data / split).iterdir()):
            if group.is_dir() and not is_clutter(Path(group.name)):
                for photo in find_images(group)[:most]:
                    link = folder / photo.relative_to(data)
                    link.parent.mkdir(parents=True, exist_ok=True)
                    if not link.is_symlink():
                        link.symlink_to(photo.resolve())
    return folder


def with_threads(threads: int) -> dict[str, str]:
    return {"OMP_NUM_THREADS": str(threads), **os.environ}


def listed(epochs: list[int]) -> str:
    return ",".join(map(str, epochs))


def main() -> None:
    args = arguments()
    data = args.data
    if args.per_class:
        data = subset(data, args.per_class, args.run.resolve().with_name(f"{args.run.name}-{args.per_class}-photos"))
    wanted = {args.size: sorted({args.epochs, *(epoch for epoch in SCORED if epoch <= args.epochs)})}
    wanted.setdefault(LARGE, sorted({args.epochs, *(epoch for epoch in SCORED_LARGE if epoch <= args.epochs)}))
    recipe = [f"--{name}={getattr(args, name)}" for name in ("name", "size", "epochs", "batch", "lr", "precision")]
    places = [f"--data={data}", f"--out={args.run}", f"--save={listed(wanted[args.size])}"]
    protocol = [f"--task={args.task}", *(["--quick"] if args.quick else [])]
    series = args.run.absolute()

    # Training leaves one core to scoring: its threads wait for each other, and crawl when a core is shared.
    cores = os.cpu_count() or 1
    training = subprocess.Popen([*BENCH, "train", args.arch, *recipe, *places], env=with_threads(max(1, cores - 1)))
    try:
        left = sorted((epoch, size) for size, epochs in wanted.items() for epoch in epochs)
        while left:
            finished = training.poll() is not None
            if training.returncode:
                sys.exit("Training failed.")
            ready = [item for item in left if (series / f"ep{item[0]:03d}.safetensors").exists()]
            if not ready and finished:
                sys.exit(f"{series} lacks epoch {left[0][0]}.")
            if not ready:
                time.sleep(1)
                continue
            size = min(size for _, size in ready)
            epochs = [epoch for epoch, own in ready if own == size]
            command = [*BENCH, "run", f"--model={series}@ep{listed(epochs)}", f"--size={size}", f"--out={args.results}"]
            subprocess.run([*command, *protocol], check=True, env=with_threads(cores if finished else 1))
            left = [(epoch, own) for epoch, own in left if own != size or epoch not in epochs]
        if training.wait():
            sys.exit("Training failed.")
    finally:
        training.terminate()

    for size, epochs in wanted.items():
        options = [f"--size={size}", f"--results={args.results}", f"--out={args.out / f'{size}px'}"]
        subprocess.run([*BENCH, "trajectory", f"{series}@ep{listed(epochs)}", *options, *protocol], check=True)
    for name in ("log.csv", "run.json"):
        shutil.copyfile(series / name, args.out / name)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that training is stopped too.
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
    except KeyboardInterrupt:
        sys.exit("Interrupted. The same command goes on from here.")
