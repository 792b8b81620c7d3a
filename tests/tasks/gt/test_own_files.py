import io
import json
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from bench import BenchError
from bench.api.tables import to_csv
from bench_gt import human as people
from bench_gt.concepts import CLASS_OF, CLASSES
from toys import scored

SLIDES = [
    ("(training)", "Color", 1),
    ("Topology", "Holes", 6),
    ("euclidean geometry", "Right angle", 2),
    ("Euclidean geometry", "Right angle", 3),
    ("Geometric Transformations", "Rotation", 4),
]


def read(task, folder):
    return task.read_stimuli(folder, task.settings())


def edit(folder, **changes):
    info = json.loads((folder / "stiminfo.json").read_text())
    info[1] |= changes
    (folder / "stiminfo.json").write_text(json.dumps(info))


@pytest.fixture
def written(tmp_path, full):
    """Writes some concepts as `bench stimuli` does, but with the manifest's rows shuffled."""

    def write(*concepts):
        table = full.table[full.table["concept"].isin(concepts)]
        for index, file in table["file"].items():
            (tmp_path / file).parent.mkdir(exist_ok=True)
            (tmp_path / file).write_bytes(full.sources[index])
        (tmp_path / "sheets").mkdir()
        full.image(0).save(tmp_path / "sheets" / "holes.png")
        (tmp_path / "manifest.csv").write_text(to_csv(table.sample(frac=1, random_state=0)))
        return tmp_path

    return write


def test_written_stimuli_score_as_the_generated_ones(task, full, quick, written, by_pixels):
    folder = written("holes", "inside", "square")
    for stimuli, settings in ((full, task.settings()), (quick, task.settings(quick=True))):
        own = task.read_stimuli(folder, settings)
        ours, theirs = (scored(task, by_pixels(pool), pool, settings) for pool in (stimuli, own))
        expected = [(name, ours.breakdowns["accuracy_by_concept"][name]) for name in ("inside", "holes", "square")]
        assert list(theirs.breakdowns["accuracy_by_concept"].items()) == expected
        assert theirs.measures["accuracy"].value == pytest.approx(np.mean([measure.value for _, measure in expected]))
        assert "(3) are not the 43" in theirs.measures["adult_level"].reason
        assert "there are 2" in theirs.measures["class_r"].reason


def test_a_manifest_without_enough_panels(task, written):
    manifest = written("holes") / "manifest.csv"
    manifest.write_text("".join(line for line in manifest.read_text().splitlines(True) if "odd" not in line))
    with pytest.raises(BenchError, match="'holes' has 40 good and 0 odd"):
        read(task, manifest.parent)


def test_original_slides(task, lab, knowing):
    stimuli = read(task, lab(*SLIDES))
    odd = stimuli.table[stimuli.table["role"] == "odd"]
    assert odd["file"].tolist() == ["1_1.png", "2_6.png", "3_2.png", "4_3.png", "5_4.png"]
    score = scored(task, knowing(stimuli, ["Euclidean geometry"]), stimuli, task.settings())
    by_concept = score.breakdowns["accuracy_by_concept"]
    assert list(by_concept) == ["Holes", "Right angle (3)", "Right angle (4)", "Rotation"]
    assert list(score.breakdowns["accuracy_by_class"]) == [CLASSES[0], CLASSES[1], CLASSES[6]]
    accuracy = score.measures["accuracy"]
    assert accuracy.value == pytest.approx((2 + 2 / 6) / 4)
    assert accuracy.n == 4
    assert accuracy.high - accuracy.low > 0.6
    assert all(measure.low is None and "no interval" in measure.reason for measure in by_concept.values())
    assert score.measures["concepts_above_chance"].value is None
    assert len(score.replicates) == 1000
    assert score.units == 4


@pytest.mark.parametrize("answer", [lambda g, p: p, lambda g, p: str(p), lambda g, p: f"{g}_{p}"])
def test_ways_to_name_the_odd_panel(task, lab, answer):
    table = read(task, lab(*SLIDES[1:3], answer=answer)).table
    assert table["file"][table["role"] == "odd"].tolist() == ["1_6.png", "2_2.png"]


