# Rules that play the arm of largest index, where an index depends on that arm's own tally alone:
# UCB1, MOSS and KL-UCB on a grid, and zooming. Twins: reference/grid.py and reference/zooming.py.

cdef class IndexRule(Rule):
    cdef Bonus bonus
    cdef Ranking ranking
    cdef Py_ssize_t first  # the arms before it belong to past phases

    def __cinit__(self):
        self.ranking = Ranking()

    cdef Py_ssize_t select(self) except -1 nogil:
        return self.ranking.top().arm

    cdef int learn(self, Py_ssize_t arm, double reward) except -1 nogil:
        return IndexRule.recount(self, arm)

    cdef int recount(self, Py_ssize_t arm) except -1 nogil:
        if arm >= self.first:
            self.ranking.move(arm, IndexRule.score(self, arm))
        return 0

    cdef double score(self, Py_ssize_t arm) noexcept nogil:
        cdef Tally* tally = &self.tallies[arm]
        if arm < self.first:
            return -INFINITY
        return index_from(&self.bonus, tally.mean, tally.plays) if tally.plays else self.bonus.unplayed

    cdef Lead lead(self, Py_ssize_t arm) noexcept nogil:
        # Where count * bonus does not fall, j more plays that earn s leave an index of at least
        # (index * count + s) / (count + j).
        cdef double count = self.tallies[arm].plays
        if self.ranking.size == 1:
            return Lead(NEVER, 0.0, NEVER)
        if self.bonus.shape != ROOT_SHAPE or count == 0.0:
            return Lead(0.0, 0.0, 1)
        cdef double per_reward = (1.0 - 32.0 * DBL_EPSILON) / self.ranking.runner_up()  # less rounding
        return Lead(count * (self.ranking.top().value * per_reward - 1.0), per_reward, NEVER)


@cython.final
cdef class GridRule(IndexRule):
    def __init__(self, sites, str shape, double weight, double confidence):
        shapes = {"ucb": ROOT_SHAPE, "moss": MOSS_SHAPE, "kl": KL_SHAPE}
        self.bonus = bonus_of(shapes[shape], weight, confidence)
        self.activate_all(sites)
        for arm in range(self.size):
            self.ranking.add(arm, DBL_MAX)


cdef double radius_in_rule(void* rule, Py_ssize_t arm, double need) except -1.0 nogil:
    return (<ZoomingRule> rule).radius_at(arm, (<Rule> rule).tallies[arm].peak)


