import json
import signal
import subprocess
from functools import partial
from types import SimpleNamespace

import pytest

import bench
from bench.engine.materials import prepare
from bench.store.results import gather_results
from sweep_plugin import Series
from toys import BENCH, Bars, wait_for


@pytest.fixture
def sweep(site, tmp_path, request):
    """Starts real sweeps over four toy checkpoints, and knows what a serial run gives."""
    serial = bench.run(Series().resolve(bench.Spec.parse("toy@all")), Bars())
    request.getfixturevalue("cache")
    prepare(Bars())  # Otherwise each sweep would start a process to draw the pictures.
    gate, started = tmp_path / "gate", []
    env = site("toyseries", "from sweep_plugin import *") | {"GATE": str(gate)}
    env.pop("OMP_NUM_THREADS", None)

    def start(*options, **more):
        arguments = [*BENCH, "run", "--model=toy@all", "--task=bars", "--json", "--device=cpu", *options]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        # A shell's background job passes on that it ignores Ctrl-C.
        listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        started.append(subprocess.Popen(arguments, env=env | more, cwd=tmp_path, preexec_fn=listen, **pipes))
        return started[-1]

    def finish(process):
        out, err = process.communicate(timeout=180)
        assert "Traceback" not in err
        return SimpleNamespace(status=process.returncode, pairings=json.loads(out or "[]"), err=err)

    def held():
        wait_for(lambda: list(tmp_path.glob("held-*")))
        return int(next(tmp_path.glob("held-*")).name.removeprefix("held-"))

    def saved():
        gathered = gather_results([tmp_path / "results"])
        assert not gathered.left_out
        return {result.model: result.measures for result in gathered.results}

    expected = {result.model: result.measures for result in serial}
    yield SimpleNamespace(start=start, finish=finish, held=held, saved=saved, gate=gate, expected=expected)
    gate.unlink(missing_ok=True)
    for process in started:
        process.kill()
