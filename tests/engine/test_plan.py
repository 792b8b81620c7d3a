import inspect
from pathlib import Path

import pytest

import bench
from bench.cli import export, score, stored
from bench.cli.options import plan_of
from bench.engine.plan import Plan

CHANGED = {
    "out": "elsewhere",
    "stimuli": "pictures",
    "human": "people.csv",
    "layer": "layer1",
    "style": "faint",
    "columns": {"group": "species"},
    "keep": {"phase": "test"},
    "options": {"key": "value"},
}
AS_TYPED = {"column": ["group=species"], "keep": ["phase=test"], "option": ["key=value"]}
USED_DIRECTLY = {"model", "task", "tasks", "name", "json", "jobs", "results"}


@pytest.mark.parametrize(
    ("function", "others"),
    [
        (bench.run, {"run", "epoch"}),
        (bench.rescore, {"published", "published_layers"}),
        (score.run, {"executor", "partition", "time", "memory", "gpus", "cpus"}),
        (score.trajectory, {"spec", "at"}),
        (stored.rescore, {"published", "published_layers"}),
        (export.stimuli, set()),
        (export.experiment, {"each", "jspsych"}),
    ],
)
def test_every_option_of_a_command_reaches_its_plan(function, others):
    is_command = function.__module__.startswith("bench.cli")
    make, values = (plan_of, CHANGED | AS_TYPED) if is_command else (Plan.of, CHANGED)
    names = inspect.signature(function).parameters.keys() - USED_DIRECTLY - others
    assert names
    assert [name for name in names if make({name: values.get(name, "7")}) == make({})] == []


def test_a_plan_takes_paths_as_text():
    assert Plan.of({"out": "here", "stimuli": None}, human="people.csv") == Plan(
        out=Path("here"), human=Path("people.csv")
    )


def test_a_task_without_trials_is_refused_as_an_experiment_before_it_is_drawn(cli, cache):
    done = cli("experiment", "numerosity", "--out", "study")
    assert done.status == 2
    assert "has no trials that a person could answer" in done.err
    assert not list(cache.rglob("*.zip"))
