import shlex
import sys
import types

import pytest

import bench
from bench.engine.registry import HOOKS, Plugin
from toys import blocks


@pytest.fixture
def follow(cli, install, monkeypatch):
    """Runs a page's Python in order, installs each block that is a plugin, then runs its `bench` commands."""

    def run(page):
        for place, code in enumerate(blocks(page, "python")):
            module = types.ModuleType(f"block{place}")
            monkeypatch.setitem(sys.modules, module.__name__, module)
            exec(code, vars(module))
            if "hookimpl" in code:
                plugin = Plugin(module.__name__, lambda module=module: module)
                install(*(item for hook in HOOKS for item in plugin.items(hook)), name=module.__name__)
        commands = [line for block in blocks(page, "sh") for line in block.splitlines() if line.startswith("bench ")]
        assert commands
        for line in commands:
            arguments = shlex.split(line, comments=True)[1:]
            # The same commands, at a size for a test.
            size = [] if "--budget" in arguments else ["--size=32"]
            smaller = {"run": ["--quick", *size], "leaderboard": ["--no-published"]}.get(arguments[0], [])
            done = cli(*arguments, *smaller)
            assert done.status == 0, f"{line}\n{done.out}{done.err}"
        return {(result.model, result.task) for result in bench.load_results()}

    return run
