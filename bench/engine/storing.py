"""A run looks its results up before it scores them, and saves them afterwards."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from bench.api.errors import BenchError
from bench.api.result import Description, Result, SubjectInfo, result_key
from bench.api.task import Score
from bench.engine.materials import Materials
from bench.engine.provenance import inputs_of
from bench.store import attachments
from bench.store.results import earlier_result, result_path, save_result


class ResultStore:
    """A result's key names its file, from who is tested and how. Its `inputs` hash all that it came from."""

    def __init__(self, folder: Path | None, *, force: bool, writes_trials: bool) -> None:
        self.folder, self.force, self.writes_trials = folder, force, writes_trials
        self.unsaved: dict[str, pd.DataFrame] = {}
        """Where there is no folder, each result's responses are kept here by its key."""
        self._live: dict[str, Result] = {}

    def look_up(self, who: Description, materials: Materials) -> Result | None:
        """Return the stored result, if nothing that it came from has changed and it has all that is asked for."""
        # The inputs hash the model (`who.content`), the measuring code (`materials.code`) and the task's own words.
        inputs, task = inputs_of(who, materials), materials.task.name
        if self.folder is None or self.force or inputs is None:
            return None
        key = result_key(who.model, task, weights=who.subject.weights, setup=who.setup, protocol=materials.protocol)
        if (result := earlier_result(path := result_path(self.folder, who.model, task, key=key))) is None:
            return None
        if result.provenance.inputs != inputs or not attachments.intact(path, result):
            return None
        # The result still holds, but is scored again if it lacks something that is now asked for.
        lacks_recipe = result.subject != _in_recipes_of(result, who.subject)
        lacks_trials = self.writes_trials and attachments.TRIALS not in result.attachments
        has_empty_replies = result.setup.asking and result.details.get("answers", {}).get("empty")
        if lacks_recipe or lacks_trials or has_empty_replies:
            return None
        self._refuse_namesake(who, result)
        return result

    def save(self, who: Description, result: Result, score: Score) -> Result:
        """Save a result with its responses beside it, and return it as it was saved."""
        self._refuse_namesake(who, result)
        if self.folder is None:
            responses = score.trials() if self.writes_trials and score.trials else score.responses
            self.unsaved |= {} if responses is None else {result.key: responses}
            return result
        path = result_path(self.folder, result.model, result.task, key=result.key)
        result = result.model_copy(update={"subject": _in_recipes_of(earlier_result(path), result.subject)})
        # Single trials that an earlier run wrote must not outlive its scores.
        with_trials = self.writes_trials or attachments.path_of(path, attachments.TRIALS).exists()
        result, files = attachments.attach(result, score, trials=with_trials)
        save_result(self.folder, result, files)
        return result

    def _refuse_namesake(self, who: Description, result: Result) -> None:
        """Refuse a live model whose result would overwrite that of another model of this call."""
        if who.is_live and self._live.setdefault(result.key, result).measures != result.measures:
            raise BenchError(
                "Another model of this call has the same name, and nothing else tells their results apart. "
                "Give each its own name: bench.Model(name, lambda: model)."
            )


def _in_recipes_of(earlier: Result | None, subject: SubjectInfo) -> SubjectInfo:
    """Return the subject with its earlier result's recipes too, since a run stays in those when it is scored again."""
    return subject.in_recipes([*earlier.subject.recipes, *subject.recipes]) if earlier else subject
