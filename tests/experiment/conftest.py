import json
import os
from pathlib import Path

import pytest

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

    def write(task, *options, out="study"):
        done = cli("experiment", task, "--out", out, *options)
        assert done.status == 0, done.err
        return json.loads((tmp_path / out / "study.js").read_text().partition("=")[2].strip(";\n"))

    return write
