"""This module writes a task's stimuli as PNGs, with a manifest and contact sheets."""

from pathlib import Path

import numpy as np
from PIL import Image

from bench.api.plots import tile
from bench.api.stimuli import Stimuli
from bench.api.tables import to_csv
from bench.report.pictures import png
from bench.store.folders import write_folder
from bench.store.names import slug

SHEET_COLUMNS, SHEET_MOST = 12, 144


def contact_sheet(stimuli: Stimuli, places: list[int]) -> Image.Image:
    """Return a sheet of those images or, if they are too many, of an even sample of them."""
    sampled = [places[i] for i in np.linspace(0, len(places) - 1, min(len(places), SHEET_MOST)).astype(int)]
    labels = [str(Path(stimuli.table["file"].iloc[place]).with_suffix("")) for place in sampled]
    return tile([stimuli.image(place) for place in sampled], SHEET_COLUMNS, labels=labels)


def write_stimuli(stimuli: Stimuli, sheet_by: str | None, folder: Path) -> None:
    files: dict[str, str | bytes] = {
        name: source if isinstance(source, bytes) else png(source())
        for name, source in zip(stimuli.table["file"], stimuli.sources, strict=True)
    }
    files["manifest.csv"] = to_csv(stimuli.table, digits=17)
    files["sheets/all.png"] = png(contact_sheet(stimuli, list(range(len(stimuli)))))
    if sheet_by:
        for value, places in stimuli.table.groupby(sheet_by, sort=False).indices.items():
            files[f"sheets/{slug(str(value))}.png"] = png(contact_sheet(stimuli, list(places)))
    write_folder(folder, "stimuli", files)
