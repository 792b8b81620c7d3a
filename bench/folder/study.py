"""Every task from a folder has a name, a table and its people."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from bench.api.errors import BenchError
from bench.api.files import digest, folder_name
from bench.api.stimuli import Stimuli
from bench.api.tables import Layout, Table, read_any
from bench.api.task import Settings, Task
from bench.folder.manifest import FILE, Manifest
from bench.folder.pictures import Pictures
from bench.humans.data import HumanData
from bench.humans.kinds import ABOUT_A_TRIAL
from bench.humans.reading import humans_in
from bench.humans.summary import summary
from bench.kit.cells import listing
from bench.kit.declarations import Declarations
from bench.kit.spreadsheets import WORKBOOKS


class Study(Task):
    """A subclass reads its trials between `read_table` and `read_people`."""

    dot_products_suffice = True
    pictures: Pictures
    _humans: HumanData | None = None

    def __init__(self, folder: Path, manifest: Manifest, declared: Declarations) -> None:
        self.folder, self.manifest, self.declared = folder, manifest, declared
        self.name, self.usual_reference = folder_name(folder), manifest.reference
        self.title, self.gist = manifest.title or self.name, manifest.instruction
        self.summary = f"A lab's own task. {manifest.instruction}".strip()
        self.notes: list[str] = []

    @property
    def address(self) -> str:
        return str(self.folder.absolute())

    def read_table(self, layout: Layout, pictures: Sequence[str]) -> Table:
        """Return the rows that show pictures, and read all of those. `pictures` are the columns that may name them."""
        kinds = (".csv", ".tsv", ".txt", *WORKBOOKS)
        paths = [
            p for p in sorted(self.folder.iterdir()) if p.stem.casefold() == "trials" and p.suffix.lower() in kinds
        ]
        if len(paths) != 1:
            raise BenchError(f"{self.folder} needs one table, called trials.csv or trials.xlsx, and has {len(paths)}.")
        table = read_any(paths[0], [(layout[0], [*layout[1], *ABOUT_A_TRIAL])], self.declared)[1]
        columns = [name for name in pictures if name in table]
        blanks = np.array([table.is_blank(name) for name in columns])
        if (no_trial := np.logical_and.reduce(blanks)).all():
            raise BenchError(f"{table.path} has no row with pictures.")
        for name, blank in zip(columns, blanks, strict=True):
            table.refuse(blank & ~no_trial, f"{name} is empty. Every trial needs the same number of pictures.")
        notes = [f"{no_trial.sum():,} row(s) show no pictures, and are left out."] if no_trial.any() else []
        table = replace(table[~no_trial], notes=(*table.notes, *notes))
        self.pictures = Pictures(self.folder, table, columns, self.manifest.grey)
        return table

    def read_people(self, table: Table, *design: object) -> None:
        """Read the table's people, if it has any. `design` is whatever else of the table a result depends on."""
        (kind,), humans, notes = self.human_tables(), None, list(table.notes)
        if any(name in table for name in kind.answers):
            humans, notes = humans_in(table, kind, self.declared)
        elif len(table.unread.columns):
            notes.append(f"Columns not used: {listing(table.unread)}.")
        self._take(humans)
        self.data = digest(self.manifest.paradigm, *design, self._humans and self._humans.digest)
        read = [f"{self.name} has {len(self.pictures.pool):,} pictures. The hash of its table is {self.data[:6]}."]
        self.notes = [*read, *(summary(self._humans, self.reference) if self._humans else ()), *notes]

    def _take(self, humans: HumanData | None) -> None:
        """Make these the task's people. No published ones can stand in, so several groups need a reference."""
        if humans and not humans.reference:
            if len(humans.groups) > 1:
                raise BenchError(
                    f"{humans.source} has the groups {listing(humans.groups)}, and none is called adults. Name the one "
                    f'for the headline: add --reference GROUP, or reference = "GROUP" in {FILE}.'
                )
            humans = replace(humans, reference=next(iter(humans.groups)))
        self._humans, self.reference = humans, humans.reference if humans else None

    def sampled(self, settings: Settings) -> str:
        participants = settings.reference.participants if settings.reference else None
        return "the pictures and of the participants" if (participants or 0) > 1 else "the pictures"

    def against(self, humans: HumanData) -> Self:
        task = copy.copy(self)
        task._take(humans)
        return task

    def humans(self) -> HumanData | None:
        return self._humans

    def stimuli(self, settings: Settings) -> Stimuli:
        return self.pictures.pool
