import os

import numpy as np
import pandas as pd
import pytest

import bench
from bench.api import stats
from bench_dmts import embeddings, human, measures, trials
from bench_dmts.task import MatchToSample
from toys import measured, people_in, scored

TASK = MatchToSample()
SETTINGS = TASK.settings()
SHAPES = human.shipped_shapes()
RUNS = int(os.environ.get("COVERAGE_RUNS", "150"))
TABLE = pd.DataFrame(
    [{"file": role + shape, "role": role, "shape": shape} for role in ("option", "sample") for shape in SHAPES.index]
)
POOL = bench.Stimuli(TABLE, list(TABLE["file"]), [b""] * len(TABLE))
DEALT = TASK.deal(POOL, SETTINGS).without_longer_delays()
MAIN = DEALT[~DEALT.extra]
SLOW = ((SHAPES["choice_ms"] - SHAPES["choice_ms"].mean()) / SHAPES["choice_ms"].std()).to_numpy()


def score(options, settings=SETTINGS, **decisions):
    return scored(TASK, bench.Subject(np.concatenate([options, options]), decisions), POOL, settings)


def with_margins(dealt, margins):
    """Responses in which the target leads every distractor by so much."""
    return bench.Responses.from_scores(dealt, (np.arange(6) == dealt.answers[:, None]) * np.asarray(margins)[:, None])


def hardness(features):
    return embeddings.difficulty(
        bench.Subject(features).similarity(range(68)), human.distractor_counts().to_numpy(float)
    )


def test_sampled_trials_keep_the_human_counts_exactly():
    assert np.array_equal(trials.meetings(trials.from_counts(SETTINGS)), human.distractor_counts())
    assert (np.diff(np.sort(DEALT.options)) > 0).all()
    assert (DEALT.options[np.arange(len(DEALT)), DEALT.answers] == DEALT.samples - 68).all()
    assert np.bincount(MAIN.answers) / 8500 == pytest.approx([1 / 6] * 6, abs=0.015)
    assert DEALT.extra.sum() == 155


def test_a_perfect_observer_whose_every_choice_is_as_easy():
    found = score(np.eye(68)).measures
    assert found["accuracy"].value == 1
    assert found["confusion_match"].value == pytest.approx(1 / 5)
    assert [found[name].value for name in ("human_match", "margin_r", "choice_time_r")] == [None] * 3


def test_a_constant_observer():
    found = score(np.ones((68, 4))).measures
    assert found["accuracy"].value == pytest.approx(1 / 6)
    assert found["choice_time_r"].value is None
    assert "same embedding" in found["choice_time_r"].reason


def test_narrow_margins_where_people_are_slow_score_high_only_as_far_as_the_choices_are_right():
    targets = DEALT.samples - 68
    noise = np.random.default_rng(0).normal(0, 2, len(DEALT))
    right, mostly_wrong, reversed_ = (
        TASK.measure(with_margins(DEALT, margins), SETTINGS).measures
        for margins in (20 - SLOW[targets] + noise, -1.5 - SLOW[targets] + noise, 20 + SLOW[targets] + noise)
    )
    assert right["human_match"].value == pytest.approx(0.97, abs=0.03)
    assert reversed_["human_match"].value == pytest.approx(-0.97, abs=0.03)
    level = (mostly_wrong["accuracy"].value - 1 / 6) / (0.982 - 1 / 6)
    assert mostly_wrong["margin_r"].value == pytest.approx(right["margin_r"].value)
    assert level == pytest.approx(0.1, abs=0.03)
    assert mostly_wrong["human_match"].value == pytest.approx(level * right["margin_r"].value)


def test_bare_choices_have_a_headline_only_if_some_are_wrong():
    wrong = np.random.default_rng(0).random(len(DEALT)) < 0.2 + 0.07 * SLOW[DEALT.samples - 68]
    erring, perfect = (
        TASK.measure(bench.Responses.from_choices(DEALT, (DEALT.answers + errs) % 6), SETTINGS).measures
        for errs in (wrong, 0)
    )
    assert erring["margin_r"].value > 0.75
    assert perfect["human_match"].value is None
    assert "never wrong" in perfect["human_match"].reason
    assert "bare choice" in erring["confusion_match"].reason


def test_an_observer_whose_runner_up_is_what_people_picked():
    picked = DEALT.options == trials.numbered(DEALT.conditions["picked"])[:, None]
    is_target = np.arange(6) == DEALT.answers[:, None]
    for sign, expected in ((1, 1), (-1, 0)):
        found = measures.confusion_match(bench.Responses.from_scores(DEALT, 2 * is_target + sign * picked))
        assert found.value == expected
        assert found.n == 155


