"""AutoZoom's kernels beside their twins, and what they refuse."""

import numpy as np
import pytest
from autozoom_cases import are_alike, busy_day, start_in

import lipband as lb
from lipband import _core
from lipband._plan import CurveParts, ShifterParts


@pytest.mark.parametrize(
    "name",
    ["interval", "one point", "drift", "contexts", "contexts for a box", "one large category", "everything"],
)
def test_twins_agree_on_a_busy_day(name):
    agent, twin = start_in(name), start_in(name, twin=True)
    assert busy_day(agent, name, 130, 1) == busy_day(twin, name, 130, 1)
    assert are_alike(agent, twin)


@pytest.mark.parametrize(
    ("noise", "feedback"),
    [(lb.Bernoulli(), {}), (lb.Gaussian(0.01), {}), (lb.Gaussian(2), {"delay": (0, 30), "lost": 0.2})],
)
def test_twins_agree_in_a_simulation(noise, feedback):
    problem = lb.Problem(lb.Interval(0, 1), lambda x: 0.9 - abs(x - 0.2), best=0.9, noise=noise)
    step, reference = (
        lb.simulate(lb.AutoZoom(), problem, 2000, seed=2, engine=engine, trace=True, **feedback)
        for engine in ("step", "reference")
    )
    assert np.array_equal(step.arms[step.played], reference.arms[reference.played])


def test_the_filter_stays_within_its_arrays():
    for table, covariance in [((8, 0), (0, 0)), ((7, 2), (2, 2)), ((8, 3), (2, 2)), ((8, 2), (2, 1))]:
        with pytest.raises(ValueError, match="do not fit"):
            _core.KalmanFilter(np.ones(table), np.ones(covariance), 0, 1)
    belief = _core.KalmanFilter(np.ones((8, 2)), np.eye(2), 0, 1)
    for method, more in {"mean": (), "spread": (), "run_length": (), "assume": (1,), "hear": (1, 1)}.items():
        for arm in -1, 2:
            with pytest.raises(IndexError):
                getattr(belief, method)(arm, *more)
    with pytest.raises(ValueError, match="a byte for each"):
        belief.best(1, b"1")


def test_the_curves_stay_within_their_arrays():
    shapes = (4, 5), (2, 4), (2, 2), (2, 4), (4,), (6, 4), (2, 4), (7, 4, 3)
    parts = CurveParts(*map(np.ones, shapes), *[0.5] * 6)
    for name, array in zip(parts._fields[1:8], parts[1:8], strict=True):
        with pytest.raises(ValueError, match="do not fit"):
            _core.Curves(parts._replace(**{name: array[..., 1:]}))
    curves = _core.Curves(parts)
    curves.draw((0, 0, 6), 0, 0)
    for code in (0,), (0, 0, 7), (0, 0, -1), (0, 0, np.nan):
        with pytest.raises((ValueError, IndexError), match=r"coordinates|no level"):
            curves.draw(code, 0, 0)
        with pytest.raises((ValueError, IndexError), match=r"coordinates|no level"):
            curves.learn(np.ones(4), code, 0)
    with pytest.raises(ValueError, match="must have 4 numbers"):
        curves.value(np.ones(3))
    with pytest.raises(ValueError, match="a byte for each"):
        curves.best(b"1")


def test_the_shifter_stays_within_its_arrays():
    shapes = (3,), (3, 6), (3,), (2, 3), (5, 2, 3), (4, 2), (2, 2), (9, 2), (2,), (4,)
    parts = ShifterParts(*map(np.ones, shapes), 2, 0.1, 64)
    damaged = [{name: getattr(parts, name)[..., 1:]} for name in parts._fields[:10] if name != "polynomials"]
    for change in *damaged, {"coordinates": np.array([0, 1, 2])}, {"errors": parts.errors[:0]}:
        with pytest.raises(ValueError, match="do not fit"):
            _core.Shifter(parts._replace(**change))
    shifter = _core.Shifter(parts)
    with pytest.raises(ValueError, match="must have 2 coordinates"):
        shifter.locate((0,))
    for arm in -1, 4:
        with pytest.raises(IndexError):
            shifter.site(arm)
    with pytest.raises(ValueError, match="must have 2 coordinates"):
        shifter.row((0.5,))
