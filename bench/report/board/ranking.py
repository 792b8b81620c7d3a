"""This module sorts the results of one protocol into the board's tables."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from bench.api.files import digest
from bench.api.measures import Measure, MeasureInfo
from bench.api.result import People, Result, TaskInfo
from bench.report.board.table import MOST_LISTED, Column, Table
from bench.report.text import DASH, listed, number, spelt
from bench.store.model_facts import ModelFacts
from bench.store.recipes import fold_recipes
from bench.store.rows import Row, fold_series, model_rows


class Likeness(Table):
    """This ranks the models by how well they match each group of people on one task."""

    def __init__(self, task: str, title: str, records: Mapping[Row, People], contenders: Sequence[Row]) -> None:
        # Results of an earlier release have thinner records.
        newest = max(records, key=lambda row: (row.results[task].format, records[row].without is not None))
        self.title, self.people = title, records[newest]
        match, info, groups = self.people.match, MeasureInfo(self.people.meaning), self.people.groups.values()
        columns = [Column(task, info, spelt(group), group=group) for group in self.people.groups]
        alike = dict.fromkeys(row for row, record in records.items() if record.match == match)
        super().__init__(columns, [row for row in contenders if row in alike], ())
        self.rows = list(dict.fromkeys([*self.order(), *alike]))
        footer = {
            "ceiling": [number(group.ceiling.value if group.ceiling else None) for group in groups],
            "the group's accuracy": [number(group.accuracy.value) for group in groups],
            "participants": [f"{group.participants:,}" if group.participants else DASH for group in groups],
            "trials": [f"{group.trials:,}" if group.trials else DASH for group in groups],
        }
        self.footer = {name: cells for name, cells in footer.items() if set(cells) != {DASH}}

    def without(self, row: Row, column: Column) -> Measure | None:
        """Return a row's match with a group once the conditions are left out on which that match may rest."""
        people = row.results[column.task or ""].people
        if not (people and people.without and column.group in people.groups):
            return None
        return people.groups[column.group].measures.get(people.without.measure)


