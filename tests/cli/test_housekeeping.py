import pandas as pd
import pytest
from PIL import Image

import bench


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        ("models", "untrained:ARCH"),
        ("models resnet50.tv", "resnet50.tv_in1k"),
        ("tasks", "human_match"),
        ("plugins", "checkpoints"),
        ("layers untrained:test_resnet", "layer4"),
    ],
)
def test_lists(arguments, shown, cli):
    run = cli("list", *arguments.split())
    assert run.status == 0
    assert shown in run.out


def test_stimuli_are_written_with_a_manifest_and_a_sheet_and_score_the_same(cli, tmp_path):
    assert cli("stimuli", "bars", "--out", "own").status == 0
    manifest = pd.read_csv(tmp_path / "own" / "manifest.csv")
    assert sorted(path.name for path in (tmp_path / "own").glob("*.png")) == manifest["file"].tolist()
    with Image.open(tmp_path / "own" / "sheets" / "all.png") as sheet:
        assert sheet.width > 12 * 100
    drawn, read = (bench.run("pixels", "bars", stimuli=folder)[0] for folder in (None, "own"))
    assert drawn.measures == read.measures
    assert drawn.protocol.stimuli == read.protocol.stimuli


def test_clearing_the_cache_spares_downloads_results_and_strangers(cli, cache, tmp_path):
    cli("run", "-m", "pixels", "-t", "bars")
    kept = [cache / "models" / "thesis.pt", bench.api.files.cache_dir("downloads") / "ep1.pt"]
    for path in kept:
        path.parent.mkdir(parents=True)
        path.write_text("x")
    assert "embeddings 1 " in " ".join(cli("cache", "info").out.split())
    assert cli("cache", "clear").status == 0
    assert {path for path in cache.rglob("*") if path.is_file()} == set(kept)
    assert cli("cache", "clear", "--all").status == 0
    assert [path.exists() for path in kept] == [True, False]
    assert cli("cache", "clear", "../..").status == 2
    assert len(bench.load_results(tmp_path / "results")) == 1
