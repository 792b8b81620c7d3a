"""A picture is its pixels, a level is its text, and the positions are ours, so how a lab wrote them changes nothing."""

import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import bench
from bench.api.trials import PARADIGMS
from bench.engine.registry import registry

OPTIONS = ["option_1", "option_2", "option_3"]
PICTURES = 14
LEVELS = 'conditions = ["level"]'


def choices(seed=0, people=5, trials=24, *, sample=False):
    """People's choices on distinct trials of five levels, with the answer and the choice given as files."""
    rng = np.random.default_rng(seed)
    drawn = rng.random((3 * trials, PICTURES)).argsort(axis=1)[:, :4]
    drawn = rng.permutation(drawn[np.unique(np.sort(drawn[:, :3]), axis=0, return_index=True)[1]])[:trials]
    rows = pd.DataFrame(drawn, columns=[*OPTIONS, "sample"]).astype(str) + ".png"
    rows = rows.assign(answer=rows["option_1"], level=np.arange(trials) % 5).drop(columns=[] if sample else "sample")
    rows = pd.concat([rows.assign(participant=n) for n in range(people)], ignore_index=True)
    return rows.assign(choice=rows["answer"].where(rng.random(len(rows)) > rows["level"] / 9, rows["option_2"]))


def ratings(seed=0, people=4):
    rng, (first, second) = np.random.default_rng(seed), np.triu_indices(8, 1)
    rows = pd.DataFrame({"image_1": first, "image_2": second}).astype(str) + ".png"
    felt = rng.integers(1, 6, len(rows))
    rated = [rows.assign(participant=n, similarity=felt + rng.integers(0, 3, len(rows))) for n in range(people)]
    return pd.concat(rated, ignore_index=True)


@pytest.fixture
def model(encoder):
    return encoder(np.random.default_rng(0).normal(size=(PICTURES, 3)))


def shown(rows):
    return list(rows.filter(regex="option|image|sample|answer|choice"))


def renamed(rows, folder, rng):
    names = {f"{n}.png": f"new {m}.png" for n, m in enumerate(rng.permutation(PICTURES))}
    for old, new in names.items():
        shutil.copy(folder / old, folder / new)
    return rows.assign(**rows[shown(rows)].map(names.get))


def copied(rows, folder, rng):
    subfolders = pd.Series(rng.choice(["a/", "b/", "c/"], len(rows)))
    for name in subfolders.unique():
        shutil.copytree(folder, folder / name, ignore=shutil.ignore_patterns("a", "b", "c"))
    return rows.assign(**{name: subfolders + rows[name] for name in shown(rows)})


def rows_reordered(rows, folder, rng):
    return rows.iloc[rng.permutation(len(rows))]


def levels_renamed(rows, folder, rng):
    names = rng.permutation([["AA", "Aa", "aa", "AB", "Ab"], ["1", "10", "100", "1,000", "10,000"]][rng.integers(2)])
    return rows.assign(level=names[rows["level"]]) if "level" in rows else rows


def options_reordered(rows, folder, rng):
    columns = list(rows.filter(regex="option|image"))
    return rows.assign(**pd.DataFrame(rng.permuted(rows[columns].to_numpy(), axis=1), columns=columns))


def every_measure(result):
    groups = {
        (name, part): measure
        for name, parts in result.breakdowns.items()
        if name.endswith("_by_group")
        for part, measure in parts.items()
    }
    by_level = sorted(result.breakdowns.get("accuracy_by_level", {}).values(), key=lambda m: (m.value, m.n, m.low))
    return {**result.measures, **groups, **dict(enumerate(by_level))}


DESIGNS = {
    "conditions": (choices, "odd_one_out", LEVELS),
    "items": (lambda seed: choices(seed, sample=True), "match_to_sample", 'ignore = "level"'),
    "margins": (lambda seed: choices(seed).eval("sample = answer"), "match_to_sample", LEVELS),
    "triplets": (lambda seed: choices(seed).drop(columns=["answer", "level"]), "odd_one_out", ""),
    "ratings": (ratings, "similarity", ""),
}


@pytest.mark.parametrize(("seed", "design"), list(enumerate(DESIGNS)))
def test_names_copies_and_orders_change_no_value_and_no_interval(seed, design, study, model):
    (table, *declared), rng = DESIGNS[design], np.random.default_rng(seed)
    rows = table(seed)
    folder = study(rows, *declared, pictures=PICTURES)
    (first,) = bench.run(model, folder)
    assert first.headline.value is not None
    for change in (renamed, copied, rows_reordered, levels_renamed, options_reordered):
        (result,) = bench.run(model, study(change(rows, folder, rng), *declared, pictures=PICTURES))
        # Only the levels' names decide which random numbers a resample takes.
        noise = 0.1 if change is levels_renamed else 1e-9
        before, after = every_measure(first), every_measure(result)
        assert list(after) == list(before)
        for name, measure in before.items():
            assert after[name].value == pytest.approx(measure.value), (change.__name__, name)
            ends = pytest.approx([measure.low, measure.high], abs=noise)
            assert [after[name].low, after[name].high] == ends, (change.__name__, name)


