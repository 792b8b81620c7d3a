import numpy as np
import pytest
from scipy import stats as reference

from bench.api import stats


def test_r_its_interval_and_its_p_agree_with_scipy():
    x, y = np.random.default_rng(0).normal(size=(2, 11))
    ours, theirs = stats.correlation(x, x + y), reference.pearsonr(x, x + y)
    assert [ours.value, ours.p, ours.low, ours.high] == pytest.approx([*theirs, *theirs.confidence_interval()])


def test_partial_r_follows_the_textbook_formula():
    rng = np.random.default_rng(1)
    x, y, z = rng.normal(size=(3, 30)) + rng.normal(size=30)
    (_, xy, xz), (_, _, yz), _ = np.corrcoef([x, y, z])
    assert stats.correlation(x, y, z).value == pytest.approx((xy - xz * yz) / np.sqrt((1 - xz**2) * (1 - yz**2)))


def test_weights_equal_repeating_the_points():
    rng = np.random.default_rng(2)
    x, y, z = rng.normal(size=(3, 20))
    counts = stats.resample_counts(rng, 20, 3)
    repeated = [stats.pearson(*(np.repeat(v, c) for v in (x, y)), controls=np.repeat(z, c)) for c in counts.astype(int)]
    assert stats.pearson(x, y, counts, z) == pytest.approx(np.array(repeated))


def test_a_constant_and_what_a_control_explains_entirely_are_undefined():
    x = np.arange(10.0)
    for measure in (stats.correlation(np.full(10, 0.1) + 1e-17 * x, x), stats.correlation(1e6 * x, x**2, x)):
        assert measure.value is None
        assert "constant" in measure.reason


def test_an_expanded_bootstrap_over_eleven_covers_what_a_plain_one_misses():
    rng = np.random.default_rng(3)
    counts, covered = stats.resample_counts(rng, 11), []
    for sample in rng.normal(size=(1500, 11)):
        found = [stats.bootstrap(sample.mean(), counts @ sample / 11, units) for units in (None, 11)]
        covered.append([measure.low <= 0 <= measure.high for measure in found])
    plain, expanded = np.mean(covered, axis=0)
    assert plain < 0.92 < 0.93 < expanded < 0.97


def test_wilsons_interval_agrees_with_scipy():
    ours = stats.proportion(7, 40)
    assert (ours.low, ours.high) == pytest.approx(reference.binomtest(7, 40).proportion_ci(method="wilson"))