@cython.final
cdef class ZoomingRule(IndexRule):
    """With horizon 0 it is the anytime form: phases of 2, 4, 8... rounds, each a fresh start.

    `radius` is a multiple of the lecture's; "bernstein", with the `variance` if that is known; or a function
    that takes a phase's length, and gives the radius as a function of the count.
    """

    cdef Cover cover
    cdef object radius
    cdef GivenRadius given
    cdef double noise, variance
    cdef int64_t horizon, phase_end
    cdef int64_t length  # of this phase, as planned
    cdef Bonus ball      # Bernstein's radius, which may rise; a ball has the least so far
    cdef double* least   # that, by arm
    cdef int64_t* dues   # for other radii, by arm: the count at which its ball first lets a cell go

    def __init__(self, Cover cover not None, int64_t horizon, double noise, radius, variance):
        self.cover, self.radius, self.variance = cover, radius, -1.0 if variance is None else variance
        self.width, self.horizon, self.noise = cover.width, horizon, noise
        cover.pulse, cover.gauge = self.pulse, Gauge(radius_in_rule, NULL, <void*> self)
        self.own(&self.least)
        self.own(&self.dues)

    cdef int begin_phase(self) except -1 nogil:
        self.length = self.horizon if self.horizon else self.phase_end + 2
        self.phase_end = NEVER if self.horizon else self.phase_end + self.length
        self.choose_bonus()
        self.first = self.size
        self.ranking.clear()
        self.cover.restart()
        return self.admit()

    cdef int choose_bonus(self) except -1 with gil:
        cdef double confidence = 2.0 * log(<double> max(self.length, 2)), factor, first
        self.bonus = Bonus(ROOT_SHAPE, 2.0, confidence, 1.0, self.variance, 0.0, NULL)
        if callable(self.radius):
            self.given = GivenRadius(self.radius(self.length), self.pulse)
            self.bonus.shape, self.bonus.given = GIVEN_SHAPE, <void*> self.given
        elif self.radius == "bernstein":
            self.bonus.shape = BERNSTEIN_SHAPE
        else:
            factor = self.noise * self.radius
            self.bonus.confidence *= factor * factor
        first = 0.5 * index_from(&self.bonus, 0.0, 0)
        self.bonus.unplayed = 2.0 * first if first >= 1.0 else DBL_MAX
        self.ball = self.bonus
        self.ball.shape, self.ball.unplayed = BALL_SHAPE, first
        return self.pulse.spend(0)

    cdef int admit(self) except -1 nogil:
        """Activate the point that the cover names."""
        cdef Py_ssize_t arm = self.activate(self.cover.site)
        reserve(&self.least, self.size * sizeof(double))
        reserve(&self.dues, self.size * sizeof(int64_t))
        self.least[arm] = self.ball.unplayed
        self.cover.activate(arm, self.least[arm])
        return self.ranking.add(arm, self.bonus.unplayed)

    cdef inline double radius_at(self, Py_ssize_t arm, int64_t count) noexcept nogil:
        return 0.5 * bonus_at(&self.bonus, count) if ignores_mean(&self.bonus) else self.least[arm]

    cdef int64_t due_for(self, double need) noexcept nogil:
        """The first count at which a radius that ignores the mean is less than `need`."""
        cdef int64_t low = -1, high = self.length, count
        cdef double estimate
        if self.bonus.shape == GIVEN_SHAPE:  # which stays as it is past the horizon
            if not self.given.at(high) < need:
                return NEVER
            while high - low > 1:
                count = (low + high) // 2
                if self.given.at(count) < need:
                    high = count
                else:
                    low = count
            return high
        estimate = self.bonus.confidence / (need * need)
        if not estimate <= 4e15:
            return NEVER
        count = <int64_t> estimate
        while count > 0 and bonus_at(&self.bonus, count - 1) < 2.0 * need:
            count -= 1
        while bonus_at(&self.bonus, count) >= 2.0 * need:
            count += 1
        return count

    cdef Py_ssize_t select(self) except -1 nogil:
        cdef Py_ssize_t arm
        if self.rounds >= self.phase_end:
            self.begin_phase()
        if self.cover.changed_count:
            while self.cover.mend():
                self.admit()
            if ignores_mean(&self.bonus):
                for arm in self.cover.changed[:self.cover.changed_count]:
                    self.dues[arm] = self.due_for(self.cover.balls[arm].need)
            self.cover.forget_changes()
            self.pulse.spend(0)
        return self.ranking.top().arm

    cdef int learn(self, Py_ssize_t arm, double reward) except -1 nogil:
        return ZoomingRule.recount(self, arm)

    cdef int recount(self, Py_ssize_t arm) except -1 nogil:
        cdef Tally* tally = &self.tallies[arm]
        cdef double mean = tally.mean
        if arm < self.first:
            return 0
        self.ranking.move(arm, IndexRule.score(self, arm))
        self.cover.balls[arm].mean = mean
        if ignores_mean(&self.bonus):
            if tally.peak >= self.dues[arm]:
                self.cover.release(arm)
        else:
            if tally.plays > tally.answers:  # an open play counts as a half, so as not to hide variance
                mean = (tally.total + 0.5 * (tally.plays - tally.answers)) / tally.plays
            self.least[arm] = min(self.least[arm], index_from(&self.ball, mean, tally.plays))
            if self.least[arm] < self.cover.balls[arm].need:
                self.cover.release(arm)
        return self.pulse.spend(0)

    cdef Lead lead(self, Py_ssize_t arm) noexcept nogil:
        cdef Lead lead = IndexRule.lead(self, arm)
        cdef int64_t until_due = self.dues[arm] - self.tallies[arm].plays if ignores_mean(&self.bonus) else 1
        lead.most = min(lead.most, until_due, self.phase_end - self.rounds)
        return lead
