"""Every task from a folder has a name, a table and its people."""

import copy
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import pandas as pd

from bench.api.declarations import Declarations
from bench.api.errors import BenchError
from bench.api.files import digest, folder_name
from bench.api.people import HumanData
from bench.api.result import Protocol, Result
from bench.api.stimuli import Stimuli
from bench.api.tables import Layout, Table, read_any
from bench.api.tables.cells import listing
from bench.api.tables.folders import FILE_NAME, TableFiles, names_people_by_file, read_files
from bench.api.tables.headers import possible_titles
from bench.api.tables.kind import ABOUT_A_TRIAL
from bench.api.tables.spreadsheets import read_sheets
from bench.api.task import Settings, Task
from bench.folder.files import find_tables
from bench.folder.manifest import Manifest, line
from bench.folder.pictures import Pictures
from bench.humans.reading import humans_in, read_tables, showing
from bench.kit.picture_names import PictureNames
from bench.tasks.summary import summary


class Study(Task):
    """A subclass reads its trials between `read_table` and `read_people`."""

    version = "2"
    dot_products_suffice = True
    pictures: Pictures
    data: str
    """This is a hash of the table. Results are ranked together only if they share it."""
    _humans: HumanData | None = None

    def __init__(self, folder: Path, manifest: Manifest, declared: Declarations) -> None:
        self.folder, self.manifest, self.declared = folder, manifest, declared
        self.name, self.usual_reference = folder_name(folder), manifest.reference
        self.title, self.gist = manifest.title or self.name, manifest.instruction
        self.summary = f"A lab's own task. {manifest.instruction}".strip()
        self.notes: list[str] = []
        self.files, self.names = find_tables(folder, manifest), PictureNames(folder)

    def read_table(self, layout: Layout, pictures: Sequence[str]) -> Table:
        """Return the rows that show pictures, and read all of those. `pictures` are the columns that may name them."""
        table = self._read(layout)
        self.check_columns(table)
        columns = [name for name in pictures if name in table]
        table = showing(table, columns, notes := list(table.notes))
        for name in columns:
            table.refuse(table.is_blank(name), f"{name} is empty. Every trial needs the same number of pictures.")
        self.pictures = Pictures(self.names, table, columns, self.manifest)
        return replace(table, notes=tuple(notes))

    def _read(self, layout: Layout) -> Table:
        layouts, first = [(layout[0], [*layout[1], *ABOUT_A_TRIAL])], self.files.first
        # A single table may have a column called file, which then holds the ids.
        if len(self.files.paths) > 1 or (names_people_by_file(self.declared) and FILE_NAME not in _titles(first)):
            return read_files(self.files, layouts, self.declared)[1]
        return read_any(first, layouts, self.declared)[1]

    @abstractmethod
    def check_columns(self, table: Table) -> None:
        """Refuse a table whose columns cannot be read as this kind of task."""

    def read_people(self, table: Table, *design: object) -> None:
        """Read the table's people, if it has any. `design` is whatever else of the table a result depends on."""
        (kind,), humans, notes = self.human_tables(), None, list(table.notes)
        if any(name in table for name in kind.answers):
            self.files.require_ids(table, self.declared)
            humans, notes = self._humans_in(table, self.declared)
        elif len(table.unread.columns):
            notes.append(f"Columns not used: {listing(table.unread)}.")
        self._take(humans)
        self.data = digest(self.manifest.paradigm, *design, self._humans and self._humans.digest)
        read = [
            f"{self.name} has {len(self.pictures.pool):,} distinct pictures. The hash of its table is {self.data[:6]}."
        ]
        self.notes = [*read, *(summary(self._humans, self) if self._humans else ()), *notes]

    def read_later(self, path: Path, options: Declarations) -> tuple[HumanData, list[str]]:
        """Return the people in a file or folder of `--human`, and sentences about what was left out."""
        declared = options.over(self.declared_of(path))
        return self._humans_in(read_tables(path, self.human_tables(), declared)[1], declared)

    def _humans_in(self, table: Table, declared: Declarations) -> tuple[HumanData, list[str]]:
        return humans_in(table, self.human_tables()[0], declared)

    def declared_of(self, later: Path) -> Declarations:
        """Return what the folder declares about its own table, as far as a later table has the same columns."""
        ((required, optional),) = (kind.layout for kind in self.human_tables())
        titles = {*_titles(TableFiles.below(later).first), FILE_NAME} if later.is_dir() else _titles(later)
        return self.declared.within(titles, [*required, *optional])

    def _take(self, humans: HumanData | None) -> None:
        """Make these the task's people. No published ones can stand in, so several groups need a reference."""
        if humans and not humans.reference:
            if len(humans.groups) > 1:
                raise BenchError(
                    f"{humans.source} has the groups {listing(humans.groups)}, and none is called adults. Name the one "
                    f"for the headline, as in {line('reference', next(iter(humans.groups)))}, or with --reference."
                )
            humans = replace(humans, reference=next(iter(humans.groups)))
        self._humans, self.reference = humans, humans.reference if humans else None
        participants = humans.groups[humans.reference].participants if humans and humans.reference else None
        self.resampled = "the pictures and of the participants" if (participants or 0) > 1 else "the pictures"

    def against(self, humans: HumanData) -> Self:
        task = copy.copy(self)
        task._take(humans)
        return task

    def humans(self) -> HumanData | None:
        return self._humans

    def stimuli(self, settings: Settings) -> Stimuli:
        return self.pictures.pool

    # Results of version 1, which `bench.folder.earlier` describes

    def is_by_names(self, result: Result) -> bool:
        """Return whether a result is of these very pictures, numbered by their files' names."""
        protocol, pictures = result.protocol, self.pictures
        return protocol.task_version == "1" and protocol.stimuli == pictures.files_digest and not pictures.is_on_canvas

    def restated_protocol(self, result: Result) -> Protocol:
        """Return today's protocol for such a result."""
        return result.protocol.model_copy(update={"stimuli": self.pictures.digest, "quick": False})

    @abstractmethod
    def restated_responses(self, result: Result, responses: pd.DataFrame) -> pd.DataFrame:
        """Return such a result's responses with today's numbers for the pictures and trials."""


def _titles(path: Path) -> set[str]:
    return possible_titles(read_sheets(path))
