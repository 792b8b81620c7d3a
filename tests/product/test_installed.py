"""The product as a stranger meets it: built, installed outside the checkout, and extended by the examples."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
import zipfile

import pytest

from toys import ROOT


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A new environment with the wheel and both examples. It borrows only the dependencies, which are gigabytes."""
    folder = tmp_path_factory.mktemp("installed")
    pip = [sys.executable, "-m", "pip", "--quiet"]
    projects = [ROOT, *sorted(path.parent for path in ROOT.glob("examples/*/pyproject.toml"))]
    subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", folder, *projects], check=True)
    venv.create(folder / "env")
    python = folder / "env" / ("Scripts" if os.name == "nt" else "bin") / "python"
    subprocess.run([*pip, "--python", python, "install", "--no-deps", "--no-index", *folder.glob("*.whl")], check=True)
    own = next((folder / "env").rglob("site-packages"))
    (own / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return folder, python.with_name("bench")


def test_the_wheel_holds_top_level_packages_and_the_published_results(installed):
    (path,) = installed[0].glob("mathsense_bench-*.whl")
    with zipfile.ZipFile(path) as wheel:
        names = wheel.namelist()
    assert all(name.startswith(("bench/", "bench_", "mathsense_bench-")) for name in names)
    shipped = [name for name in names if name.startswith("bench_suite/results/") and name.endswith(".json")]
    assert len(shipped) == len(list((ROOT / "leaderboard" / "results").rglob("*.json"))) > 0


def test_the_examples_install_and_stand_on_a_board_among_the_published_models(installed, tmp_path):
    def bench(*arguments):
        done = subprocess.run([installed[1], *arguments], cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        assert "warning" not in done.stderr, done.stderr
        return done.stdout

    scored = json.loads(bench("run", "--model=gabor", "--model=lowlevel", "--task=length", "--task=dmts", "--json"))
    assert scored[2]["measures"]["weber_r"]["value"] > 0.8  # lowlevel codes size on a log scale.
    bench("leaderboard")
    board = (tmp_path / "leaderboard" / "README.md").read_text(encoding="utf-8")
    main_table = board.partition("\n## ")[0]
    assert all(name in main_table for name in ("gabor", "Weber's law for length", "pixels"))
    assert "Other protocols" not in board
    assert 'id="section=length"' in (tmp_path / "leaderboard" / "index.html").read_text(encoding="utf-8")
