"""This is the loop. For each model and task, a result is looked up, or else the subject responds and is measured."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from bench.api.errors import PLUGIN_FAULTS
from bench.api.people import HumanData
from bench.api.result import Description
from bench.api.subject import Subject
from bench.api.task import Task
from bench.engine.entrants import Entrant
from bench.engine.materials import Materials, prepare
from bench.engine.people import read_people
from bench.engine.plan import Plan
from bench.engine.provenance import provenance_of
from bench.engine.scoring import make_result, score_subject
from bench.engine.storing import ResultStore
from bench.store.results import Outcome


class Run:
    """A run holds each task's materials throughout, and one model at a time. No failure stops anything else."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.store = ResultStore(plan.out, force=plan.force, writes_trials=plan.writes_trials)
        self.humans: HumanData | None = None
        """These are the people that the options name, once they are read. None stands for each task's own."""
        self._prepared: dict[str, list[Materials] | BaseException] = {}

    def score_all(self, entrants: Sequence[Entrant]) -> Iterator[Outcome]:
        for entrant in entrants:
            with closing(entrant):
                for task in entrant.tasks:
                    yield from self.score_task(entrant, task)

    def score_task(self, entrant: Entrant, task: Task) -> Iterator[Outcome]:
        """Yield an outcome for each style and each layer."""
        try:
            entrant.open()
            in_each_style = self.materials_for(entrant, task)
        except PLUGIN_FAULTS as error:
            yield entrant.failure(task, error)
        else:
            for materials in in_each_style:
                yield from self._score_style(entrant, materials)

    def _score_style(self, entrant: Entrant, materials: Materials) -> Iterator[Outcome]:
        try:
            described = entrant.describe(materials)
            stored = [self.store.look_up(who, materials) for who in described]
            missing = [who for who, result in zip(described, stored, strict=True) if result is None]
            # A network sees the pictures here, once for all missing layers, unless their vectors are cached.
            subjects = entrant.subjects(materials, missing)
            for who, result in zip(described, stored, strict=True):
                yield result or self._score(entrant, who, subjects[who.setup.layer], materials)
        except PLUGIN_FAULTS as error:
            yield entrant.failure(materials.task, error, style=materials.style)

    def _score(
        self, entrant: Entrant, who: Description, get_subject: Callable[[], Subject], materials: Materials
    ) -> Outcome:
        """Let one subject respond, measure its responses, and save the result."""
        try:
            score = score_subject(materials, get_subject())
            result = make_result(who, materials, score, provenance_of(who, materials, score, entrant.engine))
            return self.store.save(who, result, score)
        except PLUGIN_FAULTS as error:
            return entrant.failure(materials.task, error, layer=who.setup.layer, style=materials.style)

    def materials_for(self, entrant: Entrant, task: Task) -> list[Materials]:
        """Return the task's materials in each style, with catch trials if the model is asked in words."""
        is_asked = bool(entrant.model.asking) and not entrant.model.has_embeddings
        return [materials.instructed if is_asked else materials for materials in self.materials(task)]

    def read_lab_files(self, task: Task) -> None:
        """Read the people and the stimuli that the options name, and say what was read or what is wrong."""
        self.materials(task, quietly=False)

    def materials(self, task: Task, *, quietly: bool = True) -> list[Materials]:
        """Return the task's materials in each style. The first call reads its people and prepares them, or fails."""
        if task.name not in self._prepared:
            asked = self.plan.protocol
            try:
                self.humans = read_people(task, self.plan.people, asked.stimuli, quietly=quietly)
                original = prepare(task, asked, self.humans)
                self._prepared[task.name] = [replace(original, style=style) for style in asked.styles]
            except PLUGIN_FAULTS as error:
                self._prepared[task.name] = error
        if isinstance(prepared := self._prepared[task.name], BaseException):
            raise prepared
        return prepared
