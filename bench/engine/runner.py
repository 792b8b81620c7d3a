"""The runner scores every pairing, and lets no failure stop the others."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from bench.api.errors import PLUGIN_FAULTS, BenchError, UsageError
from bench.api.files import cache_dir, remove_scraps
from bench.api.model import Model
from bench.api.result import Result
from bench.api.task import Task
from bench.engine.materials import Materials, prepare
from bench.engine.pairing import Pairing
from bench.engine.people import read_people
from bench.engine.plan import Plan
from bench.engine.registry import registry
from bench.engine.subjects import OwnAnswers, SubjectSource, obstacle, source_of
from bench.humans.options import PeopleOptions
from bench.kit.progress import cause, confirm, say
from bench.store.results import Failure, Outcome, save_result

MOST_UNCONFIRMED = 1000
"""A run sends this many paid requests without waiting for a yes."""


@dataclass
class Assignment:
    """An assignment is a model and the tasks that it takes."""

    model: Model
    tasks: Sequence[Task]
    spec: str | None = None
    """Another process can find the model again by this spec. A live model has none."""
    source: SubjectSource | None = None
    is_paid: bool = False
    """A paid subject's source is kept beyond its turn, since it counts the requests that it has announced."""
    errors: dict[str, str] = field(default_factory=dict)
    """These errors, by task, kept the model from loading or from saying what the task costs. It is not tried again."""


