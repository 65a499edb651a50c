# The step engine: the rounds in order, for every rule and kind of noise. Twin: reference/step.py.

cdef struct RunOfPlays:
    int64_t start, plays   # its arm's count before it, and its length
    double first           # the row's total before it
    double total, squares  # of its draws so far, if they are read one by one


cdef class Engine(Kernel):
    """Plays a rule against a table. `listener(rounds)` is called every few milliseconds."""

    cdef readonly Rule rule
    cdef readonly Table table
    cdef Pulse pulse

    def __cinit__(self, Rule rule not None, Table table not None, listener, *_):
        self.rule, self.table, self.pulse = rule, table, rule.pulse
        self.pulse.listener = listener

    cdef int run_to(self, int64_t rounds) except -1 nogil:
        return 0

    cdef int64_t count_of(self, Py_ssize_t arm) noexcept nogil:
        return 0

    cdef int add_rows(self) except -1 with gil:
        while self.table.size < self.rule.size:
            self.table.add(self.rule.site(self.table.size))
            self.pulse.spend(WORK_BETWEEN_BEATS // 16)  # the user's mean may be slow
        return 0

    @cython.final
    cdef inline void tally_plays(self, Py_ssize_t arm, int64_t plays) noexcept nogil:
        """Enter plays that have just been read, and their answers."""
        cdef const Row* row = &self.table.rows[arm]
        cdef Tally* tally = &self.rule.tallies[arm]
        self.rule.count_plays(arm, plays)
        tally.answers += plays
        tally.total = row.base * tally.answers + row.gain * row.reader.total
        tally.mean = mean_reward(row, row.reader.total, tally.answers)

    def advance(self, int64_t rounds):
        """Go on until this many rounds have been played, and give each active arm's count."""
        with nogil:
            self.run_to(rounds)
        counts = np.empty(self.table.size, np.int64)
        cdef int64_t[::1] view = counts
        cdef Py_ssize_t arm
        for arm in range(self.table.size):
            view[arm] = self.count_of(arm)
        return counts

    def recommend(self):
        """After `advance`: the site that the rule names as the best, or else that of the most played arm.

        Where arms are played in sweeps, it is the one of highest mean among those that are still played.
        """
        cdef Py_ssize_t arm, most = 0
        site = self.rule.recommend()
        if site is not None:
            return site
        for arm in range(self.table.size):
            if self.count_of(arm) > self.count_of(most):
                most = arm
        if self.rule.plays_in_sweeps:
            least = self.count_of(most) - 1
            most = max([arm for arm in range(self.table.size) if self.count_of(arm) >= least], key=self.mean)
        return self.rule.site(most)

    def mean(self, Py_ssize_t arm):
        """Of the rewards that the rule has had from the arm."""
        self.rule.check(arm, False)
        cdef int64_t count = self.count_of(arm)
        return mean_reward(&self.table.rows[arm], self.table.total_at(arm, count), count) if count else 0.0


@cython.final
cdef class Step(Engine):
    cdef int64_t[::1] played
    cdef double[::1] drawn
    cdef bint tracing
    cdef readonly list activated
    cdef Post post  # None if rewards arrive at once, and as they are
    cdef ForeignRule foreign  # the rule, if it is one
    cdef RunOfPlays run       # its latest

    def __init__(self, rule, table, listener):
        self.activated = []
        self.foreign = rule if isinstance(rule, ForeignRule) else None

    def trace(self, int64_t[::1] played not None, double[::1] drawn not None):
        """Record each round's arm and draw in these arrays, which are as long as the run."""
        self.played, self.drawn, self.tracing = played, drawn, True

    def delay(self, timetable, corrupt):
        """Send the rewards through a Post."""
        self.post = Post(timetable, corrupt)

    def mean(self, Py_ssize_t arm):
        self.rule.check(arm, False)
        return self.rule.tallies[arm].mean

    cdef int64_t count_of(self, Py_ssize_t arm) noexcept nogil:
        return self.table.rows[arm].reader.count

    cdef int run_to(self, int64_t rounds) except -1 nogil:
        cdef bint may_skip = self.table.bounded and not self.tracing and self.post is None
        cdef int64_t now, plays
        cdef Py_ssize_t arm
        cdef double drawn, reward
        cdef Row* row
        if self.foreign is not None and self.post is None:
            return self.play_runs(rounds)
        while self.rule.rounds < rounds:
            now = self.pulse.rounds = self.rule.rounds
            self.pulse.spend(4)
            arm = self.rule.select()
            if self.table.size < self.rule.size:
                self.welcome(now)
            if may_skip:
                plays = self.read_run(arm, min(rounds - now, WORK_BETWEEN_BEATS), &drawn)
            else:
                plays = 1
                self.table.read(arm, 1, &drawn)
            row = &self.table.rows[arm]
            reward = row.base + row.gain * drawn
            if self.tracing:
                self.played[now], self.drawn[now] = arm, drawn
            if self.post is not None:
                self.rule.open_play(arm)
                self.post.send(now, arm, reward)
                self.post.deliver(now, self.rule)
            else:
                self.tally_plays(arm, plays)
                self.rule.learn(arm, reward)
        return 0

    cdef int play_runs(self, int64_t rounds) except -1 nogil:
        """A rule in Python commits to runs of plays, and hears of each when it ends."""
        cdef int64_t now, plays
        cdef double drawn
        cdef Reader* reader
        while self.rule.rounds < rounds:
            now = self.pulse.rounds = self.rule.rounds
            self.pulse.spend(4)
            if not self.foreign.left:
                self.foreign.begin_run()
                if self.table.size < self.rule.size:
                    self.welcome(now)
                reader = &self.table.rows[self.foreign.arm].reader
                self.run = RunOfPlays(reader.count, self.foreign.left, reader.total, 0.0, 0.0)
            plays = 1
            if not self.tracing and self.table.sums_at_once(self.run.plays):
                plays = min(self.foreign.left, rounds - now)
            self.table.read(self.foreign.arm, plays, &drawn)
            if self.tracing:
                self.played[now], self.drawn[now] = self.foreign.arm, drawn
            self.run.total += drawn
            self.run.squares += drawn * drawn
            self.tally_plays(self.foreign.arm, plays)
            self.foreign.left -= plays
            if not self.foreign.left:
                self.report_run(self.foreign.arm, self.run)
        return 0

    cdef int report_run(self, Py_ssize_t arm, RunOfPlays run) except -1 nogil:
        cdef const Row* row = &self.table.rows[arm]
        if self.table.sums_at_once(run.plays):
            run.total = row.reader.total - run.first
            run.squares = self.table.squares(arm, run.start, run.plays, run.total)
        cdef double total = row.base * run.plays + row.gain * run.total
        cdef double squares = row.base * (total + row.gain * run.total) + row.gain * row.gain * run.squares
        return self.foreign.learn_run(arm, run.plays, total, squares)

    cdef inline int64_t read_run(self, Py_ssize_t arm, int64_t most, double* drawn) except -1 nogil:
        """Read as many plays as the arm is sure of, and say how many. No index is computed meanwhile."""
        cdef Lead lead = self.rule.lead(arm)
        if lead.most == 1:
            self.table.read(arm, 1, drawn)
            return 1
        cdef const Row* row = &self.table.rows[arm]
        cdef double before = row.reader.total, spare = max(lead.spare, 0.0)
        cdef double per_draw = lead.per_reward * row.gain, per_play = lead.per_reward * row.base - 1.0
        cdef int64_t plays = 0, more
        most = min(most, lead.most)
        while spare >= 0.0 and plays < most:
            more = min(1 + <int64_t> min(spare, 1e18), most - plays)
            self.table.read(arm, more, drawn)
            plays += more
            spare = lead.spare + per_play * plays + per_draw * (row.reader.total - before)
        self.pulse.work += plays >> 3
        return plays

    cdef int welcome(self, int64_t now) except -1 with gil:
        if self.tracing:
            self.activated += [now] * (self.rule.size - self.table.size)
        return self.add_rows()
