import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from lipband import _core
from lipband.reference import samplers as twin

DRAWS = 400_000
LEVEL = 1e-4

BINOMIALS = [
    *[(plays, chance) for plays in (1, 2, 19, 20, 21, 128, 1000) for chance in (0.01, 0.3, 0.5, 0.97)],
    *[(10**6, chance) for chance in (1e-7, 9.9e-6, 1.01e-5, 0.37)],
    *[(10**15, chance) for chance in (1e-17, 3e-15, 1.1e-14, 1e-12, 1e-7, 0.37, 0.5, 1 - 2**-45, 1 - 2**-53)],
]
HALVES = [
    *[(half, successes) for half in (1, 2, 3) for successes in range(1, 2 * half)],
    *[(128, successes) for successes in (1, 2, 3, 7, 26, 31, 127, 128, 129, 250, 255)],
    *[(2**20, successes) for successes in (1, 40, 1001, 2**20, 2**21 - 5)],
    *[(5 * 10**14, s) for s in (1, 4, 33, 10**6 + 1, 10**12, 37 * 10**13, 5 * 10**14, 10**15 - 12)],
]


def fits(draws, mean, variance, step_ratio, least, most):
    """A chi-squared p-value. Narrow laws are built exactly, from P(k + 1) / P(k); wide ones are normal."""
    spread = math.sqrt(variance)
    if spread > 3000:  # the skewness is under 1/3000, far below what these draws can show
        edges = stats.norm.ppf(np.linspace(0, 1, 201))
        return stats.chisquare(np.histogram((draws - int(mean) - float(mean % 1)) / spread, edges)[0]).pvalue
    first, last = max(least, int(mean - 9 * spread - 25)), min(most, int(mean + 9 * spread + 25))
    logs = np.cumsum([0.0, *(math.log(step_ratio(k)) for k in range(first, last))])
    weights = np.exp(logs - logs.max())
    expected = len(draws) * weights / weights.sum()
    seen = np.bincount(draws - first, minlength=len(expected))
    bins = np.minimum((expected.cumsum() - expected / 2) * 200 // len(draws), 199).astype(int)
    bins[(expected.cumsum() < 200) & (bins == 0)] = 200  # the far tails get bins of their own
    bins[(expected[::-1].cumsum()[::-1] < 200) & (bins == 199)] = 201
    expected, seen = np.bincount(bins, expected), np.bincount(bins, seen)
    used = expected > 5
    return stats.chi2.sf(np.sum((seen - expected)[used] ** 2 / expected[used]), used.sum() - 1)


def binomial_fit(draws, plays, chance):
    mean, odds = plays * Fraction(chance), chance / (1 - chance)
    return fits(draws, mean, mean * (1 - chance), lambda k: (plays - k) / (k + 1) * odds, 0, plays)


@pytest.mark.parametrize(("plays", "chance"), BINOMIALS)
def test_binomial_distribution(plays, chance):
    assert binomial_fit(_core.sample_binomial(plays % 997, DRAWS, plays, chance), plays, chance) > LEVEL


@pytest.mark.parametrize(("half", "successes"), HALVES)
def test_left_half_distribution(half, successes):
    draws = _core.sample_left_half(successes % 991, DRAWS, half, successes)
    variance = successes * (2 * half - successes) / (4 * (2 * half - 1))

    def ratio(k):
        return (half - k) * (successes - k) / ((k + 1) * (half - successes + k + 1))

    least, most = max(0, successes - half), min(half, successes)
    assert fits(draws, Fraction(successes, 2), variance, ratio, least, most) > LEVEL


@pytest.mark.parametrize(("plays", "chance", "wrong"), [(128, 0.3, 0.301), (10**15, 0.37, 0.37 + 4e-10)])
def test_the_fit_notices_a_small_bias(plays, chance, wrong):
    assert binomial_fit(_core.sample_binomial(0, DRAWS, plays, wrong), plays, chance) < LEVEL


def test_the_last_digits_of_huge_draws_are_uniform():
    for draws in (
        _core.sample_binomial(1, DRAWS, 10**15, 0.37),
        _core.sample_left_half(1, DRAWS, 2**48, 2**47),
    ):
        assert stats.chisquare(np.bincount(draws % 64)).pvalue > LEVEL


def test_certain_outcomes():
    assert _core.sample_binomial(0, 5, 10**15, 0.0).tolist() == [0] * 5
    assert _core.sample_binomial(0, 5, 10**15, 5e-324).tolist() == [0] * 5
    assert _core.sample_binomial(0, 5, 10**15, 1.0).tolist() == [10**15] * 5
    assert _core.sample_left_half(0, 5, 64, 0).tolist() == [0] * 5
    assert _core.sample_left_half(0, 5, 64, 128).tolist() == [64] * 5


@pytest.mark.parametrize(
    ("kernel", "sampler", "cases"),
    [(_core.sample_binomial, twin.binomial, BINOMIALS), (_core.sample_left_half, twin.left_half, HALVES)],
)
def test_twins_draw_the_same(kernel, sampler, cases):
    for case in cases:
        expected = [sampler(twin.Stream(twin.branch(7, i)), *case) for i in range(500)]
        assert kernel(7, 500, *case).tolist() == expected, case


@pytest.mark.parametrize(("half", "successes"), HALVES)
def test_draws_side_by_side_are_those_made_one_by_one(half, successes):
    tried = _core.try_left_halves(7, DRAWS, half, successes)
    settled = np.isfinite(tried)
    np.testing.assert_array_equal(tried[settled], _core.sample_left_half(7, DRAWS, half, successes)[settled])
    if min(successes, 2 * half - successes) > 100:
        assert settled.mean() > 0.8


@pytest.mark.parametrize("z", [1, 1.5, 15.5, 16, 300, 1e6 + 0.5, 5e14])
def test_log_gamma_rise_against_a_sum(z):
    expected = math.fsum(math.log1p(j / z) for j in range(5000))
    assert twin.log_gamma_rise(z, 5000) == pytest.approx(expected, rel=1e-12, abs=1e-11)