@pytest.mark.parametrize(
    ("written", "levels"),
    [
        (["AA", "Aa", "aa", "AB", "Ab"], ["AA", "AB", "Aa", "Ab", "aa"]),
        (["1", "10", "100", "1,000", "10,000"], ["1", "10", "100", "1,000", "10,000"]),
        (["1", "1.0", " 1 ", "0.50", ".5"], [".5", "1"]),
        (["1,1", "1,10", "a+", "a-", "a"], ["1,1", "1,10", "a", "a+", "a-"]),
    ],
)
def test_a_level_is_its_text_and_a_number_has_any_spelling(written, levels, study):
    rows = choices(people=1)
    task = registry().task(str(study(rows.assign(level=np.array(written)[rows["level"]]), toml=LEVELS)))
    assert task.conditions["level"] == levels


def test_a_slip_in_one_cell_does_not_become_a_condition_and_the_levels_are_listed(study):
    rows = choices().astype({"level": str})
    assert "The levels of level are 0, 1, 2, 3, 4." in registry().task(str(study(rows, toml=LEVELS))).notes
    rows.loc[3, "level"] = "#DIV/0!"
    with pytest.raises(bench.UsageError, match="line 5: level is '#DIV/0!' on this row alone"):
        registry().task(str(study(rows, toml=LEVELS)))


def test_a_later_table_may_spell_a_number_in_another_way(study, model, tmp_path):
    rows = pd.concat([choices().assign(level=level) for level in ("0.5", "2")])
    rows.replace({"level": {"0.5": "0,50", "2": "2,0"}}).to_csv(tmp_path / "later.csv", index=False, sep=";")
    (later,) = bench.run(model, study(rows, toml=LEVELS), human=tmp_path / "later.csv")
    assert later.people.groups["people"].trials == len(rows)


def test_a_picture_that_is_rated_against_its_copy_is_left_out_and_counted(study, model, capsys):
    (plain,) = bench.run(model, folder := study(ratings(), "similarity"))
    shutil.copy(folder / "0.png", folder / "copy.png")
    catch = pd.DataFrame({"image_1": "0.png", "image_2": ["copy.png", "0.png"], "participant": 0, "similarity": 7})
    (result,) = bench.run(model, study(pd.concat([ratings(), catch]), "similarity"))
    assert result.measures == plain.measures
    assert "2 row(s) rate a picture against itself" in capsys.readouterr().err


def test_a_trial_whose_answer_is_shown_twice_is_refused(study):
    folder = study(choices().assign(option_3="copy.png"))
    shutil.copy(folder / choices()["answer"][0], folder / "copy.png")
    with pytest.raises(bench.UsageError, match="line 2: another option has the same pixels as the answer"):
        registry().task(str(folder))


@pytest.mark.parametrize(
    ("name", "titles", "toml"),
    [
        ("level", {"option_1": "odd", "answer": None}, '[columns]\nanswer = "odd"\noption_1 = "odd"'),
        ("place", {"level": "place"}, ""),
        ("rating", {"level": "rating"}, ""),
    ],
)
def test_a_column_may_serve_twice_or_have_any_name(name, titles, toml, study, model):
    (plain,) = bench.run(model, study(choices(), toml=LEVELS))
    rows = choices().rename(columns=titles).drop(columns=[None], errors="ignore")
    (result,) = bench.run(model, study(rows, toml=f'conditions = ["{name}"]\n{toml}'))
    assert result.measures == plain.measures


@pytest.mark.parametrize("spelling", ["{}.png", "{}", "Pictures/{}"])
def test_a_picture_is_named_by_its_path_or_its_name_with_or_without_the_extension(spelling, study, model):
    rows = choices()
    (plain,) = bench.run(model, folder := study(rows, toml=LEVELS))
    (folder / "pictures").mkdir()
    for path in folder.glob("*.png"):
        path.rename(folder / "pictures" / path.name)
    rows[shown(rows)] = rows[shown(rows)].map(lambda name: spelling.format(name.removesuffix(".png")))
    (result,) = bench.run(model, study(rows, toml=LEVELS, pictures=0))
    assert result.measures == plain.measures


