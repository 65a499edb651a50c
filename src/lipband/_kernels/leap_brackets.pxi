# Finds every arm's count at a given round, while no arm is activated. Twin: `settle` in reference/leap.py.
#
# "Arm a has just reached count n" names a moment of the run, and one query for each other arm gives its
# count at that moment. So search among such moments, keeping a bracket of counts for each arm.
# "The level has fallen to this value" names a moment too, and is a better guide among many noisy arms.
#
# The search is made first with guesses, which can only be too high. So a moment that seems early enough is
# so, and one exact query for each arm finds the counts there. Little or nothing is then left to search.

cdef enum:
    MANY_ARMS = 3
    MOST_STALLS = 3       # levels in a row that gain little, as among ties, which no level parts
    DOMINANT = 4          # a bracket with over 1 / DOMINANT of the total width is the best guide
    GUESS_FROM = 1 << 14  # below this count a guess would save little, so the query is exact

cdef double QUIET = 1e-3  # a variance that hardly disturbs the order of play


cdef struct Bracket:
    Point low         # at a moment no later than the round sought, or a guess at that
    int64_t high      # at least the count at that round, unless it rests on guesses
    Point trial       # at the moment being tried
    int64_t sure      # where the guesses began
    double threshold  # before any moment was tried, it went on from there to an index under this


