import os
import shutil
from functools import lru_cache, partial
from pathlib import Path

import pandas as pd
import pytest

from bench.engine.materials import prepare
from bench.engine.plan import ProtocolOptions
from bench.engine.registry import registry
from bench.engine.their_trials import control_trials
from bench.experiment.export import read_study
from bench.humans.attempts import COLUMNS
from chromium import SCREENS
from tablet import CLOCK, RELEASED, WATCH, Answers, QuietHandler, Tab, serving
from toys import Colour


@pytest.fixture
def jspsych():
    if not Path(os.environ.get("BENCH_JSPSYCH", "none")).exists():
        pytest.skip("needs jsPsych: run `npm pack jspsych@8.3.0`, and name the file in BENCH_JSPSYCH")
    return Path(os.environ["BENCH_JSPSYCH"])


@pytest.fixture
def export(cli, install, tmp_path, monkeypatch):
    """Writes an experiment, and gives what its page knows. Only a browser needs the real jsPsych."""
    install(Colour(), name="colour")
    if not os.environ.get("BENCH_JSPSYCH"):
        monkeypatch.setattr("bench.experiment.export.jspsych_files", lambda _: {})

    def write(task, *options, out="study", practice=1):
        monkeypatch.setattr("bench.experiment.export.PRACTICE", practice)
        done = cli("experiment", task, "--out", out, *options)
        assert done.status == 0, done.err
        return read_study(tmp_path / out)

    return write


@pytest.fixture
def device(browser, jspsych, tmp_path):
    """Gives a function that sets up a device, which in turn gives a function that opens a tab on it.

    A page that throws, or that contacts another host, fails the test.
    """
    contexts, trouble = [], []

    def set_up(screen="tablet", *, clock=CLOCK, **options):
        contexts.append(context := browser.new_context(**SCREENS[screen], **options))
        context.add_init_script(clock + WATCH)
        context.on("weberror", lambda error: trouble.append(error.error))
        local = ("http://127.0.0.1:", tmp_path.as_uri(), "data:", "blob:")
        context.on("request", lambda request: request.url.startswith(local) or trouble.append(request.url))
        return lambda address: Tab(context.new_page(), touch=screen != "desktop").open(address)

    yield set_up
    for context in contexts:
        context.close()
    assert trouble == []


@pytest.fixture(scope="session")
def quick():
    """Gives a task's materials as `--quick` makes them."""
    return lambda task: prepare(registry().task(task), ProtocolOptions(quick=True))


@lru_cache
def right_answers():
    materials = prepare(registry().task("colour"))
    dealt = materials.task.deal(materials.stimuli, materials.settings)
    return {"control": control_trials(materials, dealt)[0].answers, "main": dealt.answers}


@pytest.fixture
def answers(export, tmp_path, tmp_path_factory):
    """Exports a tiny experiment to `study`, with four trials and eight catch trials, and knows how to answer it."""
    if not (exported := tmp_path_factory.getbasetemp() / "tiny-study").exists():
        export("colour", "--budget=4", out=exported)
    study = read_study(shutil.copytree(exported, tmp_path / "study"))
    return Answers(study, {"practice": study["practice_answers"], **right_answers()})


@pytest.fixture
def responses(export, tmp_path):
    """Gives a function that writes a finished file, in which every third row is no catch trial, with some changes."""
    (tmp_path / "responses").mkdir()
    table = pd.read_csv(RELEASED / "colour-collected.csv", dtype=str).query("participant == 'ann'")
    table = table.assign(seen_before=0).reindex(columns=COLUMNS).reset_index(drop=True)

    def write(file=None, rows=None, **columns):
        changed = table.assign(**columns)[:rows]
        if file:
            changed.to_csv(tmp_path / "responses" / file, index=False)
        return changed

    return write


@pytest.fixture
def home(answers, tmp_path):
    """The tiny experiment's address on a plain host. A page that is opened as a file is never cached for Back."""
    with serving(partial(QuietHandler, directory=tmp_path)) as host:
        yield f"{host}/study/index.html"
