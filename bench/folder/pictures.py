"""This module finds the pictures that a folder's table names."""

from collections.abc import Sequence
from functools import partial
from pathlib import PureWindowsPath

import numpy as np
import pandas as pd
from PIL import Image

from bench.api.arrays import Indices
from bench.api.errors import BenchError
from bench.api.images import MAX_PIXELS, longest_side, on_canvas
from bench.api.stimuli import Stimuli, pixel_digest
from bench.api.tables import Table
from bench.folder.manifest import FILE, Manifest
from bench.kit.picture_names import PictureNames

MOST_PICTURES = 50_000


class Pictures:
    """This is the pool of all pictures that some columns name. Files with the same pixels are one picture."""

    def __init__(self, in_folder: PictureNames, table: Table, columns: Sequence[str], manifest: Manifest) -> None:
        cells = {cell: column for column in columns for cell in table.cells[column].unique()}
        if len(cells) > MOST_PICTURES:
            raise BenchError(f"{table.path} names {len(cells):,} pictures, and a task holds up to {MOST_PICTURES:,}.")
        self._names, folder = in_folder, in_folder.folder
        names = {cell: self._file(table, table.cells[column], cell) for cell, column in cells.items()}
        root = folder.resolve()
        for cell, name in names.items():
            if PureWindowsPath(cell).anchor or not (root / name).resolve().is_relative_to(root):
                table.refuse(
                    table.cells[cells[cell]] == cell, f"'{cell}' leads out of {folder}. Copy it into the folder."
                )
        files = sorted(set(names.values()))
        self._rows = {name: row for row, name in enumerate(files)}
        try:
            self.files = Stimuli.from_files({"file": files}, [folder / name for name in files], manifest.grey)
            """These are the files as they are, in the order of their names."""
        except BenchError as error:
            if (lost := next((cell for cell, name in names.items() if not (folder / name).exists()), None)) is None:
                raise
            line = table.cells[cells[lost]].eq(lost).idxmax()
            raise BenchError(f"{table.path}, line {line}: '{lost}' is no picture in the folder.\n{error}") from error
        sides = {longest_side(folder / name): name for name in files}
        if len(sides) > 1 and manifest.sizes is None:
            small, large = min(sides), max(sides)
            raise BenchError(
                f"The pictures differ in size: {sides[small]} is {small} pixels long, and {sides[large]} is {large}. "
                f'If people saw that difference, add sizes = "keep" at the top of {FILE}, which sets all on one '
                'canvas. To scale each so that it fills a model\'s input, add sizes = "fit".'
            )
        self.is_on_canvas = len(sides) > 1 and manifest.sizes == "keep"
        seen = _on_one_canvas(self.files, manifest) if self.is_on_canvas else self.files
        # The order of the hashes depends on no name.
        digests, first, self.row_of_file = np.unique(seen.digests, return_index=True, return_inverse=True)
        self.pool = Stimuli(
            seen.table.iloc[first].reset_index(drop=True), digests.tolist(), [seen.sources[n] for n in first]
        )
        self.digest, self.files_digest = self.pool.digest(), self.files.digest()

    def rows(self, table: Table, column: str) -> Indices:
        """Return the row in the pool of the picture that each cell of a column names, or -1."""
        files = self.file_numbers(table, table.cells[column])
        return np.where(files >= 0, self.row_of_file[files], -1)

    def file_numbers(self, table: Table, cells: pd.Series) -> Indices:
        """Return the row among the files of the one that each of those cells of a table names, or -1."""
        codes, distinct = pd.factorize(cells)
        files = (self._file(table, cells, cell) for cell in distinct)
        rows: Indices = np.array([self._rows.get(file, -1) for file in files], dtype=np.intp)[codes]
        return rows

    def _file(self, table: Table, cells: pd.Series, cell: str) -> str:
        try:
            return self._names.file(cell)
        except BenchError as error:
            raise BenchError(f"{table.path}, line {(cells == cell).idxmax()}: {error}") from error


def _on_one_canvas(files: Stimuli, manifest: Manifest) -> Stimuli:
    """Return the pictures at their own sizes, on the declared background or else each on its own."""
    grey = manifest.grey if "background" in manifest.model_fields_set else None
    width, height = np.max([image.size for image in files.images()], axis=0).tolist()
    if width * height > MAX_PIXELS:
        raise BenchError(f"A canvas for all pictures would have {width:,} by {height:,} pixels. Scale them all down.")

    def placed(index: int) -> Image.Image:
        return on_canvas(files.image(index), (width, height), grey)

    sources = [partial(placed, index) for index in range(len(files))]
    return Stimuli(files.table, [pixel_digest(source()) for source in sources], sources)