def test_a_models_own_decision_makes_its_headline():
    def choose(features, samples, options, delay):
        return (options == samples[:, None] - 68) * (10 - SLOW[samples - 68])[:, None]

    features = np.random.default_rng(0).normal(size=(68, 9))
    plain, own = score(features).measures, score(features, match_to_sample=bench.Decision("own", choose, str)).measures
    assert own["human_match"].value > 0.85
    assert abs(plain["human_match"].value) < 0.4
    assert own["choice_time_r"] == plain["choice_time_r"]


def test_a_random_observers_accuracy_interval_covers_chance():
    rng, covered = np.random.default_rng(0), []
    for _ in range(RUNS):
        responses = bench.Subject(rng.normal(size=(136, 32))).respond(MAIN, POOL)
        found = measures.with_accuracy(bench.Score({}), responses).measures["accuracy"]
        covered.append(found.low <= 1 / 6 <= found.high)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.04)


@pytest.mark.parametrize("likeness", [0, 0.5])
def test_the_headlines_interval_holds_what_fresh_shapes_give(likeness, monkeypatch):
    rng, found = np.random.default_rng(0), []
    for _ in range(RUNS):
        slow, own = rng.normal(size=(2, 68))
        monkeypatch.setattr(human, "shapes_of", lambda _, slow=slow: SHAPES.assign(choice_ms=slow))
        ease = 1.5 - likeness * slow - np.sqrt(1 - likeness**2) * own
        margins = ease[MAIN.samples - 68] + rng.normal(size=len(MAIN))
        found.append(measures.match(with_margins(MAIN, margins), None, SETTINGS))
    for name in ("margin_r", "human_match"):
        each = [one.measures[name] for one in found]
        covered = np.mean([m.low <= np.mean([m.value for m in each]) <= m.high for m in each])
        print(f"\n{name}: likeness {likeness}: covered {covered:.3f}")
        assert covered == pytest.approx(0.95, abs=0.04)


def test_the_confusions_interval_covers_a_random_observers_chance():
    rng, wrong = np.random.default_rng(0), DEALT[DEALT.extra]
    found = [
        measures.confusion_match(bench.Subject(rng.normal(size=(136, 32))).respond(wrong, POOL)) for _ in range(RUNS)
    ]
    covered = np.mean([m.low <= 1 / 5 <= m.high for m in found])
    print(f"\nconfusion_match: covered {covered:.3f}")
    assert covered == pytest.approx(0.95, abs=0.04)


# Shapes are each other's distractors. Where only that shared noise sets them apart, the interval is a little narrow.
@pytest.mark.parametrize(("own_spread", "signal", "least"), [(0, 0, 0.89), (0.3, 0, 0.92), (0.2, 0.25, 0.92)])
def test_choice_time_rs_interval_covers_the_truth(own_spread, signal, least):
    rng, found = np.random.default_rng(1), []
    for _ in range(300):
        spread = np.exp(own_spread * rng.normal(size=(68, 1)) - signal * SLOW[:, None])
        hard = hardness(5 + spread * rng.normal(size=(68, 32)))
        found.append(embeddings.link(SHAPES.assign(difficulty=hard), "choice_ms"))
    truth = np.mean([r.value for r in found]) if signal else 0
    assert least <= np.mean([r.low <= truth <= r.high for r in found]) <= 0.98


def test_difficulty_is_the_mean_sum_of_inverse_distances():
    rows = pd.DataFrame([[0, 1, 2, 3, 4, 5], [6, 1, 2, 3, 4, 0]], columns=human.OPTIONS)
    met = trials.meetings(rows.assign(target="s01"))
    found = embeddings.difficulty(np.outer(np.arange(68.0), np.arange(68.0)), met)
    assert found[0] == pytest.approx(1 + 1 / 2 + 1 / 3 + 1 / 4 + (1 / 5 + 1 / 6) / 2)
    assert np.isnan(found[1:]).all()


def test_an_observer_that_finds_hard_what_people_are_slow_on():
    wanted, spread = 10 + SHAPES["choice_ms"].to_numpy() / 1000, np.full(68, 0.3)
    for _ in range(150):
        features = np.column_stack([np.ones(68), np.diag(spread)])
        spread *= (hardness(features) / wanted) ** 0.8
    assert score(features).measures["choice_time_r"].value > 0.99


def test_grey_level_alone_explains_nothing():
    assert embeddings.link(SHAPES.assign(difficulty=3 + SHAPES["grey"] ** 2), "choice_ms").value is None


def test_the_reference_for_program_length_follows_from_the_data():
    found = embeddings.link(SHAPES.assign(difficulty=SHAPES["mdl"]), "choice_ms")
    assert found.value == pytest.approx(TASK.measures["choice_time_r"].references["program length"], abs=0.005)


