"""People's numbers are what they seem, or reading stops and names the cause."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.stats import spearmanr

import bench
from bench.engine.registry import registry
from toys import Knows

FEATURES = np.random.default_rng(0).normal(size=(12, 4))
FIRST, SECOND = np.triu_indices(12, 1)
APART = 1 - bench.Subject(FEATURES).similarity(range(12))[FIRST, SECOND]
PAIRS = pd.DataFrame({"image_1": FIRST, "image_2": SECOND}).astype(str) + ".png"


def ratings(apart=APART, people=4, seed=0):
    """Ratings from 1 to 7."""
    noise = np.random.default_rng(seed).normal(size=(people, len(apart)))
    rated = np.clip(np.round(1 + 3 * apart + 0.5 * noise), 1, 7).astype(int)
    return pd.concat([PAIRS.assign(participant=n, dissimilarity=rated[n]) for n in range(people)], ignore_index=True)


def matches(people=6):
    """The sample is the very picture of the answer, and people err more where the foil is close to it."""
    rng = np.random.default_rng(0)
    trials = PAIRS.set_axis(["option_1", "option_2"], axis=1).assign(sample=PAIRS["image_1"], answer=1)
    wrong = rng.random((people, len(trials))) < 0.5 - APART / 4
    return pd.concat([trials.assign(participant=n, choice=1 + wrong[n]) for n in range(people)], ignore_index=True)


def read(folder):
    return registry().task(str(folder))


@pytest.mark.parametrize("code", [99, -9, 999])
def test_a_code_among_ratings_stops_until_it_is_declared_and_is_then_left_out(code, study, encoder):
    rows = ratings()
    (without,) = bench.run(encoder(FEATURES), study(rows.drop(index=3), "similarity"))
    rows.loc[3, "dissimilarity"] = code
    with pytest.raises(bench.UsageError, match=f'line 5: dissimilarity has "{code}"'):
        read(study(rows, "similarity"))
    (declared,) = bench.run(encoder(FEATURES), study(rows, "similarity", f'missing = ["{code}"]'))
    assert declared.measures == without.measures
    assert read(study(rows, "similarity", "missing = []")).humans().groups["people"].count == len(rows)


def test_a_choice_that_is_declared_missing_is_counted_but_a_correct_of_0_stays_an_error(study):
    rows = matches()
    rows.loc[:2, "choice"] = 0
    with pytest.raises(bench.UsageError, match=r'add missing = \["0"\]'):
        read(study(rows, "match_to_sample"))
    assert "3 row(s) have no answer, and are left out." in read(study(rows, "match_to_sample", "missing = [0]")).notes
    rows = matches().eval("correct = 2 - choice").drop(columns="choice")
    people = read(study(rows, "match_to_sample", "missing = [0]")).humans().groups["people"]
    assert people.accuracy == pytest.approx(rows["correct"].mean())


@pytest.mark.parametrize("code", ["timeout", "None", "", "99"])
def test_a_declared_timeout_is_left_out_even_where_it_is_marked_as_wrong(code, study):
    rows = matches().eval("correct = 2 - choice").astype({"choice": str})
    rows.loc[:39, ["choice", "correct"]] = [code, 0]
    people = read(study(rows, "match_to_sample", f'missing = ["{code}"]')).humans().groups["people"]
    assert people.count == len(rows) - 40
    assert people.accuracy == pytest.approx(rows["correct"][40:].mean())


def test_ratings_are_averaged_as_given_unless_each_rater_is_to_be_scaled(study, encoder):
    # One person rates the near pairs and another the far ones, without noise.
    rows = PAIRS.assign(participant=1 + (np.median(APART) < APART), dissimilarity=APART)
    (given,) = bench.run(encoder(FEATURES), study(rows, "similarity"))
    assert given.headline.value == pytest.approx(1)
    (scaled,) = bench.run(encoder(FEATURES), study(rows, "similarity", "scale_each_rater = true"))
    own = rows.groupby("participant")["dissimilarity"].transform(lambda r: (r - r.min()) / (r.max() - r.min()))
    assert scaled.headline.value == pytest.approx(spearmanr(APART, own).statistic)
    assert scaled.protocol != given.protocol


@pytest.mark.parametrize("differs", [True, False])
def test_an_unread_column_stops_only_if_its_raters_disagree(differs, study):
    others = ratings(APART[::-1] if differs else APART, seed=1).eval("participant = participant + 4")
    folder = study(pd.concat([ratings().assign(site="north"), others.assign(site="south")]), "similarity")
    if differs:
        with pytest.raises(bench.UsageError, match=r'.site. is not read.*group = "site" under \[columns\]'):
            read(folder)
    else:
        assert "Columns not used: site." in read(folder).notes


def test_where_the_sample_is_the_answer_the_headline_is_the_rank_correlation_of_the_margins(study, encoder):
    rows = matches()
    (result,) = bench.run(encoder(FEATURES), study(rows, "match_to_sample"))
    accuracy = (rows["choice"] == 1).to_numpy().reshape(6, -1).mean(axis=0)
    assert result.about.headline == "margin_r"
    assert result.headline.value == pytest.approx(spearmanr(APART, accuracy).statistic)
    assert result.measures["human_match"].value is None
    rows["sample"] = rows["sample"].mask(rows.index % len(PAIRS) == 0, "11.png")
    assert read(study(rows, "match_to_sample")).headline == "human_match"


@pytest.mark.parametrize(("share", "reason"), [(1, "margins do not differ"), (0.5, "not reliably above chance")])
def test_bare_choices_that_never_err_or_that_guess_get_no_margin_r(share, reason, study):
    (result,) = bench.run(Knows(share), study(matches(), "match_to_sample"))
    assert result.headline.value is None
    assert reason in result.headline.reason


def test_pictures_of_different_sizes_stop_until_the_folder_says_what_that_means(study):
    def pool(toml):
        folder = study({"option_1": ["a.png"], "option_2": ["b.png"], "answer": 1}, "which_has_more", toml, pictures=0)
        for name, side in (("a", 10), ("b", 20)):
            Image.new("L", (side, side), 0).save(folder / f"{name}.png")
        return sorted((np.asarray(image)[..., 0] for image in read(folder).pictures.pool.images()), key=np.sum)

    with pytest.raises(bench.UsageError, match=r"a\.png is 10 pixels long, and b\.png is 20"):
        pool("")
    assert {picture.shape for picture in pool('sizes = "fit"')} == {(10, 10), (20, 20)}
    kept = pool('sizes = "keep"\nbackground = "white"')
    assert {picture.shape for picture in kept} == {(20, 20)}
    assert [(picture == 0).sum() for picture in kept] == [400, 100]


def test_more_options_than_letters_are_refused(study):
    with pytest.raises(bench.UsageError, match="'option_27', and a trial holds up to 26 options"):
        read(study({f"option_{n + 1}": [f"{n}.png"] for n in range(30)} | {"answer": 1}))


@pytest.mark.parametrize("title", ["correct_answer", "corrAns", "correct_resp"])
def test_a_column_that_may_be_the_answer_stops_a_table_without_one(title, study):
    rows = matches().rename(columns={"answer": title})
    with pytest.raises(bench.UsageError, match=rf'Is that the answer\? Then add answer = "{title}"'):
        read(study(rows, "match_to_sample"))
    assert not read(study(rows, "match_to_sample", f'ignore = "{title}"')).has_answers


def test_the_folders_keep_and_columns_apply_to_later_people(study, encoder, tmp_path):
    rows = pd.concat([matches().assign(phase="test"), matches().assign(phase="practice", choice=2)])
    folder = study(
        rows.rename(columns={"choice": "key"}), "match_to_sample", '[columns]\nchoice="key"\n[keep]\nphase="test"'
    )
    (own,), (later,) = (bench.run(encoder(FEATURES), folder, human=human) for human in (None, folder / "trials.csv"))
    assert later.people.groups["people"].trials == len(matches())
    assert later.headline.value == own.headline.value
    matches().to_csv(tmp_path / "plain.csv", index=False)
    assert bench.run(encoder(FEATURES), folder, human=tmp_path / "plain.csv")[0].headline.value == own.headline.value


def test_a_later_table_cannot_give_a_trial_another_answer(study, tmp_path):
    matches().assign(answer=2).to_csv(tmp_path / "later.csv", index=False)
    with pytest.raises(bench.UsageError, match="no trial with these pictures and this answer"):
        bench.run("pixels", study(matches(), "match_to_sample"), human=tmp_path / "later.csv")


def test_of_many_missing_pictures_the_first_are_named_and_the_rest_counted(study):
    folder = study({"option_1": range(100), "option_2": range(100, 200), "answer": 1}, "which_has_more", pictures=0)
    with pytest.raises(bench.UsageError, match="190 more cannot be read") as refusal:
        read(folder)
    assert len(str(refusal.value).splitlines()) == 12


def test_a_tiff_of_32_bits_is_refused_though_its_values_end_at_255(study):
    folder = study({"option_1": ["0.png"], "option_2": ["deep.tif"], "answer": 1}, "which_has_more")
    Image.fromarray(np.arange(64, dtype=np.int32).reshape(8, 8) * 4).save(folder / "deep.tif")
    with pytest.raises(bench.UsageError, match=r"deep\.tif holds 32-bit pixels"):
        read(folder)