class Ranking(Table):
    """A ranking holds results that share their stimuli, human data and seed, and is itself the table of outputs."""

    def __init__(
        self,
        conditions: str,
        results: Sequence[Result],
        suite: Sequence[str],
        *,
        facts: Mapping[str, ModelFacts],
        installed: Mapping[tuple[str, str], TaskInfo],
    ) -> None:
        """`installed` describes each task and version in today's words, which a result file cannot change."""
        self.conditions, self.is_asked = conditions, bool(results[0].setup.asking)
        self.has_lab_people = any(result.protocol.human for result in results)
        newest = {result.task: result for result in sorted(results, key=lambda result: result.format)}
        order = [task for task in suite if task in newest] + sorted(newest.keys() - set(suite))
        self.tasks = {task: _about(newest[task], installed) for task in order}

        subjects = model_rows(results, facts)
        at_output = [row for row in subjects if row.info.baseline and not row.layer]
        self.baselines = [row.titled(task) for row in at_output for task in row.results]
        """These are the baselines' results, under the names that the tables give them."""
        folded, self.notes = fold_recipes(subjects, facts)
        self.unfolded = subjects + [row for row in folded if row.runs]
        """This holds every run, epoch and layer, and every mean over a recipe's runs."""
        self.layers = dict.fromkeys(layer for row in folded if len(row.layers) > 1 for layer in row.layers)
        """These are the rows of sweeps over several layers, which are shown as curves."""
        outputs = [row for row in folded if row not in self.layers]
        with_output = {row.network for row in outputs}
        self.loose_layers = [row for row in self.layers if row.network not in with_output]
        """These are the layers of networks whose output was not scored, and which therefore have no row."""
        self.rows = fold_series(outputs)
        self.trained = [row for row in self.rows if row.info.trained_on and not row.conditions]
        self.variants = [row for row in self.rows if row.conditions]
        contenders = [row for row in self.rows if not (row.info.trained_on or row.conditions or self.is_asked)]

        references = {result.task: result.reference for result in results if result.reference}
        self.task_columns = columns = [
            Column(task, about.measures[about.headline], about.title, reference=references.get(task))
            for task, about in self.tasks.items()
        ]
        if suite and set(suite) <= self.tasks.keys() and not self.is_asked:
            meaning = f"The mean of the scores on {listed([self.tasks[task].title for task in suite])}"
            columns = [Column(None, MeasureInfo(meaning, chance=0)), *columns]
        super().__init__(columns, contenders, tuple(suite))
        self.footer = self.references([column.info for column in columns])

    @cached_property
    def best(self) -> Table | None:
        """Return the same table with each task at its best layer, if any contender has inner layers stored."""
        instead = {row: best.results for row in self.rows if not row.layer and (best := row.at_best_layer())}
        return Table(self.columns, self.contenders, self.suite, instead) if instead.keys() & self.contenders else None

    @cached_property
    def likenesses(self) -> dict[str, Likeness]:
        """Return the match with each group, for the tasks whose results have groups."""
        likenesses = {}
        for task, about in self.tasks.items():
            people = {row: row.results[task].people for row in self.rows if task in row.results}
            if records := {row: record for row, record in people.items() if record and record.groups}:
                likenesses[task] = Likeness(task, about.title, records, self.contenders)
        return likenesses

    def link(self, row: Row) -> str:
        """Return what an address calls a row. It holds no hash of a result, so that it outlives a rerun."""
        return f"{row.name} under {digest(self.conditions)[:6]}" if self.conditions else row.name

    def measures_of(self, task: str) -> dict[str, MeasureInfo]:
        """Return a task's measures, with the headline first. A trained readout needs a baseline beside it."""
        about, has_baseline = self.tasks[task], any(result.task == task for result in self.baselines)
        names = [name for name, info in about.measures.items() if has_baseline or not info.trained_readout]
        return {name: about.measures[name] for name in (about.headline, *names)}

    def references(self, infos: Sequence[MeasureInfo]) -> dict[str, list[str]]:
        """Return rows for people, other groups, the ceiling and chance. A lab's own people replace the published."""
        rows: dict[str, list[float | None]] = {}
        if not self.has_lab_people:
            rows["people"] = [info.people for info in infos]
            for group in dict.fromkeys(name for info in infos for name in info.references):
                rows[group] = [info.references.get(group) for info in infos]
            rows["ceiling"] = [info.ceiling for info in infos]
        rows["chance"] = [info.chance for info in infos]
        return {name: [*map(number, values)] for name, values in rows.items() if set(values) != {None}}

    @cached_property
    def gaps(self) -> list[str]:
        """Return sentences about what is missing from the main table."""
        gaps = [*self.notes, *self._missing()]
        return gaps if len(gaps) <= MOST_LISTED else [*gaps[:MOST_LISTED], f"And {len(gaps) - MOST_LISTED} more."]

    def _missing(self) -> Iterator[str]:
        if absent := [task for task in self.suite if task not in self.tasks]:
            yield f"There is no overall score without {', '.join(absent)}; ranks follow {self.columns[0].key}."
        if not self.baseline_rows:
            yield "No baseline was run under this protocol, so no score is marked."
        elif alone := [task for task in self.tasks if not any(task in row.results for row in self.baseline_rows)]:
            yield f"No baseline was run on {', '.join(alone)}, so no score there is marked."
        for title in dict.fromkeys(row.curve_title for row in self.loose_layers):
            yield f"{title} has inner layers but no output, so it is not ranked. Run it with --layer default too."
        for row in self.rows:
            if missing := [task for task in self.suite if task in self.tasks and task not in row.results]:
                yield f"{row.title} has no result for {', '.join(missing)}."
            for task, result in row.results.items():
                if result.headline.value is None:
                    yield f"{row.title} on {task}: {result.about.headline} is undefined ({result.headline.reason})."


def _about(result: Result, installed: Mapping[tuple[str, str], TaskInfo]) -> TaskInfo:
    today = installed.get((result.task, result.protocol.task_version))
    return today if today and today.headline == result.about.headline else result.about
