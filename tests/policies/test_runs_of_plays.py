"""Users' policies that play in runs, and what a user's policy is told."""

import dataclasses

import numpy as np
import pytest
from cases import NOISE_KINDS, SPACE_KINDS, assert_same_run, pick, random_arm, random_problem
from scipy import stats

import lipband as lb
from lipband import _core
from lipband.policies import Briefing, as_policy, start_rule, start_twin
from lipband.reference.foreign import ForeignRule
from lipband.simulation.engines import start_engine
from lipband.simulation.rewards import Rewards

CONE = lb.problems.cone()
LINE = lb.Interval(0, 1)


class Scripted:
    """Asks for these in turn, and then again; and notes what it hears."""

    def __init__(self, *script):
        self.script = script

    def start(self, space, *, horizon, reward_range, rng):
        self.asked, self.heard = 0, []
        return self

    def ask(self):
        self.asked += 1
        return self.script[(self.asked - 1) % len(self.script)]

    def tell(self, arm, reward):
        self.heard.append((arm, reward))

    def tell_many(self, arm, count, total, squares):
        self.heard.append((arm, count, total, squares))


class Swayed(Scripted):
    """What it has heard decides what it asks for."""

    def ask(self):
        mood = sum(report[-1] for report in self.heard[-2:]) + self.asked
        self.asked += 1
        return self.script[int(mood * 1e6) % len(self.script)]


def reports(policy):
    return [report[1:] for report in policy.heard]


@pytest.mark.parametrize("noise", NOISE_KINDS)
@pytest.mark.parametrize("seed", range(12))
def test_every_engine_gives_the_same_run_and_the_same_reports(noise, seed):
    rng = np.random.default_rng(seed)
    problem = random_problem(pick(rng, SPACE_KINDS), noise, rng)
    arms = [random_arm(problem.space, rng) for _ in range(4)]
    policy = Swayed(*arms[:2], *(lb.Plays(pick(rng, arms), count) for count in (1, 2, 40, 256, 257, 700)))
    feedback = {"delay": (0, 30), "lost": 0.1} if seed % 4 == 3 else {}
    run = lb.simulate(policy, problem, 2500, seed=seed, engine="reference", trace=True, **feedback)
    heard = reports(policy)
    for options in [{"engine": "step", "trace": True}, {"engine": "step"}, {"engine": "leap"}]:
        if options["engine"] == "step" or not (feedback or noise == "sampled"):
            assert_same_run(run, lb.simulate(policy, problem, 2500, seed=seed, **options, **feedback))
            assert reports(policy) == heard
    assert lb.simulate(policy, problem, 2500, seed=seed, checkpoints=1, **feedback).regret == run.regret
    assert reports(policy) == heard


@pytest.mark.parametrize("delay", [0, 3])
@pytest.mark.parametrize(
    "noise",
    [
        lb.Bernoulli(),
        lb.Bernoulli(lambda x: 4),
        lb.Gaussian(2),
        lb.Sampled(lambda x, size, rng: rng.uniform(-3, 5, size)),
    ],
)
def test_a_report_sums_the_run_in_the_users_units(noise, delay):
    problem = lb.Problem(LINE, lambda x: 1 + x, reward_range=(-3, 5), noise=noise, best=2)
    policy = Scripted(lb.Plays(0.25, 100), lb.Plays(0.75, 100))
    run = lb.simulate(policy, problem, 400 + delay, seed=0, trace=True, delay=delay)
    rewards = run.rewards[:400].reshape(4, 100)
    expected = np.transpose([[0.25, 0.75] * 2, [100] * 4, rewards.sum(1), np.square(rewards).sum(1)])
    np.testing.assert_allclose(policy.heard[:4], expected)


@pytest.mark.parametrize("count", [300, 10**12])
def test_the_scatter_of_a_long_gaussian_run_has_the_right_law(count):
    problem = lb.Problem(LINE, lambda x: 0.5, noise=lb.Gaussian(2), best=0.5)
    policy = Scripted(lb.Plays(0.5, count))
    lb.simulate(policy, problem, 1000 * count, seed=1)
    _, _, totals, squares = np.transpose(policy.heard)
    assert stats.kstest((squares - totals**2 / count) / 4, stats.chi2(count - 1).cdf).pvalue > 0.01


@pytest.mark.parametrize("engine", ["auto", "step", "leap"])
def test_a_run_costs_one_decision_and_the_horizon_cuts_the_last_short(engine):
    policy = Scripted(lb.Plays(0.1, 4e14), lb.Plays(0.9, 4e14))
    run = lb.simulate(policy, CONE, 1e15, seed=0, engine=engine)
    assert [count for count, *_ in reports(policy)] == [4e14, 4e14, 2e14]
    assert run.counts.tolist() == [6e14, 4e14]
    np.testing.assert_allclose(run.means, run.true_means, atol=1e-6)


def test_lost_rewards_are_left_out_of_the_report():
    policy = Scripted(lb.Plays(0.5, 1000))
    lb.simulate(policy, lb.Problem(LINE, lambda x: 1, best=1), 3000, seed=0, lost=0.3)
    assert len(policy.heard) == 3
    assert all(630 < count == total == squares < 770 for count, total, squares in reports(policy))
    lb.simulate(policy, CONE, 3000, seed=0, lost=1)
    assert (policy.asked, policy.heard) == (3, [])


