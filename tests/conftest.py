import gc
import json
import os
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from threadpoolctl import threadpool_limits

import bench
from bench.api.files import cache_dir, write_atomic
from bench.cli.main import main
from bench.engine.registry import HOOKS, Plugin, Registry, registry
from chromium import launched
from toys import PUBLISHED, ROOT, Bars

gc.set_threshold(1_000_000)  # As the command does, since collecting the tests imports torch and transformers.


@pytest.fixture(scope="session", autouse=True)
def _session_cache(tmp_path_factory):
    """No test reads or writes the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        if "PYTEST_XDIST_WORKER" in os.environ and os.name == "posix":
            # Stimuli are slow to draw and keyed on their content, so the workers share them.
            (shared := tmp_path_factory.getbasetemp().parent / "stimuli").mkdir(exist_ok=True)
            cache_dir().mkdir()
            cache_dir("stimuli").symlink_to(shared)
        patch.delenv("BENCH_CHECKPOINT_MIRROR", raising=False)
        patch.delenv("BENCH_DEBUG", raising=False)
        # Tests run side by side, and torch's threads crawl when they share a core.
        patch.setenv("OMP_NUM_THREADS", "1")
        threadpool_limits(1)
        registry().model_names()
        import torch

        torch.set_num_threads(1)
        # A large network's run ends in a garbage collection, which would walk through all of torch.
        gc.collect()
        gc.freeze()
        yield


@pytest.fixture(autouse=True)
def published(request, tmp_path_factory, monkeypatch):
    """An empty folder stands in for the published results, so that a new model on the board changes no test."""
    if request.node.get_closest_marker("live_board"):
        return PUBLISHED
    folder, real = tmp_path_factory.mktemp("published"), Registry.suite

    def suite(self):
        return replace(real(self), published=folder) if real(self).published == PUBLISHED else real(self)

    monkeypatch.setattr(Registry, "suite", suite)
    return folder


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """A cache with no stimuli or embeddings, for one test."""
    catalogues = list(cache_dir("models").glob("timm-*.json"))
    monkeypatch.setenv("BENCH_CACHE", str(tmp_path / "cache"))
    # With timm's names at hand, a test's processes need not spend seconds importing torch.
    for names in catalogues:
        write_atomic(cache_dir("models") / names.name, names.read_bytes())
    return tmp_path / "cache"


@pytest.fixture
def originals():
    """Other people's stimuli and trials, which lie beside the checkout and never in it."""
    folder = ROOT.parent / "shared" / "originals"
    if not folder.is_dir():
        pytest.skip("the original stimuli are not on this machine")
    return folder


@pytest.fixture
def install(monkeypatch):
    """Adds a plugin for one test."""

    def add(*items, name="toys"):
        def hook(kinds):
            return bench.hookimpl(lambda: [item for item in items if isinstance(item, kinds)])

        module = type(name, (), {title: staticmethod(hook(kinds)) for title, kinds in HOOKS.items()})
        monkeypatch.setattr(registry(), "plugins", [*registry().plugins, Plugin(name, module)])

    return add


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path, install):
    """Runs the command in this process and in a scratch folder, with the toy task installed."""
    install(Bars(), name="bars")
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["bench", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capsys.readouterr()
        assert "Traceback" not in out + err
        return SimpleNamespace(status=stopped.value.code or 0, out=out, err=err, json=lambda: json.loads(out))

    return call


@pytest.fixture
def site(tmp_path):
    """Installs a plugin's source as a real distribution, and gives the environment of a process that sees it."""
    folder = tmp_path / "site"

    def add(name, source):
        info = folder / f"{name}-1.0.dist-info"
        info.mkdir(parents=True, exist_ok=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[bench]\n{name} = {name}\n")
        (folder / f"{name}.py").write_text(source)
        folders = [folder, ROOT / "tests" / "support", ROOT / "examples" / "colour-task"]
        paths = os.pathsep.join(filter(None, [*map(str, folders), os.environ.get("PYTHONPATH")]))
        return {**os.environ, "PYTHONPATH": paths, "PYTHONDONTWRITEBYTECODE": "1"}

    return add


@pytest.fixture
def photos(tmp_path):
    """An ImageFolder of reddish and bluish noise, with a file manager's clutter."""
    rng = np.random.default_rng(0)
    for split, count in (("train", 18), ("val", 5)):
        for name, tint in (("red", [120, 0, 0]), ("blue", [0, 0, 120])):
            folder = tmp_path / "photos" / split / name
            folder.mkdir(parents=True)
            for place in range(count):
                Image.fromarray((rng.integers(0, 130, (40, 48, 3)) + tint).astype(np.uint8)).save(
                    folder / f"{place}.JPEG"
                )
            (folder / "._0.JPEG").write_text("clutter")
        (folder.parent / "__MACOSX").mkdir()
    return tmp_path / "photos"


@pytest.fixture(scope="module")
def browser():
    yield from launched()
