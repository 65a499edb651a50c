"""The rounds, one by one."""

from collections.abc import Callable
from typing import Any

from .._types import Site
from .foreign import ForeignRule
from .post import Corruption, Post, Timetable
from .rule import Rule
from .table import Table


class Step:
    def __init__(self, rule: Rule, table: Table, listener: Callable[[int], object] | None) -> None:
        self.rule, self.table, self.listener = rule, table, listener
        self.counts: list[int] = []
        self.activated: list[int] = []
        self.traces: Any = None
        self.post: Post | None = None
        self.foreign = rule if isinstance(rule, ForeignRule) else None

    def trace(self, played: Any, drawn: Any) -> None:
        """Record each round's arm and draw in these arrays."""
        self.traces = played, drawn

    def delay(self, timetable: Timetable, corrupt: Corruption | None) -> None:
        self.post = Post(timetable, corrupt)

    def advance(self, rounds: int) -> list[int]:
        """Go on until this many rounds have been played, and give each active arm's count."""
        for now in range(self.rule.rounds, rounds):
            if self.listener and now % 256 == 0:
                self.listener(now)
            self.play_round(now)
        return list(self.counts)

    def recommend(self) -> Site:
        """After `advance`: the site that the rule names as the best, or else that of the most played arm.

        Where arms are played in sweeps, it is the one of highest mean among those that are still played.
        """
        most = max(self.counts)
        best = self.counts.index(most)
        if self.rule.plays_in_sweeps:
            survivors = [arm for arm, count in enumerate(self.counts) if count >= most - 1]
            best = max(survivors, key=lambda arm: self.rule.tallies[arm].mean)
        return self.rule.recommend() or self.rule.site(best)

    def play_round(self, now: int) -> None:
        arm = self.rule.select()
        for site in self.rule.sites[len(self.counts) :]:
            self.table.add(site)
            self.counts.append(0)
            self.activated.append(now)
        self.counts[arm] += 1
        row, count = self.table.rows[arm], self.counts[arm]
        draw = self.table.draw(arm, count)
        reward = row.base + row.gain * draw
        if self.traces:
            self.traces[0][now], self.traces[1][now] = arm, draw
        if self.post:
            self.rule.play(arm)
            self.post.send(now, arm, reward)
            self.post.deliver(now, self.rule)
        else:
            # The totals come from the table, not from adding rewards, so that every engine rounds alike.
            self.rule.count_play(arm)
            tally, total = self.rule.tallies[arm], self.table.total(arm, count)
            tally.answers, tally.total, tally.mean = (
                count,
                row.base * count + row.gain * total,
                row.mean(total, count),
            )
            if self.foreign is None:
                self.rule.learn(arm, reward)
            elif not self.foreign.left:
                self.report_run(self.foreign)

    def report_run(self, rule: ForeignRule) -> None:
        base, gain, _ = self.table.rows[rule.arm]
        draws, squares = self.table.sums(rule.arm, self.counts[rule.arm] - rule.length, rule.length)
        total = base * rule.length + gain * draws
        squares = base * (total + gain * draws) + gain * gain * squares
        rule.report(rule.site(rule.arm), rule.length, total, squares)