def test_a_live_bandit_makes_a_run_one_trial_at_a_time():
    policy = Scripted(lb.Plays(0.25, 3), 0.75)
    bandit = lb.Bandit(LINE, policy=policy, reward_range=(0, 8))
    trials = [bandit.ask() for _ in range(4)]
    assert [trial.arm for trial in trials] == [0.25, 0.25, 0.25, 0.75]
    bandit.tell(trials[2].id, 2)
    bandit.cancel(trials[1].id)
    bandit.tell(trials[3].id, 1)
    assert policy.heard == [(0.75, 1)]
    bandit.tell(trials[0].id, 4)
    assert policy.heard[1:] == [(0.25, 2, 6, 20)]


def test_a_play_that_a_region_forbids_counts_as_lost():
    policy = Scripted(lb.Plays(0.25, 2), 0.75)
    bandit = lb.Bandit(LINE, policy=policy)
    bandit.tell(bandit.ask().id, 1)
    assert bandit.ask(within=(0.5, 1)).arm >= 0.5
    assert bandit.ask().arm == 0.75
    assert policy.heard == [(0.25, 1, 1, 1)]


@pytest.mark.parametrize("make", [lambda *calls: _core.ForeignRule(1, *calls), ForeignRule])
def test_a_rule_hears_of_each_late_reward_and_each_loss(make):
    heard = []
    rule = make(lambda: ((0.5,), 3), lambda *report: heard.append(report), heard.append, lambda: (0.1,))
    rule.play(rule.propose())
    rule.play(rule.propose())
    rule.tell(0, 0.5)
    rule.cancel(0)
    rule.propose()
    assert heard == [((0.5,), 1, 0.5, 0.25), (0.5,)]
    rule.propose()
    assert heard[2:] == [(0.5,)]
    assert rule.recommend() == (0.1,)


@pytest.mark.parametrize("engine", ["leap", "step", "reference"])
def test_an_engine_recommends_as_its_rule_does_or_else_the_most_played_arm(engine):
    policy, briefing = Scripted(lb.Plays(0.25, 2), lb.Plays(0.75, 5)), Briefing(LINE, 100, (0, 1), 0)
    player = start_engine(engine, as_policy(policy), briefing, Rewards(CONE, 0))
    player.advance(4)
    assert player.recommend() == (0.25,)
    player.advance(5)
    assert player.recommend() == (0.75,)
    policy.recommend = lambda: 0.5
    assert player.recommend() == (0.5,)


@pytest.mark.parametrize("recommend", [lambda how_many: [], lambda: (0.5, "sure"), lambda: max([])])
def test_a_recommend_method_that_serves_another_purpose_does_not_stop_the_run(recommend):
    policy = Scripted(0.25, 0.75, 0.75)
    policy.recommend = recommend
    with pytest.warns(RuntimeWarning, match=r"Scripted.recommend\(\) gave no arm") as caught:
        assert lb.simulate(policy, CONE, 30, seed=0).best_arm == 0.75
    assert len(caught) == 1


def test_mistakes_are_named():
    class Single(Scripted):
        tell_many = None

    for count in (0, 1.5, "2", float("nan")):
        with pytest.raises((TypeError, ValueError), match="count of Plays must be a whole number"):
            lb.Plays(0.5, count)
    with pytest.raises(TypeError, match="needs tell_many"):
        lb.simulate(Single(lb.Plays(0.5, 2)), CONE, 10)
    with pytest.raises(ValueError, match="cannot serve Single, whose learner has no tell_many"):
        lb.simulate(Single(0.5), CONE, 10, engine="leap")


def test_a_learner_that_has_only_tell_many_hears_of_single_plays_by_it():
    class Many(Scripted):
        tell = None

    policy = Many(0.5)
    lb.simulate(policy, lb.Problem(LINE, lambda x: 1, best=1), 1)
    assert policy.heard == [(0.5, 1, 1, 1)]


def test_start_is_told_the_lipschitz_constant_only_if_it_names_it():
    class Asking(Scripted):
        def start(self, space, *, lipschitz=7, **told):
            self.lipschitz = lipschitz
            return super().start(space, **told)

    class Forwarding(Scripted):
        def start(self, space, **told):
            return super().start(space, **told)

    policy, steep = Asking(0.5), lb.Problem(LINE, lambda x: 3 * x, reward_range=(0, 3), lipschitz=3)
    lb.simulate(policy, steep, 1)
    assert policy.lipschitz == 3
    lb.Bandit(LINE, policy=policy)
    assert policy.lipschitz == 7
    assert lb.simulate(Forwarding(0.5), steep, 1).counts == [1]


@pytest.mark.parametrize("start", [start_rule, start_twin])
def test_contexts_and_unbounded_rewards_reach_a_learner_that_takes_them(start):
    class Contextual:
        def start(self, space, *, horizon, reward_range, rng, context):
            self.heard = [reward_range, context]
            return self

        def ask(self, context):
            return context / 10

        def tell(self, arm, reward, context):
            self.heard.append((arm, reward, context))

    hours = lb.Interval(0, 10)
    policy, briefing = Contextual(), Briefing(LINE, None, (0, 1), 0, context=hours, is_bounded=False)
    rule = start(as_policy(policy), briefing)
    rule.occasion = (5.0,), 0
    rule.play(rule.propose())
    rule.tell(0, -40.0)
    assert policy.heard == [None, hours, (0.5, -40, 5)]

    blind = Scripted(0.5)
    rule = start(as_policy(blind), dataclasses.replace(briefing, is_bounded=True))
    rule.occasion = (5.0,), 0
    rule.play(rule.propose())
    rule.tell(0, 1.0)
    assert blind.heard == [(0.5, 1)]