def test_clutter_and_other_suffixes(task, lab):
    folder = lab(*SLIDES[:2])
    clean = read(task, folder)
    (folder / "2_1.png").rename(folder / "2_1.PNG")
    with Image.open(folder / "2_2.png") as image:
        image.save(folder / "2_2.jpeg")
    (folder / "2_2.png").unlink()
    (folder / "__MACOSX").mkdir()
    for name in (".DS_Store", "._2_1.png", "Thumbs.db", "__MACOSX/2_2.png"):
        (folder / name).write_bytes(b"not an image")
    messy = read(task, folder)
    assert messy.table["file"].tolist()[6:8] == ["2_1.PNG", "2_2.jpeg"]
    assert [a == b for a, b in zip(clean.digests, messy.digests, strict=True)] == [n != 7 for n in range(12)]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f: (f / "2_3.png").unlink(), r"2_3\.png is missing"),
        (lambda f: (f / "2_3.png").write_bytes(b"\x89PNG"), r"2_3\.png cannot be read"),
        (lambda f: (f / "stiminfo.json").unlink(), "either a stiminfo.json or"),
        (lambda f: (f / "stiminfo.json").write_text("[{"), "cannot be read as JSON"),
        (lambda f: (f / "stiminfo.json").write_text("{}"), "must be a list"),
        (lambda f: (f / "stiminfo.json").write_text("[]"), "no concept to score"),
        (lambda f: edit(f, correct_image=0), "group 2: correct_image is 0"),
        (lambda f: edit(f, paper_label=None), "entry 2 has no paper_label"),
        (lambda f: edit(f, filenames=["2_6.png"]), "group 2: filenames must list 6"),
        (lambda f: edit(f, filenames=["2_1.png"] * 5 + ["2_6.png"]), r"2_1\.png twice"),
        (lambda f: edit(f, group_number=1), "group 1 twice"),
    ],
)
def test_a_faulty_folder_is_named(task, lab, spoil, message):
    folder = lab(*SLIDES[:2])
    spoil(folder)
    with pytest.raises(BenchError, match=message):
        read(task, folder)


def test_a_labs_labels_stay_text_in_figures(task, lab, knowing, stored, human):
    stimuli = read(task, lab((r"$\bad{$", r"$\worse{$", 1)))
    settings = task.settings(humans=human("group,class,accuracy\nadults,all,0.9\n"))
    by_class, by_concept = task.figures([stored("m", scored(task, knowing(stimuli), stimuli, settings))]).values()
    assert by_class.axes[0].get_xticklabels()[1].get_text() == r"\$\bad{\$"
    assert by_concept.axes[0].get_yticklabels()[0].get_text() == r"\$\worse{\$"
    by_concept.savefig(io.BytesIO(), dpi=30)


def test_the_published_table_as_a_spreadsheet_saves_it(human):
    rows = pd.read_csv(Path(people.__file__).parent / "data" / "gt_human_accuracy.csv").to_numpy()[::-1]
    lines = [f"{group};{name.upper()};{100 * value:.2f}%".replace(".", ",") for group, name, value in rows]
    saved = human("\n".join(["\ufeffOur data", "Group;Class;Accuracy", ";;", *lines]))
    pd.testing.assert_frame_equal(people.by_class(saved.table), people.published())


def test_a_table_by_concept_sets_the_adult_level_and_the_classes(task, quick, knowing, human):
    rows = [f"adults,{concept},{0.9 if name == 'Topology' else 0.5}" for concept, name in CLASS_OF.items()]
    settings = task.settings(quick=True, humans=human("\n".join(["group,concept,accuracy", *rows])))
    measures = scored(task, knowing(quick, ["Topology"]), quick, settings).measures
    assert measures["adult_level"].value == pytest.approx((4 * 5 / 6) / (4 * 0.9 + 39 * 0.5 - 43 / 6))
    assert measures["class_r"].value == pytest.approx(1)
    assert measures["class_r"].n == 7


