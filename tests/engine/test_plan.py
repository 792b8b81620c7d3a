import inspect

import pytest

import bench
from bench.cli import score, stored

AS_TYPED = {"column": "group=species", "keep": "phase=test", "option": "key=value", "executor": "slurm"}
ONLY_PRINTED = {"json"}


def calls_of(command, cli, monkeypatch, *options):
    """The arguments with which a command calls its twin in Python."""
    calls = []

    def twin(*arguments, **keywords):
        calls.append((arguments, keywords))
        raise bench.UsageError("called")

    monkeypatch.setattr(bench, command, twin)
    assert "called" in cli(command, *options).err
    return calls


@pytest.mark.parametrize(
    ("function", "required"),
    [
        (score.run, "-m m -t t --executor slurm"),
        (stored.rescore, "-t t"),
        (stored.compare, "a b"),
        (stored.plot, "-m m -t t --out o"),
    ],
)
def test_every_option_of_a_command_reaches_python(function, required, cli, monkeypatch):
    name, unused = function.__name__, []
    plain = calls_of(name, cli, monkeypatch, *required.split())
    for option, parameter in inspect.signature(function).parameters.items():
        if parameter.default is parameter.empty or option in {*ONLY_PRINTED, "executor"}:
            continue
        flag = f"--{'no-' if parameter.default is True else ''}{option.replace('_', '-')}"
        given = [flag] if isinstance(parameter.default, bool) else [flag, AS_TYPED.get(option, "7")]
        unused += [option] if calls_of(name, cli, monkeypatch, *required.split(), *given) == plain else []
    assert unused == []


def test_a_task_without_trials_is_refused_as_an_experiment_before_it_is_drawn(cli, cache):
    done = cli("experiment", "numerosity", "--out", "study")
    assert done.status == 2
    assert "has no trials that a person could answer" in done.err
    assert not list(cache.rglob("*.zip"))


def test_python_refuses_a_device_that_the_machine_lacks(install):
    with pytest.raises(bench.UsageError, match="cuda:63"):
        bench.run("pixels", "dmts", quick=True, device="cuda:63")


@pytest.mark.parametrize(
    ("model", "saved", "cause"), [("pixels", False, "need `out`"), (lambda images: images, True, "is an object")]
)
def test_other_processes_get_only_what_they_can_find_and_hand_back(model, saved, cause, tmp_path):
    with pytest.raises(bench.UsageError, match=cause):
        bench.run(model, "dmts", quick=True, jobs=2, out=tmp_path if saved else None)