@cython.final
cdef class Brackets(Kernel):
    cdef RowSearch search
    cdef Pulse pulse
    cdef Bracket* of             # by arm
    cdef Py_ssize_t first, size  # the arms of this phase
    cdef Py_ssize_t* open        # those whose count is still in doubt, in order
    cdef Py_ssize_t open_count

    cdef int64_t rounds   # of this phase, that the counts are to add up to
    cdef int64_t before   # the rounds of the phases before it
    cdef int64_t missing  # what the lows fall short by
    cdef Level early      # that of the lows, if it is known
    cdef Level late       # one that is thought to be reached too late; its value may be minus infinity
    cdef bint guessing
    cdef int64_t queries  # so far, for this round

    def __init__(self, RowSearch search not None):
        self.search, self.pulse = search, search.rule.pulse
        self.own(&self.of)
        self.own(&self.open)

    cdef int hold(self, Py_ssize_t first, Py_ssize_t size, int64_t before) except -1 nogil:
        self.first, self.size, self.before = first, size, before
        reserve(&self.of, size * sizeof(Bracket))
        return reserve(&self.open, size * sizeof(Py_ssize_t))

    cdef int restart(self, Py_ssize_t arm, Point known, int64_t stop, double threshold) except -1 nogil:
        """Set out from where the arm, after a known count, first has an index under the threshold."""
        cdef Bracket* bracket = &self.of[arm]
        self.early, self.guessing = TOP, True
        bracket.low = self.stand(arm, known, stop, threshold)
        bracket.sure, bracket.threshold = known.count, threshold
        return self.pulse.spend(1)

    cdef int settle(self, int64_t rounds, double late) except -1 nogil:
        """Raise the lows until they add up to `rounds`."""
        cdef Bracket* bracket
        cdef Py_ssize_t arm
        self.rounds, self.late, self.guessing, self.queries = rounds, Level(late, self.size), True, 0
        self.close_in()
        self.guessing = False
        for arm in range(self.first, self.size):
            self.check_guess(arm)
        self.close_in()
        for arm in range(self.first, self.size):
            bracket = &self.of[arm]
            bracket.sure, bracket.threshold = bracket.low.count, INFINITY
        return 0

    cdef int check_guess(self, Py_ssize_t arm) except -1 nogil:
        cdef Bracket* bracket = &self.of[arm]
        if bracket.low.count <= max(bracket.sure, <int64_t> GUESS_FROM) or not self.variance_of(arm):
            return 0  # a constant row has no dips to miss
        cdef double threshold = min(bracket.threshold, threshold_of(self.early, arm))
        cdef Point missed = self.search.first_below(arm, bracket.sure, bracket.low.count, threshold)
        if missed.count < bracket.low.count:
            bracket.low = missed
        return self.report()

    cdef inline int report(self) except -1 nogil:
        """The lows move in a few jumps. So progress nears the round by queries: halfway after two an arm."""
        cdef double gap = max(self.before + self.rounds - self.pulse.rounds, 0)
        self.queries += 1
        self.pulse.rounds += <int64_t> (gap / (self.queries + 2 * (self.size - self.first)))
        return self.pulse.spend(1)

    # The search.

    cdef int close_in(self) except -1 nogil:
        cdef int64_t played, step
        cdef Py_ssize_t pivot, tries = 0, stalls = 0
        cdef double width, excess, odds, was_wide = INFINITY
        cdef double share = 0.0  # the pivot's, of the plays of the last try, if that was an early moment
        cdef double lean = 1.0   # as in the Illinois method, doubled or halved while only one side moves
        cdef Level level = TOP
        cdef bint has_highs = False, was_early = False
        self.open_all()
        while self.missing:
            width = self.narrow()
            excess = width - self.missing
            if excess <= 0.0:
                return 0 if self.guessing else self.fill()
            stalls, was_wide = stalls + 1 if has_highs and width > 0.75 * was_wide else 0, width

            odds = lean * self.missing / (lean * self.missing + excess)
            if share * self.missing >= 1.0 and self.width_of(level.arm) == self.missing:
                pivot, odds = level.arm, max(odds, share)
            elif has_highs:
                pivot = self.widest(odds)
            else:
                pivot = self.busiest()
                odds = max(odds, self.of[pivot].low.count / max(self.rounds - self.missing, 1.0))
            step = self.step_within(self.width_of(pivot), excess, odds)
            level = Level(NAN, self.size)
            if stalls < MOST_STALLS and self.has_noise() and not self.is_saturated(pivot):
                if not has_highs:
                    level.value = self.level_ahead(tries, pivot)
                elif DOMINANT * self.width_of(pivot) < width:
                    level.value = self.level_between(0.5 if stalls else self.missing / width)
            if level.value != level.value:
                level = self.level_of_moment(pivot, step)
            if self.guessing and has_highs and above(self.late, level):  # the guesses disagree
                break

            played = self.try_level(level, step)
            if tries and level.arm == pivot and was_early == (played <= self.missing):
                lean = min(2.0 * lean, 1e18) if was_early else 0.5 * lean
            else:
                lean = 1.0
            was_early = played <= self.missing
            share = <double> step / played if level.arm == pivot and was_early else 0.0
            if not was_early:
                self.lower_highs(level)
                self.late = self.late if has_highs and above(self.late, level) else level
                has_highs = True
            else:
                self.raise_lows(level, played)
                if not has_highs and level.value <= self.late.value:
                    self.late.value = -INFINITY
            tries += 1
        return 0

    cdef void open_all(self) noexcept nogil:
        cdef Py_ssize_t arm
        self.open_count, self.missing = self.size - self.first, self.rounds
        for arm in range(self.first, self.size):
            self.open[arm - self.first], self.of[arm].high = arm, NEVER
            self.missing = max(self.missing - self.of[arm].low.count, 0)
        for arm in range(self.first, self.size):
            if self.missing and self.of[arm].low.index == DBL_MAX:  # each arm once, in order
                self.of[arm].low = self.point_at(arm, 1)
                self.missing -= 1

    cdef double narrow(self) noexcept nogil:
        """Drop the brackets that have closed, and give the total width of the rest."""
        cdef Py_ssize_t arm, kept = 0
        cdef double width = 0.0  # exact while it matters, and it cannot overflow
        for arm in self.open[:self.open_count]:
            self.of[arm].high = min(self.of[arm].high, self.of[arm].low.count + self.missing)
            width += self.width_of(arm)
            self.open[kept] = arm
            kept += self.width_of(arm) > 0
        self.open_count = kept
        return width

    cdef int64_t try_level(self, Level level, int64_t step) except -1 nogil:
        """Set the trial counts for a level, whose own arm goes on by `step`. Say how many plays that adds.

        A count past its bracket is cut to one past, and shows that the moment is too late.
        """
        cdef Bracket* bracket
        cdef int64_t played = 0
        cdef Py_ssize_t arm
        for arm in self.open[:self.open_count]:
            bracket = &self.of[arm]
            if arm == level.arm:
                bracket.trial = self.point_at(arm, bracket.low.count + step)
            else:
                bracket.trial = self.stand(arm, bracket.low, bracket.high + 1, threshold_of(level, arm))
            if bracket.trial.count > bracket.low.count:
                played = min(played + bracket.trial.count - bracket.low.count, NEVER)
                played = NEVER if bracket.trial.count > bracket.high else played
                self.report()
        self.pulse.spend(self.open_count)
        return played

    cdef void raise_lows(self, Level level, int64_t played) noexcept nogil:
        cdef Py_ssize_t arm
        self.early, self.missing = lower_of(self.early, level), self.missing - played
        for arm in self.open[:self.open_count]:
            self.of[arm].low = self.of[arm].trial

    cdef void lower_highs(self, Level level) noexcept nogil:
        cdef Py_ssize_t arm
        for arm in self.open[:self.open_count]:
            self.of[arm].high = min(self.of[arm].high, self.of[arm].trial.count - (arm == level.arm))

    cdef int fill(self) except -1 nogil:
        cdef Py_ssize_t arm
        for arm in self.open[:self.open_count]:
            self.of[arm].low = self.point_at(arm, self.of[arm].high)
        return 0

    cdef inline int64_t width_of(self, Py_ssize_t arm) noexcept nogil:
        return self.of[arm].high - self.of[arm].low.count

    cdef inline double variance_of(self, Py_ssize_t arm) noexcept nogil:
        cdef const Row* row = &self.search.table.rows[arm]
        return row.gain * row.gain * (1.0 if self.search.table.normal else row.chance * (1.0 - row.chance))

    # Queries.

    cdef inline Point point_at(self, Py_ssize_t arm, int64_t count) noexcept nogil:
        return Point(count, self.search.index_at(arm, count))

    cdef inline Point stand(self, Py_ssize_t arm, Point known, int64_t stop, double threshold) noexcept nogil:
        """The first count, from a known one, whose index is under the threshold; or a guess at it."""
        if known.index < threshold:
            return known
        if not self.guessing or stop <= GUESS_FROM:
            return self.search.first_below(arm, known.count, stop, threshold)
        if known.count < GUESS_FROM:
            known = self.search.first_below(arm, known.count, GUESS_FROM, threshold)
            if known.count < GUESS_FROM:
                return known
        self.search.guess(HUNCH, 0.0)
        known = self.search.first_below(arm, known.count, stop, threshold)
        self.search.be_sure()
        return known

    cdef Level level_of_moment(self, Py_ssize_t pivot, int64_t step) noexcept nogil:
        """For when that arm has gone on by so many plays."""
        cdef Point key = self.of[pivot].low
        cdef Py_ssize_t arm
        cdef double rival = -DBL_MAX
        if not self.guessing:  # levels above the rival's leave the others as they are, so are all alike
            for arm in self.open[:self.open_count]:
                if arm != pivot:
                    rival = max(rival, self.of[arm].low.index)
            key.index = min(key.index, nextafter(rival, INFINITY))
        elif key.count >= GUESS_FROM:
            self.search.guess(HUNCH, 0.0)
        key = self.search.lowest(pivot, key.count, key.count + step, key)
        self.search.be_sure()
        return Level(key.index, pivot)

    # What to try next, which affects only the speed. A level is NaN if there is none to suggest.

    cdef Py_ssize_t busiest(self) noexcept nogil:
        """The most played arm, and the best of those."""
        cdef Py_ssize_t arm, chosen = self.open[0]
        cdef const Row* rows = self.search.table.rows
        cdef int64_t lead
        for arm in self.open[:self.open_count]:
            lead = self.of[arm].low.count - self.of[chosen].low.count
            if lead > 0 or (lead == 0 and true_mean(&rows[arm]) > true_mean(&rows[chosen])):
                chosen = arm
        return chosen

    cdef Py_ssize_t widest(self, double odds) noexcept nogil:
        """An arm with the widest bracket. Tied arms play in order, so the odds choose among them."""
        cdef Py_ssize_t arm, ties = 0
        cdef int64_t most = 0
        for arm in self.open[:self.open_count]:
            if self.width_of(arm) > most:
                most, ties = self.width_of(arm), 0
            ties += self.width_of(arm) == most
        ties = min(<Py_ssize_t> (odds * ties), ties - 1)
        for arm in self.open[:self.open_count]:
            ties -= self.width_of(arm) == most
            if ties < 0:
                return arm

    cdef int64_t step_within(self, int64_t own, double excess, double odds) noexcept nogil:
        """For an arm whose bracket has that width."""
        if 2.0 * excess < own:  # sure to be early, and right if the round falls in a streak of this arm
            return own - <int64_t> excess
        return max(1, <int64_t> (odds * own))

    cdef bint has_noise(self) noexcept nogil:
        """Without any, counts keep their proportions, and so one arm's count is the best guide."""
        cdef Py_ssize_t arm
        for arm in self.open[:self.open_count]:
            if self.variance_of(arm) > QUIET:
                return True
        return False

    cdef inline bint is_saturated(self, Py_ssize_t arm) noexcept nogil:
        """KL-UCB's indices crowd under 1 at first, and a level there is a poor guide too."""
        cdef double index = self.of[arm].low.index, mean = true_mean(&self.search.table.rows[arm])
        return self.search.bonus.shape == KL_SHAPE and 1.0 - index < 0.2 * (index - mean)

    cdef double level_between(self, double share) noexcept nogil:
        """That share of the way down from the lows to `late`."""
        cdef double top = -INFINITY, late = self.late.value
        cdef Py_ssize_t arm
        for arm in self.open[:self.open_count]:
            top = max(top, self.of[arm].low.index)
        top = min(top, self.early.value)
        return max(top - share * (top - late), late) if -INFINITY < late < top else NAN

    cdef double level_ahead(self, Py_ssize_t tries, Py_ssize_t busiest) noexcept nogil:
        """While no try has been too late. Aim a little early at first, as that work is kept; then late."""
        cdef double level = NAN, late = self.late.value
        if self.open_count >= MANY_ARMS and tries <= 8 and (self.guessing or late == -INFINITY):
            level = self.level_by_means(self.missing * (0.97 if tries == 0 else 1.5 * tries), busiest)
        return level if level > late or late == -INFINITY else late

    cdef double level_by_means(self, double plays, Py_ssize_t busiest) noexcept nogil:
        """Where about so many more plays will have been made."""
        cdef double best = -INFINITY
        cdef Py_ssize_t arm
        cdef const Row* rows = self.search.table.rows
        for arm in self.open[:self.open_count]:
            best = max(best, true_mean(&rows[arm]))
        # But for noise, an arm stands where its bonus is the level less its true mean. The bonus is about
        # sqrt(scale / count).
        cdef int64_t count = max(self.of[busiest].low.count, 1)
        cdef double top = self.early.value if self.early.value < DBL_MAX else self.of[busiest].low.index
        cdef double mean = true_mean(&rows[busiest]), gap, slope, total
        cdef double bonus = index_from(self.search.bonus, mean, count) - mean, scale = bonus * bonus * count
        if not scale > 0.0:
            return NAN
        cdef double wanted = plays / scale
        cdef double height = max(top - best, 1.0 / sqrt(wanted + count / scale)), start = height, step
        for _ in range(20):
            total = slope = 0.0
            for arm in self.open[:self.open_count]:
                gap = 1.0 / (height + best - true_mean(&rows[arm]))
                total += gap * gap
                slope += gap * gap * gap
            if height == start:
                wanted += total
            # Newton's method for the logarithms of the height and the total.
            step = 0.5 * log(total / wanted) * total / (slope * height)
            height *= exp(max(-2.0, min(step, 2.0)))
            if fabs(step) < 0.1 * fabs(log(height / start)) and fabs(step) < 0.05:
                break
        return top - (start - height) if height < start else NAN


cdef inline double true_mean(const Row* row) noexcept nogil:
    return row.base + row.gain * row.chance
