"""A lab's own images and human tables."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw

import bench
from bench.api import tables
from bench_numerosity import human
from toys import people_in

ORIGINALS = Path(__file__).parents[4] / "shared" / "originals" / "numerosity"


def write_set(folder, images=2, ink="black", suffix=".png"):
    rng = np.random.default_rng(list(folder.name.encode()))
    for count in range(1, 10):
        (folder / str(count)).mkdir(parents=True)
        for index in range(images):
            image = Image.new("RGB", (96, 96), "white")
            for cell in rng.choice(16, count, replace=False):
                x, y, side = cell % 4 * 23 + 4, cell // 4 * 23 + 4, rng.integers(5, 17)
                ImageDraw.Draw(image).ellipse((x, y, x + side, y + side), ink)
            image.save(folder / str(count) / f"{index}{suffix}")


def write_manifest(folder, **columns):
    files = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.png"))
    table = pd.DataFrame({"File": files, "Set": [f.split("/")[0] for f in files], "Count": [f[-7] for f in files]})
    table.assign(**columns).to_csv(folder / "manifest.csv", index=False, sep=";", encoding="utf-8-sig")


@pytest.fixture
def read(task, tmp_path):
    return lambda: task.read_stimuli(tmp_path, task.settings())


def test_exported_stimuli_read_back_to_the_same_measures(read, tmp_path, score, quick_pool, mixed, capsys):
    for name, png in zip(quick_pool.table["file"], quick_pool.sources, strict=True):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(png)
    (tmp_path / "sheets").mkdir()
    Image.new("L", (9, 9)).save(tmp_path / "sheets" / "1-equal-area.png")
    (tmp_path / "manifest.csv").write_text(tables.to_csv(quick_pool.table.sample(frac=1, random_state=0)))
    back = read()
    assert "warning" not in capsys.readouterr().err
    assert list(back.digests) == list(quick_pool.digests)
    pd.testing.assert_frame_equal(back.table, quick_pool.table)
    features = mixed(back.table, np.random.default_rng(0), 1)
    assert score(features, back).measures == score(features, quick_pool).measures


def test_sets_may_have_any_name_and_pair_within_their_level(read, tmp_path, score, arc):
    write_set(tmp_path / "$dots_1" / "small", suffix=".PNG")
    write_set(tmp_path / "$dots_1" / "large", suffix=".jpeg")
    write_set(tmp_path / "equal-circles", images=3)
    write_set(tmp_path / "a zoo", ink="red")
    for clutter in (".DS_Store", "a zoo/1/._0.png", "a zoo/Thumbs.db", "__MACOSX/a zoo/1/0.png", "notes.txt"):
        (tmp_path / clutter).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / clutter).write_text("not an image")
    pool = read()
    found = score(arc(np.log(pool.table["count"])), pool)
    pairs = found.responses.query("n1 < n2").groupby("set")["image_pairs"].agg(set)
    assert pairs.to_dict() == {"$dots_1": {8}, "a zoo": {4}, "equal-circles": {9}}
    assert found.details["headline"]["sets"] == ["$dots_1", "equal-circles"]
    assert found.details["number_line"]["set"] == "equal-circles"
    assert found.measures["number_sense"].value > 0.95


@pytest.mark.parametrize("declared", [False, True])
def test_a_set_of_varied_shapes_is_declared_by_its_name_or_in_the_manifest(declared, read, tmp_path):
    name = "sticks" if declared else "7-bars"
    write_set(tmp_path / name, images=1)
    write_set(tmp_path / "x dots", images=1)
    if declared:
        assert not read().table["varied_shape"].any()
        write_manifest(tmp_path, varied_shape=[1] * 9 + [0] * 9)
    table = read().table
    assert set(table["set"][table["varied_shape"]]) == {name}
    assert set(table["set"][table["headline"]]) == {"x dots"}


def test_one_image_a_count_gives_effects_but_no_interval_or_weber_fraction(read, tmp_path, score, arc):
    write_set(tmp_path / "dots", images=1, ink="blue")
    pool = read()
    found = score(arc(np.log(pool.table["count"])), pool).measures
    assert found["weber_r"].value > 0.95
    assert found["distance_r"].value < -0.8
    assert found["distance_r"].low is None
    assert "one image" in found["distance_r"].reason
    assert found["line_log_r2"].value > 0.99
    assert found["weber_fraction"].value is None
    assert "too few images" in found["weber_fraction"].reason


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda at: shutil.rmtree(at / "dots/a/7"), "set dots, level a, has no image of the count 7"),
        (lambda at: (at / "dots/a/7/0.png").write_bytes(b"\x89PNG"), r"7.0\.png cannot be read"),
        (lambda at: Image.new("L", (9, 9), 255).save(at / "dots/a/7/0.png"), r"7.0\.png is blank"),
        (lambda at: (at / "dots/a/7").rename(at / "dots/a/12"), "count 12, but the task covers 1 to 9"),
        (lambda at: (at / "dots/a/7").rename(at / "dots/a/seven"), "seven.0.png is not in a folder <set>"),
        (lambda at: shutil.copytree(at / "dots/a/7", at / "dots/7"), "has no level"),
        (lambda at: shutil.rmtree(at / "dots"), "holds no images"),
        (lambda at: (write_manifest(at), (at / "dots/a/7/0.png").unlink()), "line 8: dots/a/7/0.png is missing"),
        (lambda at: write_manifest(at, Count=2.5), "not a whole number"),
        (lambda at: write_manifest(at, pairing="same levle"), "Did you mean same level"),
        (lambda at: write_manifest(at, headline=[1] * 8 + [0]), "differ in their headline"),
        (lambda at: write_manifest(at, varied_shape=1), "holds only dots, the set of varied shapes"),
        (lambda at: (write_set(at / "more", 1), write_manifest(at, varied_shape=1)), "but dots and more are"),
    ],
)
def test_a_damaged_folder_is_an_error_that_names_the_cause(read, tmp_path, damage, message):
    write_set(tmp_path / "dots" / "a", images=1)
    damage(tmp_path)
    with pytest.raises(bench.BenchError, match=message):
        read()


def test_what_a_manifest_cannot_support_is_undefined(read, tmp_path, score, arc):
    write_set(tmp_path / "dots")
    write_manifest(tmp_path, shape="Circle", pairing="Same level and other shape", headline="no")
    pool = read()
    found = score(arc(np.log(pool.table["count"])), pool).measures
    assert {measure.value for measure in found.values()} == {None}
    assert "no images of 1 and 2 may be paired" in found["distance_r"].reason
    assert "out of the headline" in found["number_sense"].reason


def test_gaps_copies_and_miscounts_are_warned_of(read, tmp_path, capsys):
    write_set(tmp_path / "dots")
    write_set(tmp_path / "gone", images=1)
    write_manifest(tmp_path)
    shutil.rmtree(tmp_path / "gone")
    shutil.copy(tmp_path / "dots/2/0.png", tmp_path / "dots/3/0.png")
    shutil.copy(tmp_path / "dots/2/0.png", tmp_path / "dots/2/new.png")
    assert len(read()) == 18
    said = capsys.readouterr().err
    for warning in ("lists the set gone", "dots/2/new.png", "repeat another", "their count, such as dots/3/0.png"):
        assert warning in said


@pytest.mark.skipif(not ORIGINALS.is_dir(), reason="the lab's images are not here")
def test_the_labs_images_score_as_they_lie(task, score, arc):
    pool = task.read_stimuli(ORIGINALS, task.settings())
    found = score(arc(np.log(pool.table["count"])), pool)
    assert pool.table.groupby(["set", "count"]).size().tolist() == [8] * 9
    assert list(found.breakdowns["distance_r_by_set"]) == ["equal-circles"]
    assert found.measures["ratio_r2"].value > 0.99
    # At one level of total area, an item's area is the count in disguise.
    assert found.measures["number_sense"].value is None
    assert "cannot be told apart" in found.measures["number_sense"].reason


def test_the_shipped_neurons_follow_webers_law():
    table = human.neural_similarity(bench.Settings("numerosity"))
    assert len(table) == 36
    assert np.corrcoef(table["neural_correlation"], -np.log(table["n2"] / table["n1"]))[0, 1] > 0.8


def test_own_neural_data_replace_the_shipped(task, tmp_path, score, undrawn, arc):
    shipped = human.neural_similarity(bench.Settings("numerosity"))
    rows = [f"{b};{a};{-r}".replace(".", ",") for a, b, r in shipped.itertuples(index=False)]
    path = tmp_path / "neurons.csv"
    path.write_text("\n".join(["Our study", "N1;N2;Neural correlation", "3;3;1", *rows[::-1], rows[0]]))
    own, pool = people_in(path, task), undrawn(np.random.default_rng(0))
    pd.testing.assert_frame_equal(own.table, shipped.assign(neural_correlation=-shipped["neural_correlation"]))
    pool = bench.Stimuli(pool.table[:135], pool.digests[:135], pool.sources[:135])
    features = arc(np.log(pool.table["count"]))
    theirs, ours = (score(features, pool, humans=table).measures["neural_r"].value for table in (own, None))
    assert theirs == pytest.approx(-ours)
    assert task.age_curves(own.table) == task.age_curves(None)


@pytest.mark.parametrize("cells", [("0.2", "0.45"), ("20%", "45%")])
def test_own_weber_fractions_replace_the_shipped(task, tmp_path, cells):
    (tmp_path / "children.csv").write_text("Age years,Weber fraction\n8,{}\n4,{}\n".format(*cells))
    (curve,) = task.age_curves(people_in(tmp_path / "children.csv", task).table)
    assert curve.measure == "weber_fraction"
    assert curve.ages == [4, 8]
    assert curve.values == [0.45, 0.2]
    assert [len(shipped.ages) for shipped in task.age_curves(None)] == [4, 5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("age,w\n4,0.3", "It needs: n1"),
        ("age_years,weber_fraction\n4,38\n5,22", "line 2: .* put % after each"),
        ("age_years,weber_fraction\n4,0.3\n4,0.2", "line 3: this source already has this age"),
        ("n1,n2,neural_correlation\n1,2,0.5\n2,1,0.6", "line 3: the pair 1 and 2 already"),
        ("n1,n2,neural_correlation\n1,12,0.5", "outside 1 to 9"),
        ("n1,n2,neural_correlation\n1,2.5,0.5", "whole numbers"),
        ("n1,n2,neural_correlation\n1,2,61", "outside -1 to 1"),
        ("n1,n2,neural_correlation\n1,2,0.5", "needs 4 or more"),
    ],
)
def test_a_doubtful_human_table_is_an_error_that_names_the_cause(task, tmp_path, text, message):
    (tmp_path / "human.csv").write_text(text)
    with pytest.raises(bench.BenchError, match=message):
        people_in(tmp_path / "human.csv", task)


def test_rescoring_keeps_the_headline_of_stimuli_without_varied_shapes(tmp_path):
    write_set(tmp_path / "pictures" / "dots", images=4)
    (ran,) = bench.run("pixels", "numerosity", stimuli=tmp_path / "pictures", out=tmp_path / "results")
    (again,) = bench.rescore("numerosity", results=tmp_path / "results", published=False)
    assert ran.measures["varied_shape_r"].value is None
    assert ran.headline.value is not None
    assert again.headline == ran.headline
    assert again.replicates == ran.replicates
