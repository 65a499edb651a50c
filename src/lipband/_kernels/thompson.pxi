# Thompson sampling on a fixed set of arms. Twin: reference/baselines.py, which explains the bar.

cdef struct Gamma:
    # The constants of Marsaglia and Tsang's method, for one shape.
    double d, c


cdef inline void set_shape(Gamma* gamma, double shape) noexcept nogil:
    if gamma.d != shape - 1.0 / 3.0:
        gamma.d = shape - 1.0 / 3.0
        gamma.c = 1.0 / sqrt(9.0 * gamma.d)


cdef double next_gamma(uint64_t* stream, Gamma gamma) noexcept nogil:
    cdef double x, v
    while True:
        x = next_normal(stream)
        v = 1.0 + gamma.c * x
        if v > 0.0:
            v = v * v * v
            if log(next_uniform(stream)) < 0.5 * x * x + gamma.d * (1.0 - v + log(v)):
                return gamma.d * v


cdef struct Attempt:
    # What a first try of `next_gamma` takes from the stream: for its normal, and for its test.
    double along, square, uniform


cdef inline Attempt next_attempt(uint64_t* stream) noexcept nogil:
    cdef double along, across, square
    while True:
        along = 2.0 * next_uniform(stream) - 1.0
        across = 2.0 * next_uniform(stream) - 1.0
        square = along * along + across * across
        if 0.0 < square < 1.0:
            return Attempt(along, square, next_uniform(stream))


cdef inline double sure_gamma(Attempt attempt, double log_square, Gamma gamma) noexcept nogil:
    """The draw if the attempt surely succeeds, or else 0. It fails with a chance of at most
    3/4 d y^4 / min(1, v). The 1e-13 allows for rounding."""
    cdef double y = gamma.c * (attempt.along * sqrt(-2.0 * log_square / attempt.square)), v = 1.0 + y
    cdef double room = (1.0 - attempt.uniform - 1e-13 * gamma.d) * (v - 0.5 * (y + fabs(y)))
    return gamma.d * (v * v * v) if v > 0.0 and 0.75 * gamma.d * (y * y) * (y * y) < room else 0.0


cdef inline double next_beta(uint64_t* stream, Gamma a, Gamma b) noexcept nogil:
    """Both gammas mostly succeed at once, and a processor works them out sooner side by side."""
    cdef uint64_t ahead = stream[0]
    cdef Attempt first = next_attempt(&ahead)
    cdef Attempt second = next_attempt(&ahead)
    cdef double first_log = log(first.square), second_log = log(second.square)
    cdef double x = sure_gamma(first, first_log, a), y = sure_gamma(second, second_log, b)
    if x > 0.0 and y > 0.0:
        stream[0] = ahead
    else:
        x = next_gamma(stream, a)
        y = next_gamma(stream, b)
    return x / (x + y)


cdef struct Belief:
    int64_t successes
    double a, b  # Beta(a, b); or the normal's mean and standard deviation
    Gamma gamma_a, gamma_b
    double hat   # the mass of the envelope above the bar; 1 for an arm that is drawn in every round
    double ceiling, low_bar  # the mass only falls as the bar rises: from `low_bar` on it is at most this


cdef inline double beta_log_slope(const Belief* belief, double x) noexcept nogil:
    return (belief.a - 1.0) / x - (belief.b - 1.0) / (1.0 - x)


cdef double beta_hat(const Belief* belief, double bar) noexcept nogil:
    cdef double a = belief.a, b = belief.b
    if not a / (a + b) < bar < 1.0:
        return 1.0
    cdef double slope = beta_log_slope(belief, bar), scale = lgamma(a + b) - lgamma(a) - lgamma(b)
    cdef double height = scale + (a - 1.0) * log(bar) + (b - 1.0) * log1p(-bar)
    return exp(height) * (expm1(slope * (1.0 - bar)) / slope if slope != 0.0 else 1.0 - bar)


cdef double beta_above(const Belief* belief, double bar, uint64_t* stream) noexcept nogil:
    cdef double slope = beta_log_slope(belief, bar), room = 1.0 - bar, u = 1.0 - next_uniform(stream)
    cdef double rise = log1p(u * expm1(slope * room)) / slope if slope != 0.0 else u * room
    if rise >= room:
        return -INFINITY
    cdef double fall = (belief.a - 1.0) * log1p(rise / bar) + (belief.b - 1.0) * log1p(-rise / room)
    return bar + rise if log(next_uniform(stream)) <= fall - slope * rise else -INFINITY


cdef double normal_hat(const Belief* belief, double bar) noexcept nogil:
    cdef double z = (bar - belief.a) / belief.b
    return exp(-0.5 * z * z) / (z * sqrt(2.0 * M_PI)) if z > 0.0 else 1.0


cdef double normal_above(const Belief* belief, double bar, uint64_t* stream) noexcept nogil:
    cdef double rise = -log(next_uniform(stream)) / ((bar - belief.a) / belief.b)
    return bar + belief.b * rise if log(next_uniform(stream)) <= -0.5 * rise * rise else -INFINITY


cdef struct Contest:
    int64_t clock, review  # the number of the next choice, and of the one before which the bar moves
    double bar, lowest     # `lowest` is the least winning draw since the bar last moved
    uint64_t stream
    bint normal            # whether a reward has left the range


