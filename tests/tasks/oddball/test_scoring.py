import os
from io import BytesIO
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import bench
from bench.api import stats
from bench.api.people import Group, Reported
from bench.humans.matching import error_rates, level_times_pattern
from bench_oddball import drawing, human, matching, measures
from bench_oddball.counts import Counts
from bench_oddball.design import CONDITIONS, SHAPES, VARIANTS
from bench_oddball.task import Oddball
from toys import measured, people_in, scored

TASK = Oddball()
SETTINGS = TASK.settings()
RUNS = int(os.environ.get("COVERAGE_RUNS", "120"))
KNOWN, GROUPS = human.shipped(), human.published().groups
GRID = pd.MultiIndex.from_product(CONDITIONS.values(), names=CONDITIONS).to_frame(index=False)


@pytest.fixture(scope="module")
def pool():
    """The whole pool's table, with no pixels."""
    table = pd.DataFrame(drawing.rows())
    return bench.Stimuli(table, list(table["file"]), [b""] * len(table))


@pytest.fixture(autouse=True)
def _fewer_trials(monkeypatch):
    monkeypatch.setattr("bench_oddball.trials.TRIALS", 4800)


def knowing(pool):
    """Features that tell the variants apart, and nothing else."""
    return np.eye(5)[pool.table["variant"].map(VARIANTS.index)]


def counted(errors, trials=12_500):
    return GRID.assign(trials=trials, correct=trials * (1 - np.asarray(errors)))


def erring(errors, settings=SETTINGS):
    """The score of an observer with these error rates in the 88 conditions."""
    return measured(TASK, bench.Responses.from_counts(counted(errors), 1 / 6), settings)


def errors_of(group):
    """A group's own error rates, and their mean in the conditions that it never saw."""
    rates = error_rates(GROUPS[group].trials, list(CONDITIONS))
    return rates.reindex(pd.MultiIndex.from_frame(GRID)).fillna(rates.mean()).to_numpy()


def by_shape(rates):
    return GRID["shape"].map(rates).to_numpy()


def test_a_perfect_observer(pool):
    found = scored(TASK, bench.Subject(knowing(pool)), pool, SETTINGS).measures
    assert found["accuracy"].value == 1
    assert found["human_r"].value is None
    assert found["human_match"].value == 0
    assert "constant" in found["human_match"].reason


def test_a_constant_observer(pool):
    found = scored(TASK, bench.Subject(np.ones((len(pool), 3))), pool, SETTINGS).measures
    assert found["accuracy"].value == pytest.approx(1 / 6)
    assert [name for name, measure in found.items() if measure.value is not None] == ["human_match", "accuracy"]


def test_random_and_first_picking_observers_score_chance(pool):
    first = {"odd_one_out": bench.Decision("first", lambda _, shown: np.ones(shown.shape).cumsum(1) == 1, str)}
    noise = np.random.default_rng(0).normal(size=(len(pool), 256))
    for subject in (bench.Subject(noise), bench.Subject(noise, first)):
        found = scored(TASK, subject, pool, SETTINGS).measures
        assert found["accuracy"].value == pytest.approx(1 / 6, abs=0.02)
        assert found["human_match"].value == pytest.approx(0, abs=0.03)


def test_an_observer_that_makes_adults_errors_by_shape():
    found = erring(by_shape(KNOWN["adult_error"])).measures
    values = [found[name].value for name in ("human_r", "human_partial_r", "baboon_r", "regularity_r", "accuracy")]
    assert values == pytest.approx([1, 1, 0.48, 0.88, 0.77], abs=0.005)
    assert found["regularity_r"].p < 0.001
    assert found["condition_r"].value < 0.8  # The shapes alone leave much of adults' pattern out.


@pytest.mark.parametrize("group", GROUPS)
def test_an_observer_built_from_a_groups_errors_matches_that_group_best(group):
    found = erring(errors_of(group)).breakdowns
    for name in ("human_match_by_group", "condition_r_by_group", "shared_r_by_group"):
        values = {each: measure.value for each, measure in found[name].items()}
        assert max(values, key=values.get) == group
        assert values[group] == pytest.approx(1, abs=0.01)


def test_the_groups_correlate_with_adults_as_published():
    found = erring(errors_of("adults"))
    assert found.measures["human_match"].value == pytest.approx(1, abs=0.005)
    expected = {"adults": 1, "first_graders": 0.81, "preschoolers": 0.77, "himba_adults": 0.68, "baboons": 0.23}
    assert {g: m.value for g, m in found.breakdowns["condition_r_by_group"].items()} == pytest.approx(
        expected, abs=0.005
    )
    assert {m.n for m in found.breakdowns["shared_r_by_group"].values()} == {44}


