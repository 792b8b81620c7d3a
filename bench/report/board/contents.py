"""A board holds all that is shown, and every format is written from it."""

from collections.abc import Mapping, Sequence

from bench.api.hooks import Suite
from bench.api.result import Result
from bench.api.task import Task
from bench.report.board.ranking import Ranking
from bench.report.board.styles import split_styles, style_checks
from bench.store.about import about
from bench.store.model_facts import ModelFacts
from bench.store.protocols import budget_size, by_protocol


class Board:
    def __init__(
        self,
        results: Sequence[Result],
        suite: Suite,
        *,
        left_out: Mapping[str, str],
        tasks: Mapping[str, Task],
        facts: Mapping[str, ModelFacts],
    ) -> None:
        """Sort the results into rankings. `tasks` are those that are installed."""
        self.suite, self.left_out, self.tasks, self.facts = suite.tasks, left_out, tasks, facts
        self.results = sorted(results, key=lambda result: (result.model, result.task, result.key))
        installed = {(name, str(task.version)): about(task) for name, task in tasks.items()}
        tabled, restyled = split_styles(self.results)
        of_encoders = by_protocol([result for result in tabled if not result.setup.asking], suite.standards)
        of_chat_models = by_protocol(_largest_budgets(tabled), suite.standards, budgets=False)
        self.rankings = [Ranking(*alike, suite.tasks, facts=facts, installed=installed) for alike in of_encoders]
        """The first is the `main` one, which is shown in full."""
        self.main = self.rankings[0] if self.rankings else None
        self.asked = [Ranking(*alike, suite.tasks, facts=facts, installed=installed) for alike in of_chat_models]
        """These are the tables of chat models, which are never ranked."""
        self.every_ranking = [*self.rankings[:1], *self.asked, *self.rankings[1:]]
        self.styles = [check for ranking in self.rankings for check in style_checks(ranking, restyled)]
        self.sections: dict[str, Ranking] = {}
        """This gives the first ranking that has each task."""
        for ranking in self.every_ranking:
            self.sections |= {task: ranking for task in ranking.tasks if task not in self.sections}
        self.likenesses = [
            (ranking, likeness)
            for ranking in self.every_ranking
            for task, likeness in ranking.likenesses.items()
            if self.sections[task] is ranking or ranking.has_lab_people
        ]
        """These are the tables of groups. A task has one, and one more for each lab's own people."""

    def terms(self, task: str | None) -> Mapping[str, str]:
        return self.tasks[task].terms if task and task in self.tasks else {}

    def sources(self) -> dict[str, Sequence[str]]:
        """Return the studies to cite, by the title of their task."""
        tasks = [self.tasks[task] for task in self.sections if task in self.tasks]
        return {task.title or task.name: task.sources for task in tasks if task.sources}


def _largest_budgets(results: Sequence[Result]) -> list[Result]:
    """Return each chat model's results at its largest budget, which holds all the answers of a smaller one."""
    largest = {}
    for result in sorted((r for r in results if r.setup.asking), key=lambda result: budget_size(result.protocol)):
        subject = result.model, result.subject.weights, result.setup.model_dump_json()
        largest[subject, result.task, result.protocol.but("budget")] = result
    return list(largest.values())