@cython.final
cdef class ThompsonRule(Rule):
    cdef Belief* beliefs
    cdef Ranking calendar  # by minus the clock at which the arm next tries for the bar
    cdef Contest contest
    cdef double sigma

    def __init__(self, sites, double sigma, uint64_t seed):
        self.sigma = sigma
        self.contest = Contest(0, 1, -INFINITY, INFINITY, branch(mix(seed), 2), False)
        self.calendar = Ranking()
        self.own(&self.beliefs)
        self.activate_all(sites)
        reserve(&self.beliefs, self.size * sizeof(Belief))
        for arm in range(self.size):
            self.believe(arm)
            self.beliefs[arm].hat = 1.0
            self.calendar.add(arm, 0.0)

    cdef inline double draw(self, Py_ssize_t arm, uint64_t* stream) noexcept nogil:
        cdef Belief* belief = &self.beliefs[arm]
        if self.contest.normal:
            return belief.a + belief.b * next_normal(stream)
        return next_beta(stream, belief.gamma_a, belief.gamma_b)

    cdef inline void book(self, Py_ssize_t arm, double uniform) noexcept nogil:
        """`uniform` decides the wait until the arm's next try, and is drawn here if it is 0."""
        cdef double hat = self.beliefs[arm].hat, wait = 0.0
        if hat < 1.0:
            wait = log(uniform or next_uniform(&self.contest.stream)) / log1p(-max(hat, 1e-100))
        cdef double date = self.contest.clock + <int64_t> min(wait, 1e15)
        if self.calendar.value(arm) != -date:
            self.calendar.move(arm, -date)

    cdef inline void believe(self, Py_ssize_t arm) noexcept nogil:
        cdef Belief* belief = &self.beliefs[arm]
        cdef Tally* tally = &self.tallies[arm]
        if self.contest.normal:
            belief.a = (tally.total + 0.5) / (tally.answers + 1.0)
            belief.b = self.sigma / sqrt(tally.answers + 1.0)
        else:
            belief.a, belief.b = 1.0 + belief.successes, 1.0 + (tally.answers - belief.successes)
            set_shape(&belief.gamma_a, belief.a)
            set_shape(&belief.gamma_b, belief.b)
        belief.low_bar = INFINITY

    cdef inline void measure(self, Belief* belief) noexcept nogil:
        cdef double bar = self.contest.bar
        belief.hat = normal_hat(belief, bar) if self.contest.normal else beta_hat(belief, bar)
        if belief.hat >= 0.5:
            belief.hat = 1.0
        elif bar < belief.low_bar:
            belief.ceiling, belief.low_bar = belief.hat, bar

    cdef void move_bar(self, double bar, int64_t choices) noexcept nogil:
        """An arm that surely will not try before the bar moves again is spared the measuring of its hat."""
        cdef Py_ssize_t arm
        cdef Belief* belief
        cdef double uniform
        cdef bint may_spare = self.contest.normal or bar < 1.0
        self.contest.bar, self.contest.lowest = bar, INFINITY
        self.contest.review = self.contest.clock + choices
        for arm in range(self.size):
            belief, uniform = &self.beliefs[arm], 0.0
            if may_spare and bar >= belief.low_bar and belief.ceiling < 0.25:
                uniform = next_uniform(&self.contest.stream)
                if uniform < 1.0 - 2.0 * (choices + 1) * belief.ceiling:  # the 2 allows for rounding
                    belief.hat = belief.ceiling
                    if self.calendar.value(arm) > -INFINITY:
                        self.calendar.move(arm, -INFINITY)
                    continue
            self.measure(belief)
            self.book(arm, uniform)
        self.pulse.work += 5 * self.size

    cdef Py_ssize_t select(self) except -1 nogil:
        cdef Contest* contest = &self.contest
        cdef Level best = Level(-INFINITY, NONE)
        cdef Py_ssize_t arm
        cdef double value
        if contest.clock >= contest.review:
            self.move_bar(contest.lowest, self.size + 32)
        contest.clock += 1
        while -self.calendar.top().value < contest.clock:
            arm = self.calendar.top().arm
            if self.beliefs[arm].hat == 1.0:
                value = self.draw(arm, &contest.stream)
            elif contest.normal:
                value = normal_above(&self.beliefs[arm], contest.bar, &contest.stream)
            else:
                value = beta_above(&self.beliefs[arm], contest.bar, &contest.stream)
            if value > best.value:
                best = Level(value, arm)
            self.book(arm, 0.0)
            self.pulse.work += 10
        if best.value < contest.bar:
            contest.review = contest.clock
            for arm in range(self.size):
                if self.beliefs[arm].hat < 1.0:
                    value = INFINITY
                    while value > contest.bar:
                        value = self.draw(arm, &contest.stream)
                    if value > best.value:
                        best = Level(value, arm)
        contest.lowest = min(contest.lowest, best.value)
        return best.arm

    cdef int learn(self, Py_ssize_t arm, double reward) except -1 nogil:
        cdef Py_ssize_t other
        if leaves_range(reward) and not self.contest.normal:
            self.contest.normal = True
            for other in range(self.size):
                self.believe(other)
            self.move_bar(-INFINITY, 1)
        self.beliefs[arm].successes += next_uniform(&self.contest.stream) <= reward
        self.believe(arm)
        self.measure(&self.beliefs[arm])
        self.book(arm, 0.0)
        return 0

    cdef double score(self, Py_ssize_t arm) noexcept nogil:
        cdef uint64_t stream = branch(self.contest.stream + <uint64_t> self.rounds, arm)
        return self.draw(arm, &stream)
