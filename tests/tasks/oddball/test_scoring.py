import numpy as np
import pandas as pd
import pytest

import bench
from bench.api import stats
from bench_oddball import human, measures, trials
from bench_oddball.shapes import VARIANTS
from bench_oddball.task import Oddball

TASK = Oddball()
QUICK = TASK.settings(quick=True)
KNOWN = human.shipped()


@pytest.fixture(scope="module")
def pool():
    return TASK.stimuli(QUICK)


def knowing(pool):
    """Features that tell the variants apart, and nothing else."""
    return np.eye(5)[pool.table["variant"].map(VARIANTS.index)]


def erring(pool, rates):
    """An observer that misses a set share of each shape's trials."""

    def choose(features, shown):
        right = bench.Subject(features).odd_one_out(shown)
        missed = np.arange(len(shown)) < rates[pool.table["shape"][shown[0, 0]]] * len(shown)
        return np.where(missed[:, None], np.roll(right, 1, axis=1), right)

    return bench.Subject(knowing(pool), {"odd_one_out": bench.Decision("erring", choose, str)})


def test_a_perfect_observer(pool):
    found = TASK.score(bench.Subject(knowing(pool)), pool, QUICK).measures
    assert (found["accuracy"].value, found["human_r"].value, found["human_match"].value) == (1, None, 0)
    assert "constant" in found["human_match"].reason


def test_a_constant_observer(pool):
    found = TASK.score(bench.Subject(np.ones((len(pool), 3))), pool, QUICK).measures
    assert found["accuracy"].value == pytest.approx(1 / 6)
    assert [name for name, measure in found.items() if measure.value is not None] == ["human_match", "accuracy"]


def test_random_and_first_picking_observers_score_chance(pool):
    first = {"odd_one_out": bench.Decision("first", lambda _, shown: np.ones(shown.shape).cumsum(1) == 1, str)}
    noise = np.random.default_rng(0).normal(size=(len(pool), 256))
    for subject in (bench.Subject(noise), bench.Subject(noise, first)):
        found = TASK.score(subject, pool, QUICK).measures
        assert found["accuracy"].value == pytest.approx(1 / 6, abs=0.02)
        assert found["human_match"].value == pytest.approx(0, abs=0.03)


def test_an_observer_that_makes_peoples_errors(pool):
    found = TASK.score(erring(pool, KNOWN["adult_error"]), pool, QUICK).measures
    values = [found[name].value for name in ("human_match", "human_partial_r", "baboon_r", "regularity_r", "accuracy")]
    assert values == pytest.approx([1, 1, 0.48, 0.88, 0.77], abs=0.005)
    assert found["regularity_r"].p < 0.001


def test_peoples_pattern_near_chance_wins_little(pool):
    found = TASK.score(erring(pool, 0.75 + KNOWN["adult_error"] / 10), pool, QUICK).measures
    assert (found["human_r"].value, found["human_match"].value) == pytest.approx((1, 0.1), abs=0.005)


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


def test_full_trials_deal_every_scale_and_rotation_once():
    table = pd.MultiIndex.from_product([["kite"], VARIANTS, trials.SCALES, trials.ROTATIONS])
    table = table.to_frame(index=False, name=["shape", "variant", "scale", "rotation"])
    dealt = trials.deal(table, "kite", TASK.settings())
    for column in ("scale", "rotation"):
        assert (np.sort(table[column].to_numpy()[dealt.images]) == table[column].unique()).all()
    deviant = table["variant"].map(VARIANTS.index).to_numpy()[dealt.images]
    odd = deviant[np.arange(100_000), dealt.odd]
    assert ((deviant == odd[:, None]).sum(axis=1) == 1).all()
    assert ((odd > 0) == (dealt.condition < 4)).all()
    assert (odd > 0).mean() == 0.5
    assert np.bincount(dealt.odd) / 100_000 == pytest.approx([1 / 6] * 6, abs=0.005)


def test_single_trials_add_up_to_the_counts(pool):
    score = TASK.score(bench.Subject(np.random.default_rng(0).normal(size=(len(pool), 8))), pool, QUICK)
    single = score.trials()
    assert (1 - single["correct"]).sum() == pytest.approx(score.responses["errors"].sum())
    assert ((single["choice"] == single["odd"]) == (single["correct"] == 1)).all()


@pytest.mark.parametrize(("rho", "error"), [(0, 0.6), (0.5, 0.6), (0.85, 0.3)])
def test_the_intervals_cover_the_truth_over_samples_of_eleven_shapes(rho, error):
    rng, covered = np.random.default_rng(0), []
    truths = (rho * measures.level(1 - error, 0.77), rho, 1 - error)
    for _ in range(400):
        adults, own = rng.normal(size=(2, 11))
        errors = error + 0.07 * (rho * adults + np.sqrt(1 - rho**2) * own)
        found = (
            measures.human_match(errors, adults, 0.77, rng),
            stats.correlation(errors, adults),
            stats.mean_interval(1 - errors),
        )
        covered.append([m.low <= truth <= m.high for m, truth in zip(found, truths, strict=True)])
    assert np.mean(covered, axis=0) == pytest.approx([0.95] * 3, abs=0.03)


def test_a_labs_table_replaces_the_adults(pool, tmp_path):
    rates = KNOWN["baboon_error"].iloc[::-1].iloc[:8]
    rows = "".join(f"{shape.upper()};{100 * rate:.2f}\n".replace(".", ",") for shape, rate in rates.items())
    (tmp_path / "h.csv").write_text(f"Our children\nShape;Adult error\n{rows}", encoding="utf-8-sig")
    settings = TASK.settings(quick=True, human=TASK.read_human(tmp_path / "h.csv"))
    found = TASK.score(erring(pool, KNOWN["baboon_error"]), pool, settings).measures
    assert (found["human_match"].value, found["human_r"].n) == (pytest.approx(1, abs=0.005), 8)


@pytest.mark.parametrize(("shapes", "cause"), [(["kite"] * 5, "line 3: kite stands twice"), (["kite"], "5 or more")])
def test_a_table_that_cannot_be_used_says_why(shapes, cause, tmp_path):
    (tmp_path / "h.csv").write_text("shape,adult_error\n" + "".join(f"{shape},0.2\n" for shape in shapes))
    with pytest.raises(bench.BenchError, match=cause):
        TASK.read_human(tmp_path / "h.csv")