def test_adults_pattern_near_chance_wins_little():
    found = erring(0.75 + errors_of("adults") / 10).measures
    assert found["condition_r"].value == pytest.approx(1, abs=0.005)
    assert found["human_match"].value == pytest.approx(0.1, abs=0.005)


def test_embeddings_laid_out_as_people_search_score_1():
    pairs = human.search_dissimilarity()
    apart = pairs.pivot(index="shape_a", columns="shape_b", values="dissimilarity").reindex(
        KNOWN.index, columns=KNOWN.index
    )
    # A constant added to every distance makes them Euclidean, and changes no r.
    squared = ((apart.fillna(0) + apart.fillna(0).T).to_numpy() + 1 - np.eye(11)) ** 2
    centring = np.eye(11) - 1 / 11
    sizes, axes = np.linalg.eigh(-centring @ squared @ centring / 2)
    means = pd.DataFrame(axes * np.sqrt(sizes.clip(0)), KNOWN.index)
    assert measures.search_rsa(means, stats.resample_counts(np.random.default_rng(0), 11)).value == pytest.approx(1)


def test_trials_deal_every_scale_and_rotation_once(pool):
    dealt = TASK.deal(pool, SETTINGS)
    shown = {
        column: pool.table[column].to_numpy()[dealt.options] for column in ("shape", "scale", "rotation", "variant")
    }
    for column in ("scale", "rotation"):
        assert (np.sort(shown[column]) == pool.table[column].unique()).all()
    odd, conditions = shown["variant"][np.arange(len(dealt)), dealt.answers], dealt.conditions
    assert ((shown["variant"] == odd[:, None]).sum(axis=1) == 1).all()
    assert (odd == np.where(conditions["display"] == "canonical", conditions["deviant"], "reference")).all()
    assert (shown["shape"] == conditions[["shape"]].to_numpy()).all()
    assert set(conditions.value_counts()) == {600}
    assert np.bincount(dealt.answers) / len(dealt) == pytest.approx([1 / 6] * 6, abs=0.006)


def test_single_trials_add_up_to_the_counts(pool):
    score = scored(TASK, bench.Subject(np.random.default_rng(0).normal(size=(len(pool), 8))), pool, SETTINGS)
    single = score.trials()
    assert len(score.responses) == 88
    assert single["correct"].sum() == score.responses["correct"].sum()
    assert ((single["choice"].astype(str) == single["answer"].astype(str)) == (single["correct"] == 1)).all()


def test_quick_trials_deal_every_scale_and_rotation_once_from_half_the_views():
    table = pd.DataFrame(drawing.rows(quick=True))
    dealt = TASK.deal(bench.Stimuli(table, list(table["file"]), [b""] * len(table)), TASK.settings(quick=True))
    assert len(table) == 990
    assert len(np.unique(dealt.options)) == 990
    assert dealt.options.min() == 0
    for column in ("scale", "rotation"):
        assert (np.diff(np.sort(table[column].to_numpy()[dealt.options])) > 0).all()


def simulated(rng, likeness, count):
    """The shapes stay; the deviants, 117 adults and the subject's trials are drawn afresh."""
    shapes = by_shape(KNOWN["adult_error"]) - 0.23
    pairs = rng.normal(size=(2, 11, 1, 4)) + rng.normal(size=(2, 11, 2, 4))
    shared, own = 0.06 * pairs.reshape(2, -1)
    theirs = np.clip(0.27 + shapes + shared, 0.01, 0.99)
    errors = np.clip(0.5 + likeness * (shapes + shared) + own, 0.01, 0.99)
    adults = Group("adults", counted(rng.binomial(117, theirs) / 117, 117), Reported(117, 0.77, 1))
    sampled = counted(rng.binomial(count, errors) / count, count)
    return matching.match(Counts.of(sampled), adults, SETTINGS), matching.match(
        Counts.of(counted(errors)), adults, SETTINGS
    )


@pytest.mark.parametrize(("likeness", "count"), [(0, 12_500), (0.3, 12_500), (1, 12_500), (1, 10)])
def test_the_intervals_hold_what_fresh_deviants_people_and_endless_trials_give(likeness, count):
    rng = np.random.default_rng(0)
    found, endless = zip(*(simulated(rng, likeness, count) for _ in range(RUNS)), strict=True)
    for name in ("condition_r", "human_match"):
        truth = np.mean([each.measures[name].value for each in endless])
        covered = np.mean([each.measures[name].low <= truth <= each.measures[name].high for each in found])
        print(f"\n{name}: likeness {likeness}, {count} trials a condition: truth {truth:.2f}, covered {covered:.3f}")
        assert 0.9 <= covered <= (0.995 if count > 10 else 1)


