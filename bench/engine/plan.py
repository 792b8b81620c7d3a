"""What a run was asked to do, and each task made ready for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

import bench.api
from bench.api.errors import UsageError, nearest
from bench.api.files import digest, file_digest, source_digest
from bench.api.result import Protocol
from bench.api.stimuli import Stimuli
from bench.api.task import Settings, Task
from bench.engine.backends import PRECISIONS, Compute
from bench.store.pools import cached_pool

SIZES = range(8, 2049)


@dataclass(frozen=True)
class Plan:
    out: Path | None = None
    compute: Compute = field(default_factory=Compute)
    seed: int = 0
    quick: bool = False
    stimuli: Path | None = None
    human: Path | None = None
    options: Mapping[str, str] = field(default_factory=dict)
    force: bool = False
    trials: bool = False

    def check(self, tasks: Sequence[Task]) -> None:
        """Refuse a wrong call before any work is done."""
        if not tasks:
            raise UsageError("There is no task to run.")
        self._check_files(tasks)
        for key, value in self.options.items():
            takers = [task.options[key] for task in tasks if key in task.options]
            if not takers:
                known = [name for task in tasks for name in task.options]
                raise UsageError(f"None of these tasks has an option '{key}'.{nearest(key, known)}")
            if bad := [values for values in takers if value not in values]:
                raise UsageError(f"--option {key} is one of {', '.join(bad[0])}, not '{value}'.")
        if self.seed < 0:
            raise UsageError("--seed must be 0 or more.")
        if self.compute.size is not None and self.compute.size not in SIZES:
            raise UsageError(f"--size must be from {SIZES[0]} to {SIZES[-1]} pixels.")
        if self.compute.batch is not None and self.compute.batch < 1:
            raise UsageError("--batch must be 1 or more.")
        if self.compute.precision not in PRECISIONS:
            raise UsageError(f"--precision is one of {', '.join(PRECISIONS)}.")

    def _check_files(self, tasks: Sequence[Task]) -> None:
        if (self.stimuli or self.human) and len(tasks) > 1:
            raise UsageError("--stimuli and --human need exactly one task.")
        for flag, path, method in (("--stimuli", self.stimuli, "read_stimuli"), ("--human", self.human, "read_human")):
            if path and getattr(type(tasks[0]), method) is getattr(Task, method):
                raise UsageError(f"The task {tasks[0].name} does not take {flag}.")
        if self.stimuli and not self.stimuli.is_dir():
            raise UsageError(f"--stimuli {self.stimuli} is not a folder.")
        if self.human and not self.human.is_file():
            raise UsageError(f"--human {self.human} is not a file.")
        if self.out and any(path.is_file() for path in (self.out, *self.out.parents)):
            raise UsageError(f"--out {self.out} must be a folder, but a file is in the way.")


@dataclass(frozen=True)
class Prepared:
    task: Task
    settings: Settings
    stimuli: Stimuli
    protocol: Protocol
    code: str | None
    """A hash of all that the task draws and scores with; None if its source is out of sight."""


def prepare(task: Task, plan: Plan) -> Prepared:
    """Read or draw a task's stimuli, and read its human table."""
    options = {key: value for key, value in plan.options.items() if key in task.options}
    human = task.read_human(plan.human) if plan.human else None
    settings = task.settings(plan.seed, plan.quick, human, **options)
    code = None
    if own := source_digest(type(task).__module__, data=True):
        api = [file_digest(path) for path in sorted(Path(bench.api.__file__).parent.glob("*.py"))]
        code = digest(own, type(task).__qualname__, api, [version(name) for name in ("numpy", "pillow", "scipy")])
    if plan.stimuli:
        stimuli = task.read_stimuli(plan.stimuli, settings)
    elif code:
        key = digest(task.name, task.version, code, plan.seed, plan.quick, dict(settings.options))
        stimuli = cached_pool(key, lambda: task.stimuli(settings))
    else:
        stimuli = task.stimuli(settings)
    # Rounding keeps the last bits of a measured column, which differ between platforms, out of the identity.
    described = stimuli.table.drop(columns="file").to_csv(float_format="%.6g", lineterminator="\n")
    protocol = Protocol(
        task_version=str(task.version),
        stimuli=digest(list(stimuli.digests), described),
        own_stimuli=plan.stimuli is not None,
        human=None if human is None else digest(human.to_csv(index=False, float_format="%.12g", lineterminator="\n")),
        seed=plan.seed,
        quick=plan.quick,
        options={key: value for key, value in sorted(options.items()) if value != task.options[key][0]},
    )
    return Prepared(task, settings, stimuli, protocol, code)
