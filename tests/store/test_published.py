"""The published store packs each model's layers and styles, and is read only as far as a command needs."""

import gzip
from io import BytesIO

import pandas as pd
import pytest

import bench
from bench.store import index, packing
from bench.store.names import slug
from bench.store.results import result_files, save_result
from boards import layered
from fakes import result
from publishing import BOARD, publish

SLOPE = {"slope": bench.Measure(0.3)}


def whole(model, value, **subject):
    output = result(model, "bars", value, measures=SLOPE, **subject)
    styled = result(model, "bars", value / 2, protocol={"style": "faint"}, **subject)
    return [output, styled, *layered([output], early=0.1, late=0.9)]


@pytest.fixture
def results(tmp_path, published):
    runs = [one for name in ("x", "y") for one in whole(name, len(name) / 10, recipe="pair")]
    results = [*whole("a", 0.5), *whole("b", 0.4), *whole("net", 0.2), *whole("net#seed=1", 0.3), *runs]
    for one in results:
        save_result(tmp_path / "new", one, {})
    publish(tmp_path / "new", published)
    (published / "models.toml").write_text('[a]\nname = "Big (new)"\ntraining = "-"\n[b]\nname = "Big"\ntraining = "-"')
    return results


@pytest.fixture
def opened(monkeypatch, published):
    paths, real = [], packing.read_bytes
    monkeypatch.setattr(packing, "read_bytes", lambda path: paths.append(path.relative_to(published)) or real(path))
    return paths


def test_a_models_outputs_are_plain_and_the_rest_is_one_archive(results, published):
    names = {path.name for path in (published / slug("a")).iterdir()}
    assert names == {f"bars-{results[0].key[:12]}.json", packing.ARCHIVE}


def test_every_result_opens_as_it_was(results, published):
    assert {one.key: one for one in bench.load_results(published)} == {one.key: one for one in results}


def test_publishing_again_adds_to_an_archive_and_changes_no_other(results, published, tmp_path):
    before = (published / slug("b") / packing.ARCHIVE).read_bytes()
    for one in (*layered(results[:1], third=0.4), *whole("b", 0.4)):
        save_result(tmp_path / "more", one, {})
    publish(tmp_path / "more", published)
    assert len(bench.load_results(published)) == len(results) + 1
    assert (published / slug("b") / packing.ARCHIVE).read_bytes() == before


@pytest.mark.parametrize(
    ("name", "models"),
    [
        ("a", {"a"}),
        ("a (layer late)", {"a"}),
        ("Big (new)", {"a"}),
        ("Big (new) (layer early)", {"a"}),
        ("net#seed=all", {"net", "net#seed=1"}),
        ("pair", {"x", "y"}),
    ],
)
def test_compare_reads_only_the_two_that_it_names(results, opened, cli, name, models):
    assert cli("compare", name, "b").status == 0
    assert {path.parts[0] for path in opened} == set(map(slug, {*models, "b"}))


def test_a_misspelt_name_is_told_of_models_that_were_not_read(results, cli):
    assert "Did you mean pair" in cli("compare", "pairs", "b").err


def test_a_folder_that_the_index_lacks_is_still_read(results, published, cli):
    save_result(published, result("late", "bars", 0.1), {})
    assert cli("compare", "late", "b").status == 0
    assert f"FAIL {index.FILE}: it does not list" in cli("verify", published).out


@pytest.mark.parametrize("damage", [lambda data: data[:-40], lambda data: data[:99] + b"x" + data[100:], lambda _: b""])
def test_a_damaged_archive_costs_only_its_models_layers_and_is_named(results, published, cli, damage):
    archive = published / slug("a") / packing.ARCHIVE
    archive.write_bytes(damage(archive.read_bytes()))
    found, damaged = result_files(published)
    assert {one.key for one in found.values()} == {one.key for one in results[:1] + results[4:]}
    assert list(damaged) == [f"{slug('a')}/{packing.ARCHIVE}"]
    done = cli("compare", "a", "b")
    assert "a is reliably higher" in done.out
    assert f"{packing.ARCHIVE} is left out: the archive is damaged" in " ".join(done.err.split())


def test_the_plain_csv_has_what_the_page_shows_and_the_compressed_one_the_rest(results, cli, tmp_path):
    assert cli("leaderboard", "--out", "board").status == 0
    more = tmp_path / "board/more-measures.csv.gz"
    shown, rest = (pd.read_csv(file).query("model == 'a'") for file in (tmp_path / "board/measures.csv", more))
    assert set(shown.query("measure == 'slope'")["layer"]) == {"default"}
    assert set(shown.query("measure == 'score'")["layer"]) == {"default", "early", "late", "best"}
    assert sorted(zip(rest["measure"], rest["layer"], strict=True)) == [("slope", "early"), ("slope", "late")]
    more.write_bytes(gzip.compress(BytesIO(gzip.decompress(more.read_bytes())).readline()))
    assert "more-measures.csv.gz does not match" in cli("leaderboard", "--out", "board", "--check").err


def test_the_published_board_stays_small():
    sizes = [path.stat().st_size for path in BOARD.rglob("*") if path.is_file()]
    assert len(sizes) < 1000
    assert sum(sizes) < 45e6
    assert max(sizes) < 5e6