@pytest.mark.parametrize(("rho", "error"), [(0, 0.6), (0.5, 0.6), (0.85, 0.3)])
def test_the_intervals_over_shapes_cover_the_truth_over_samples_of_eleven(rho, error):
    rng, covered = np.random.default_rng(0), []
    truths = (rho * stats.level(1 - error, 1 / 6, 0.77), rho, 1 - error)
    for _ in range(400):
        adults, own = rng.normal(size=(2, 11))
        errors = error + 0.07 * (rho * adults + np.sqrt(1 - rho**2) * own)
        found = (
            level_times_pattern(errors, 0.23 + 0.01 * (adults - adults.mean()), chance=1 / 6, rng=rng).measures[
                "human_match"
            ],
            stats.correlation(errors, adults),
            stats.mean_interval(1 - errors),
        )
        covered.append([m.low <= truth <= m.high for m, truth in zip(found, truths, strict=True)])
    assert np.mean(covered, axis=0) == pytest.approx([0.95] * 3, abs=0.03)


@pytest.fixture
def table(tmp_path):
    def read(content):
        (tmp_path / "h.csv").write_text(content if isinstance(content, str) else content.to_csv(index=False))
        return TASK.settings(humans=people_in(tmp_path / "h.csv", TASK))

    return read


def test_a_labs_means_by_shape_replace_the_adults(table):
    rates = KNOWN["baboon_error"].iloc[::-1].iloc[:8]
    rows = "".join(f"{shape.upper()};{100 * rate:.2f}\n".replace(".", ",") for shape, rate in rates.items())
    score = erring(by_shape(KNOWN["baboon_error"]), table(f"Our children\nShape;Adult error\n{rows}"))
    found = score.measures
    assert found["human_match"].value == pytest.approx(1, abs=0.005)
    assert found["human_r"].n == 8
    assert found["human_match"].n == 8
    assert list(score.people.groups) == ["adults"]


def test_the_studys_own_trials_give_the_shipped_figures_and_their_ceilings(originals):
    own = TASK.settings(humans=people_in(originals / "oddball" / "trials.csv", TASK))
    theirs, ours = (erring(errors_of("preschoolers"), settings).breakdowns for settings in (own, SETTINGS))
    assert theirs["condition_r_by_group"] == ours["condition_r_by_group"]
    for group, ceiling in ours["ceiling_by_group"].items():
        found = theirs["ceiling_by_group"][group]
        assert found.value == pytest.approx(ceiling.value, abs=0.01)
        assert found.n == ceiling.n


def counts_as(group, name):
    return GROUPS[group].trials.assign(group=name).drop(columns="correct")


def test_a_group_with_too_few_shapes_has_no_match_and_says_so(table):
    headline = erring(errors_of("adults"), table("shape,correct\nkite,1\nsquare,0\n")).measures["human_match"]
    assert headline.value is None
    assert "only 2 conditions" in headline.reason


def test_a_group_is_matched_only_on_the_displays_that_it_saw(table):
    errors = np.where(GRID["display"] == "canonical", errors_of("preschoolers"), 0.9 - errors_of("adults"))
    found = erring(errors, table(counts_as("preschoolers", "adults"))).measures
    assert [found[name].value for name in ("human_match", "human_r")] == pytest.approx([1, 1])


def test_a_group_that_is_never_wrong_has_no_pattern_to_match(table):
    headline = erring(errors_of("adults"), table(GRID.assign(correct=1))).measures["human_match"]
    assert headline.value is None
    assert "no pattern" in headline.reason


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("shape,adult_error\n" + "kite,0.2\n" * 5, "line 3: this shape stands twice"),
        ("shape,adult_error,baboon_errors\nkite,0.2,0.3\n", "Did you mean baboon_error"),
        ("shape,right\nkite,1\n", "shape, adult_error; or shape, correct"),
        ("shape,deviant,correct\nkite,turned,1\n", "line 2.*Did you mean turned_up"),
        ("shape,trials,correct\n" + "".join(f"{s},{n},1\n" for n, s in enumerate(SHAPES, 1)), "--ignore trials"),
        ("group,shape,correct\na,kite,1\n,kite,1\n", "line 3: group is empty"),
    ],
)
def test_a_table_that_cannot_be_used_says_why(text, cause, table):
    with pytest.raises(bench.BenchError, match=cause):
        table(text)


def test_the_figure_places_a_model_among_the_groups():
    score = erring(errors_of("first_graders"))
    figure = next(iter(TASK.figures([SimpleNamespace(model="_$\\bad{$", **vars(score))]).values()))
    figure.savefig(BytesIO(), dpi=20)
    named = {line.get_label(): tuple(line.get_xydata()[0]) for line in figure.axes[0].lines}
    (model,) = (tuple(line.get_xydata()[0]) for line in figure.axes[0].lines if line.get_marker() == "o")
    assert model == named["first graders"] == pytest.approx((0.517, 0.81), abs=0.005)
