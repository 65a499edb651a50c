import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from lipband import _core
from lipband.reference import table as twin
from lipband.reference.row_search import average_bounds

LEVEL = 1e-4


def table_of(chances, seed=0, normal=False, kind=_core.TreeTable):
    table = kind(lambda site: (0.0, 1.0, site[0]), seed, normal)
    for chance in chances:
        table.add((chance,))
    return table


def uniformised(draws, law):
    """Discrete draws, spread out so that they are uniform if the law is right."""
    jitter = np.random.default_rng(0).random(len(draws))
    return law.cdf(draws - 1) * (1 - jitter) + law.cdf(draws) * jitter


@pytest.mark.parametrize("normal", [False, True])
def test_twins_agree_in_any_order(normal):
    chances = [0, 1e-13, 0.01, 0.5, 0.9, 1]
    compiled, plain = (
        table_of(chances, 2**64 - 1, normal, kind) for kind in (_core.TreeTable, twin.TreeTable)
    )
    rng = np.random.default_rng(0)
    counts = [*range(300), 10**15, *(10 ** rng.uniform(2, 15, 200)).astype(int).tolist()]
    for count in rng.permutation(counts).tolist():
        for arm in range(len(chances)):
            assert compiled.total(arm, count) == plain.total(arm, count)


@pytest.mark.parametrize(
    ("start", "stop", "chance"),
    [
        (0, 1, 0.3),
        (3, 70, 0.9),
        (100, 300, 0.5),
        (0, 12_345, 0.001),
        (10**9, 10**9 + 50, 0.2),
        (10**14, 10**15, 2e-15),
        (10**15 - 1000, 10**15, 0.999),
        (7 * 10**14, 7 * 10**14 + 10**6, 0.37),
    ],
)
def test_any_stretch_of_a_row_is_binomial_and_independent_of_its_past(start, stop, chance):
    table = table_of([chance] * 10_000, seed=stop % 1000)
    before, after = np.array([[table.total(arm, start), table.total(arm, stop)] for arm in range(10_000)]).T
    assert (
        stats.kstest(uniformised(after - before, stats.binom(stop - start, chance)), "uniform").pvalue > LEVEL
    )
    if start:
        assert stats.pearsonr(before, after - before).pvalue > LEVEL


@pytest.mark.parametrize(
    ("start", "stop"), [(0, 1), (5, 31), (30, 35), (10**12, 10**12 + 3), (10**13, 10**15)]
)
def test_any_stretch_of_a_normal_row_is_normal_and_independent_of_its_past(start, stop):
    table = table_of([0] * 10_000, normal=True)
    before, after = np.array([[table.total(arm, start), table.total(arm, stop)] for arm in range(10_000)]).T
    assert stats.kstest((after - before) / math.sqrt(stop - start), "norm").pvalue > LEVEL
    if start:
        assert stats.pearsonr(before, after - before).pvalue > LEVEL


@pytest.mark.parametrize("start", [0, 10**15 - 10**5])
def test_successive_coins_show_no_pattern(start):
    table = table_of([0.5])
    coins = np.diff([table.total(0, start + play) for play in range(96_001)]).astype(int)
    assert set(coins) == {0, 1}
    assert stats.chisquare(np.bincount(coins.reshape(-1, 6) @ 2 ** np.arange(6))).pvalue > LEVEL
    by_place = coins.reshape(-1, 128).sum(axis=0)
    assert stats.chi2.sf(np.sum((by_place - 375) ** 2 / 187.5), 128) > LEVEL


def test_rows_and_seeds_are_unrelated():
    totals = np.array(
        [
            [table.total(arm, 999) for arm in range(2)]
            for table in (table_of([0.5] * 2, s) for s in range(1500))
        ]
    )
    assert stats.pearsonr(totals[:, 0], totals[:, 1]).pvalue > LEVEL
    assert stats.pearsonr(totals[1:, 0], totals[:-1, 0]).pvalue > LEVEL
    assert stats.pearsonr(totals[1:, 0], totals[:-1, 1]).pvalue > LEVEL


@pytest.mark.parametrize(
    ("chance", "normal"), [(0.5, False), (0.02, False), (0.999, False), (1, False), (0, True)]
)
def test_a_block_stays_within_its_bounds(chance, normal):
    table = table_of([chance], normal=normal)
    totals = np.array([table.total(0, count) for count in range(2**15 + 1)])
    for length in 128, 1024, 8192:
        for start in range(length, 2**15, length):
            stop = start + length
            averages = totals[start + 1 : stop + 1] / np.arange(start + 1, stop + 1)
            least, most = average_bounds(twin.Block(start, stop, totals[start], totals[stop]), normal)
            assert least <= averages.min() <= averages.max() <= most


BLOCKS = [(128, 64), (512, 256), (512, 60), (2048, 1024), (2048, 1900)]


def chance_of_a_dip(successes, floors):
    """That a random order of the successes is under its floor after some play: exact, by counting paths."""
    so_far, chances, failed = np.arange(successes + 1), np.eye(1, successes + 1)[0], 0.0
    for play, floor in enumerate(floors):
        rising = chances * np.minimum((successes - so_far) / (len(floors) - play), 1)
        chances = chances - rising + np.roll(rising, 1)
        failed += chances[so_far < floor].sum()
        chances[so_far < floor] = 0
    assert chances.sum() == pytest.approx(1)
    return failed


@pytest.mark.parametrize(("length", "successes"), BLOCKS)
def test_the_bound_fails_as_rarely_as_stated(length, successes):
    start = 2**40
    first = start * successes // length
    least, _ = average_bounds(twin.Block(start, start + length, first, first + successes), False)
    floors = [float(Fraction(least) * (start + play) - first) - 1e-3 for play in range(1, length + 1)]
    assert chance_of_a_dip(successes, floors) <= math.exp(-45)


@pytest.mark.parametrize(("length", "successes"), BLOCKS)
@pytest.mark.parametrize("ratio", [0.05, 0.5, 1, 3])
def test_a_block_that_is_skipped_crosses_a_sloping_line_as_rarely(length, successes, ratio):
    """At level 0 the line is minus count * bonus. It is put as near to the block as a query lets it be."""

    def is_skipped(before):
        start = {"count": 1, "total": 0, "bonus": before}
        stop = {"count": 1 + length, "total": successes, "bonus": (ratio * before - successes) / (1 + length)}
        return _core.skips_block(0.0, start, stop)

    before = next(filter(is_skipped, np.arange(0, 20 * length, 0.25)))
    line = np.linspace(-before, successes - ratio * before, length + 1)
    assert chance_of_a_dip(successes, line[1:]) <= math.exp(-45)