def test_a_model_with_a_memory_is_tested_at_longer_delays():
    def choose(features, samples, options, delay):
        return (options == samples[:, None] - 68) * (delay < 10)

    found = score(np.eye(68), match_to_sample=bench.Decision("forgets", choose, str)).breakdowns["accuracy_by_delay"]
    assert {delay: m.value for delay, m in found.items()} == pytest.approx(
        {"3": 1, "5": 1, "10": 1 / 6, "15": 1 / 6, "20": 1 / 6}
    )


def test_the_human_trials_give_the_shipped_times_and_counts(originals):
    table = people_in(originals / "dmts" / "trials.csv", TASK)
    assert len(table.trials) == 8500
    assert len(table.groups["people"].trials) == 7630
    assert np.array_equal(trials.meetings(table.trials), human.distractor_counts())
    pd.testing.assert_frame_equal(human.shapes_of(table.groups["people"]), SHAPES, atol=0.51)
    features = np.random.default_rng(0).normal(size=(68, 9))
    theirs, ours = score(features, TASK.settings(humans=table)), score(features)
    assert theirs.measures["mdl_r"] == ours.measures["mdl_r"]
    ceiling = theirs.breakdowns["ceiling_by_group"]["people"].value
    assert ceiling == pytest.approx(TASK.measures["margin_r"].ceiling, abs=0.005)


@pytest.fixture
def lab():
    names = np.array(SHAPES.index)
    rows = [[names[t], *names[t : t + 6], 900.5 + 7 * t, 1] for t in range(12)] + [["s01", *names[:6], 9999.5, 0]]
    return pd.DataFrame(rows, columns=["target", *human.CHOICES, "choice_ms", "trial_kept"])


def test_a_labs_trials_read_the_same_from_a_european_spreadsheet(lab, tmp_path):
    lab.to_csv(tmp_path / "clean.csv", index=False)
    lab[::-1].rename(columns=str.upper).to_csv(tmp_path / "saved.csv", sep=";", decimal=",", encoding="utf-8-sig")
    clean, saved = (people_in(tmp_path / name, TASK) for name in ("clean.csv", "saved.csv"))
    assert clean.digest == saved.digest
    found = score(np.random.default_rng(0).normal(size=(68, 9)), settings=TASK.settings(humans=clean))
    assert found.responses["trials"].sum() == 13
    assert found.details["choice_ms"][0] == 900.5
    assert found.measures["choice_time_r"].n == 12
    assert found.measures["encoding_time_r"].value is None


def test_columns_that_say_nothing_of_a_choice_do_not_stand_in_the_way(lab, tmp_path):
    lab.to_csv(tmp_path / "plain.csv", index=False)
    lab.assign(correct=lab["target"], response="f", response_time=900).to_csv(tmp_path / "more.csv", index=False)
    assert people_in(tmp_path / "plain.csv", TASK).digest == people_in(tmp_path / "more.csv", TASK).digest


def test_a_trial_without_its_target_is_refused_by_line(lab, tmp_path):
    lab.loc[3, "choice1"] = "s60"
    lab.to_csv(tmp_path / "h.csv", index=False)
    with pytest.raises(bench.BenchError, match="line 5: the target must be among the six choices"):
        people_in(tmp_path / "h.csv", TASK)


def test_each_group_is_matched_on_its_own_trials_and_times(tmp_path):
    rows = trials.from_counts(SETTINGS).groupby("target").head(12).reset_index(drop=True)
    rows[human.CHOICES] = SHAPES.index.to_numpy()[rows[human.OPTIONS]]
    slow, child = SLOW[trials.numbered(rows["target"])], rows.index % 2 == 1
    rows = rows.assign(
        group=np.where(child, "Children", "Adults"), participant=rows.index % 12, response=rows["target"]
    )
    rows.assign(choice_ms=2000 + 100 * np.where(child, -slow, slow)).to_csv(tmp_path / "h.csv", index=False)
    settings = TASK.settings(humans=people_in(tmp_path / "h.csv", TASK))
    dealt = TASK.deal(POOL, settings).without_longer_delays()
    both = measured(TASK, with_margins(dealt, 10 - SLOW[dealt.samples - 68]), settings)
    found = both.breakdowns
    ranked = float(stats.pearson(pd.Series(SLOW).rank(), SLOW, controls=human.grey_terms(SHAPES)))
    values = {name: {group: m.value for group, m in parts.items()} for name, parts in found.items()}
    assert values["human_match_by_group"] == pytest.approx({"Adults": ranked, "Children": -ranked})
    assert both.measures["human_match"].value == pytest.approx(ranked), "the children are no part of the headline"
    assert values["ceiling_by_group"] == pytest.approx({"Adults": 1, "Children": 1})
