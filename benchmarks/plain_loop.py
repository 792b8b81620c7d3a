"""The loop that people write: PIL images, timm's transform, float32. Prints its timings as JSON."""

import json
import sys
import time
from pathlib import Path

import timm
import torch
from PIL import Image


def main(name: str, folder: str, count: int, batches: list[int]) -> None:
    model = timm.create_model(name, pretrained=True, num_classes=0).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    files = sorted(path for path in Path(folder).rglob("*.png") if path.parent.name != "sheets")[:count]

    def embed(paths: list[Path], batch: int) -> None:
        with torch.no_grad():
            for start in range(0, len(paths), batch):
                model(
                    torch.stack([transform(Image.open(path).convert("RGB")) for path in paths[start : start + batch]])
                )

    rates, began = {}, time.perf_counter()
    for batch in batches:
        # The first batch pays for its memory, so it is not timed. Small batches settle on fewer images.
        timed = files if batch >= 32 else files[: count // 4]
        embed(timed[:batch], batch)
        started = time.perf_counter()
        embed(timed, batch)
        rates[batch] = len(timed) / (time.perf_counter() - started)
    print(json.dumps({"rates": rates, "seconds": time.perf_counter() - began}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), [int(batch) for batch in sys.argv[4:]])