@pytest.mark.parametrize(
    ("text", "adults"),
    [
        ("group,age,class,accuracy\nkids,6,all,0.4\nadults,20,all,0.7\nadults,30,all,0.8", 0.75),
        ("class,accuracy\nall,0.7", 0.7),
        ("class,age,accuracy\nall,6,0.4\nall,20,0.7", 0.851),
        ("group,class,accuracy\nyoung adults,all,0.7", 0.851),
        ("group,class,accuracy\nadults,Topology,0.4", 0.851),
    ],
)
def test_a_table_of_accuracies_follows_the_rule_for_the_reference(task, lab, knowing, human, text, adults):
    stimuli = read(task, lab(*SLIDES))
    measures = scored(task, knowing(stimuli, ["Topology"]), stimuli, task.settings(humans=human(text))).measures
    assert measures["adult_level"].value == pytest.approx(5 / 6 / (adults - 1 / 6) / 4)
    assert measures["class_r"].value is None


def test_a_reference_group_at_chance_leaves_no_headline(task, lab, knowing, human):
    stimuli, settings = read(task, lab(*SLIDES)), task.settings(humans=human("group,class,accuracy\nadults,all,0.1"))
    assert "not above chance" in scored(task, knowing(stimuli), stimuli, settings).measures["adult_level"].reason


def test_age_curves(task, human):
    table = human("age,class,concept,accuracy\n9,all,,60\n6,all,,40\n6,,holes,50\n6,Topology,Knots,70\n,all,,80")
    found = [(c.measure, c.part, c.ages, c.values) for c in task.age_curves(table.table)]
    assert found == [("accuracy", "", [6, 9], [0.4, 0.6]), ("accuracy_by_class", "Topology", [6], [0.6])]
    assert not task.age_curves(None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("group,accuracy\nadults,0.8", "class or concept"),
        ("class,accuracy\nTopolgy,0.8", "line 2.*Did you mean Topology"),
        ("concept,accuracy\nsqare,0.8", "line 2.*Did you mean square"),
        ("class,concept,accuracy\nTopology,square,0.8", "belongs to Geometrical figures"),
        ("class,accuracy\nall,0.8\nAll,0.7", "line 3: an earlier row"),
        ("class,accuracy\nall,0.7\n,0.8", "line 3: it has no class or concept"),
        ("concept,accuracy\ncolor,0.8", "only training items"),
    ],
)
def test_a_faulty_table_is_explained(human, text, message):
    with pytest.raises(BenchError, match=message):
        human(text)


def test_single_trials_give_each_groups_match_and_ceiling_and_curves_by_year(task, quick, knowing, human):
    rng, rows = np.random.default_rng(0), ["Group,Participant,Age,Concept,Correct"]
    for group, age, easy in (("Adults", 20, "Topology"), ("Class 1b", 6, "Chiral figures")):
        for person, (concept, name) in product(range(30), CLASS_OF.items()):
            right = rng.random() < (name == easy) * 0.6 + 0.35
            rows.append(f"{group},p{person},{age + person / 20},{concept},{int(right)}")
    table = human("\n".join(rows))
    score = scored(task, knowing(quick, ["Topology"]), quick, task.settings(quick=True, humans=table))
    found = {name: {group: m.value for group, m in parts.items()} for name, parts in score.breakdowns.items()}
    assert found["condition_r_by_group"] == pytest.approx({"Adults": 0.9, "Class 1b": -0.1}, abs=0.12)
    assert found["ceiling_by_group"] == pytest.approx({"Adults": 0.9, "Class 1b": 0.9}, abs=0.05)
    assert score.details["adults"] == pytest.approx(0.35 + 0.6 * 4 / 43, abs=0.03)
    overall = {curve.label: curve.ages for curve in task.age_curves(table.table) if not curve.part}
    assert overall == {"Class 1b": [6, 7], "Adults": [20, 21]}