def test_a_name_that_fits_two_files_or_a_position_too_is_refused(study):
    folder = study({"option_1": [3, 2], "option_2": [1, 3], "option_3": [2, 1], "answer": [1, 2]})
    with pytest.raises(bench.UsageError, match="line 2: answer could be a position, or a picture's name"):
        registry().task(str(folder))
    Image.new("L", (8, 8)).save(folder / "3.bmp")
    with pytest.raises(bench.UsageError, match=r"'3' could be 3\.bmp or 3\.png"):
        registry().task(str(folder))


def test_the_printed_interval_over_five_conditions_is_that_of_the_resamples(study, model):
    rows = choices(trials=60)
    right = bench.Subject(np.random.default_rng(0).normal(size=(PICTURES, 3)))
    numbers = rows[OPTIONS].map(lambda name: int(name.removesuffix(".png"))).to_numpy()
    odd = rows[OPTIONS].to_numpy()[rows.index, right.odd_one_out(numbers).argmax(axis=1)]
    rows = rows[(odd == rows["answer"]) | (rows.index % 60 % 7 == 0)]
    (result,) = bench.run(model, study(rows, toml=LEVELS))
    assert result.headline.n == 5
    assert result.headline.low < result.headline.high
    ends = pytest.approx(np.quantile(result.replicates, [0.025, 0.975]), abs=0.001)
    assert [result.headline.low, result.headline.high] == ends


# Positions


class OneLetter(bench.Subject):
    def __init__(self, position):
        self.position = position

    def respond(self, trials, stimuli):
        return bench.Responses.from_choices(trials, np.full(len(trials), self.position))


@pytest.mark.parametrize("paradigm", PARADIGMS)
@pytest.mark.parametrize("budget", [None, 9])
def test_one_letter_is_right_by_chance_though_the_answer_is_always_written_first(paradigm, budget, study):
    folder = study(choices(sample=paradigm == "match_to_sample"), paradigm, LEVELS, pictures=PICTURES)
    for position in range(3):
        (result,) = bench.run(OneLetter(position), folder, budget=budget)
        assert result.measures["accuracy"].value == pytest.approx(1 / 3, abs=1 / 9 if budget else 1e-9)
        assert budget or result.headline.value == pytest.approx(0, abs=0.01)


def test_one_letter_does_not_match_people_whose_choice_is_always_written_last(study):
    rows = choices(people=3, trials=150).drop(columns=["answer", "level"]).assign(choice=3)
    folder = study(rows, pictures=PICTURES)
    for position in range(3):
        (result,) = bench.run(OneLetter(position), folder)
        assert result.headline.value == pytest.approx(0, abs=0.15)


def test_a_chat_model_that_always_says_a_is_at_chance_and_shares_an_encoders_protocol(study, model, chat):
    chat("A")
    folder = study(choices(people=1, trials=12), pictures=PICTURES)
    (asked,) = bench.run("chat:stand-in", folder)
    assert asked.measures["accuracy"].value == pytest.approx(1 / 3)
    assert asked.measures["position_bias"].value == 1
    for options in ({}, {"budget": 12}, {"budget": 500}, {"quick": True}):
        assert bench.run(model, folder, **options)[0].protocol == asked.protocol, options


def test_the_positions_do_not_depend_on_the_folders_name_or_on_its_people(study):
    tasks = [registry().task(str(study(choices(people=n), name=f"wave-{n}"))) for n in (1, 4)]
    first, second = (task.deal(task.pictures.pool, task.settings()) for task in tasks)
    assert first.digest() == second.digest()


# A folder that changes


def test_a_changed_title_reaches_the_stored_result(study, tmp_path):
    for title in ("Before", "After"):
        bench.run("pixels", study(choices(), toml=f'title = "{title}"'), out=tmp_path / "results")
    assert [result.about.title for result in bench.load_results(tmp_path / "results")] == ["After"]


def test_a_result_on_pictures_that_have_since_changed_does_not_fail_a_rescore(study, cli):
    bench.run("pixels", folder := study(choices()), out="results")
    Image.new("L", (8, 8), 99).save(folder / "0.png")
    bench.run("pixels", folder, out="results")
    done = cli("rescore", "-t", folder, "--no-published")
    assert done.status == 0, done.err
    assert "on other pictures or trials, is left as it is" in " ".join(done.err.split())


def test_mistakes_are_plotted_in_another_style(study, cli, tmp_path):
    folder = study(choices(), toml=LEVELS)
    rng = np.random.default_rng(0)
    for path in folder.glob("*.png"):
        Image.fromarray(np.pad(rng.integers(0, 200, (6, 6), dtype=np.uint8), 1, constant_values=255)).save(path)
    assert cli("run", "-m", "pixels", "-t", folder, "--style=inverted").status == 0
    done = cli("plot", "-t", folder, "-m", "pixels", "--mistakes", "--out=m.png")
    assert done.status == 0, done.err
    assert (tmp_path / "m.png").exists()