class Runner:
    """A runner holds each task's materials for the whole run, and one model at a time."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._materials: dict[str, list[Materials] | BaseException] = {}
        self._current: Assignment | None = None
        self._scored: dict[str, Result] = {}

    def begin(self, tasks: Sequence[Task]) -> None:
        """Refuse a wrong call, a lab's faulty files included, and clear away what killed runs left."""
        self.plan.check(tasks)
        if self.plan.human or self.plan.stimuli:
            self._materials[tasks[0].name] = self._prepare(tasks[0], quietly=False)
        for folder in filter(None, (cache_dir(), self.plan.out)):
            remove_scraps(folder)

    def assign(self, model: Model, tasks: Sequence[Task], spec: str | None = None) -> Assignment:
        """Return the model with the tasks that it can take. Naming a task that it cannot take is a wrong call."""
        possible = []
        for task in tasks:
            if (reason := obstacle(model, task, self.plan)) is None:
                possible.append(task)
            elif task.name in self.plan.named:
                raise UsageError(f"{model.name} cannot take {task.name}: {reason}.")
            else:
                say(f"{model.name} skips {task.name}: {reason}.")
        return Assignment(model, possible, spec)

    def models(self, wanted: str | Model) -> list[Model]:
        """Return a live model or those behind a spec, under the name and in the recipe that the user gave."""
        models = [wanted] if isinstance(wanted, Model) else registry().models(wanted)
        if isinstance(wanted, str) and (name := self.plan.specs.get(wanted)):
            models = [model.renamed(name) for model in models]
        return [replace(model, recipe=self.plan.recipe or model.recipe) for model in models]

    def resolve(self, wanted: Iterable[str | Model], tasks: Sequence[Task]) -> tuple[list[Assignment], list[Failure]]:
        """Assign the tasks to each model. A wrong spec stops the call, but a broken model fails only its pairings."""
        assignments, failures = [], []
        for one in wanted:
            spec = one if isinstance(one, str) else None
            try:
                assignments += [self.assign(model, tasks, spec) for model in self.models(one)]
            except UsageError:
                raise
            except PLUGIN_FAULTS as error:
                reason = cause(error)
                failures += [Failure(one if isinstance(one, str) else one.name, task.name, reason) for task in tasks]
        return assignments, failures

    def run(self, assignments: Sequence[Assignment]) -> Iterator[Outcome]:
        for assignment in assignments:
            for task in assignment.tasks:
                yield from self.score(assignment, task)

    def confirm_cost(self, assignments: Sequence[Assignment]) -> None:
        """Let every subject that is asked in words say what it will cost, and wait for a yes if that is much."""
        requests = sum(self._announce(assignment) for assignment in assignments if assignment.model.asking)
        if requests > MOST_UNCONFIRMED and not self.plan.yes and not confirm(f"Send {requests:,} requests?"):
            raise BenchError("Nothing more was asked. Start small with --budget N, or give --yes to go on unasked.")

    def _announce(self, assignment: Assignment) -> int:
        """Return the paid requests that a subject expects. A task whose cost is unknown fails, and is not asked."""
        source, blocks, requests = self._turn_to(assignment), {}, None
        assert isinstance(source, OwnAnswers)
        for task in assignment.tasks:
            try:
                unanswered = [pairing for pairing in self._pairings(assignment, task) if not pairing.stored()]
                blocks[task.name] = [block for pairing in unanswered for block in pairing.materials.blocks]
            except PLUGIN_FAULTS as error:
                assignment.errors[task.name] = cause(error)
        try:
            requests = source.subject.expect(blocks) if blocks else None
        except PLUGIN_FAULTS as error:
            assignment.errors |= dict.fromkeys(blocks, cause(error))
        assignment.is_paid = requests is not None
        return requests or 0

    def score(self, assignment: Assignment, task: Task) -> list[Outcome]:
        """Return an outcome for each style and layer, or one failure for them all."""
        try:
            pairings = self._pairings(assignment, task)
        except PLUGIN_FAULTS as error:
            return [_failure(assignment, task, error)]
        styles = groupby(pairings, lambda pairing: pairing.materials.protocol.style)
        return [outcome for _, layers in styles for outcome in self._score_layers(assignment, list(layers))]

    def _score_layers(self, assignment: Assignment, pairings: Sequence[Pairing]) -> Iterator[Outcome]:
        """Score the layers that have no stored result, from one pass over the pictures."""
        task, reused = pairings[0].materials.task, {pairing: pairing.stored() for pairing in pairings}
        missing = [pairing.described for pairing in pairings if reused[pairing] is None]
        try:
            subjects = (
                pairings[0].source.subjects(task, pairings[0].materials.stimuli, missing) if missing else iter(())
            )
        except PLUGIN_FAULTS as error:
            yield _failure(assignment, task, error)
            return
        for pairing, stored in reused.items():
            try:
                result, files = (stored, {}) if stored else pairing.score(next(subjects))
                self._refuse_namesake(result, live=assignment.spec is None)
                if self.plan.out and not stored:
                    save_result(self.plan.out, result, files)
                yield result
            except PLUGIN_FAULTS as error:
                yield _failure(assignment, task, error, layer=pairing.described.setup.layer)

    def settled(self, assignment: Assignment, task: Task) -> Sequence[Outcome]:
        """Return the outcomes of all pairings on a task, if they are known without putting the task to the subject."""
        try:
            self.materials(task)
            # A paid subject that failed before its cost was confirmed must fail here, and not go on in a worker.
            if not assignment.model.asking and (self.plan.force or self._turn_to(assignment).is_new):
                return []
            stored = [pairing.stored() for pairing in self._pairings(assignment, task)]
            return list(filter(None, stored)) if all(stored) else []
        except PLUGIN_FAULTS as error:
            return [_failure(assignment, task, error)]

    def _prepare(self, task: Task, *, quietly: bool) -> list[Materials]:
        materials = prepare(
            task,
            self.plan,
            read_people(task, PeopleOptions(self.plan.human, self.plan.declared), self.plan.stimuli, quietly=quietly),
        )
        return [materials.in_style(style) for style in self.plan.styles]

    def materials(self, task: Task) -> list[Materials]:
        """Return the task's materials in each style. They are prepared once, even if that fails."""
        if task.name not in self._materials:
            try:
                self._materials[task.name] = self._prepare(task, quietly=True)
            except PLUGIN_FAULTS as error:
                self._materials[task.name] = error
        if isinstance(prepared := self._materials[task.name], BaseException):
            raise prepared
        return prepared

    def _turn_to(self, assignment: Assignment) -> SubjectSource:
        """Return a model's source, and let go of the model before it."""
        if (previous := self._current) and previous is not assignment and previous.source and not previous.is_paid:
            previous.source.close()
            previous.source = None
        assignment.source = assignment.source or source_of(assignment.model, self.plan, live=assignment.spec is None)
        self._current = assignment
        return assignment.source

    def _pairings(self, assignment: Assignment, task: Task) -> list[Pairing]:
        if task.name in assignment.errors:
            raise BenchError(assignment.errors[task.name])
        source = self._turn_to(assignment)
        try:
            layers = source.describe(task)
        except PLUGIN_FAULTS as error:
            assignment.errors |= dict.fromkeys((task.name for task in assignment.tasks), cause(error))
            raise
        return [
            Pairing(source, described, materials, plan=self.plan)
            for materials in self.materials(task)
            for described in layers
        ]

    def _refuse_namesake(self, result: Result, *, live: bool) -> None:
        """Refuse a live model whose result would overwrite that of another model of this call."""
        if live and self._scored.setdefault(result.key, result).measures != result.measures:
            raise BenchError(
                "Another model of this call has the same name, and nothing else tells their results apart. "
                "Give each its own name: bench.Model(name, lambda: model)."
            )


def _failure(assignment: Assignment, task: Task, error: BaseException, *, layer: str | None = None) -> Failure:
    return Failure(assignment.model.name, task.name, cause(error), layer)


def distinct(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Return each outcome once, where two specs named the same model."""
    return list({outcome.key if isinstance(outcome, Result) else outcome: outcome for outcome in outcomes}.values())
