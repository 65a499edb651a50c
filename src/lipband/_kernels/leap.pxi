# The leap engine for index rules. Twin: reference/leap.py. docs/exactness.md gives the argument.
#
# Between two activations, an *era*, the arms are fixed and the run is a merge of their rows: when the level
# has fallen to some value, each arm stands at its first count below it. The only *events* are arms reaching
# their due counts. Other counts are learned when the cover or a checkpoint asks for them.

cdef struct Track:
    Point now          # a count that the arm has reached, with its index or else infinity
    Point opening      # the same, from before the era in which `now` was learned
    Point witness      # a count that it cannot pass until the level falls to the index there
    int64_t measured   # with Bernstein's radius: the count up to which its least is known
    int64_t learned    # that era
    int64_t since      # the era at whose start its count was last set outright
    double need        # its ball's, when `due` was found
    int64_t due        # the event that its key in the queue is for
    int64_t key_count  # where the key's index stands in the row, if `exact`
    bint exact         # otherwise the key is only an upper bound


cdef struct Era:
    int64_t number
    Level floor  # the lowest level that it reached


cdef double radius_in_leap(void* leap, Py_ssize_t arm, double need) except -1.0 nogil:
    return (<Leap> leap).gauge(arm, need)


cdef double outlook_in_leap(void* leap, Py_ssize_t arm, double need) noexcept nogil:
    return (<Leap> leap).outlook(arm, need)


@cython.final
cdef class Leap(Engine):
    cdef IndexRule arms
    cdef ZoomingRule zooming  # the same rule, or None for a grid
    cdef RowSearch search
    cdef RowSearch radii      # searches Bernstein's radii in place of the indices
    cdef Brackets brackets
    cdef Ceilings ceilings
    cdef Track* tracks
    cdef int64_t horizon

    cdef int64_t phase_start, stop  # no arm gets to count `stop` in this phase
    cdef int64_t known              # the sum of the counts in `now`, so at most the rounds of this phase
    cdef Ranking events             # by key: the lowest index that the arm passes on its way to being due
    cdef Py_ssize_t mover           # the arm of the latest event, which stands exactly at its due count
    cdef bint newborn               # that event called for an arm, which is not yet activated

    cdef int64_t era, settled_era
    cdef Level floor                # the lowest level of this era so far
    cdef double lull                # every arm but the newest began this era below this value
    cdef Era* eras                  # the past ones that no later one went below, so with rising floors
    cdef Py_ssize_t era_count
    cdef double deepest             # the lowest level of this phase

    def __init__(self, IndexRule rule, TreeTable table, listener, int64_t horizon):
        self.arms, self.horizon = rule, horizon
        self.zooming = rule if isinstance(rule, ZoomingRule) else None
        self.search = RowSearch(rule, table)
        if self.zooming is not None:
            self.zooming.cover.gauge = Gauge(radius_in_leap, outlook_in_leap, <void*> self)
            if not isinstance(self.zooming.radius, float):
                self.zooming.cover.gauge.outlook = NULL  # without a formula for due counts it would not pay
            if self.zooming.radius == "bernstein":
                self.radii = RowSearch(rule, table)
                self.radii.bonus = &self.zooming.ball
        self.brackets, self.ceilings, self.events = Brackets(self.search), Ceilings(self.search), Ranking()
        self.own(&self.tracks)
        self.own(&self.eras)

    cdef int64_t count_of(self, Py_ssize_t arm) noexcept nogil:
        return self.brackets.of[arm].low.count

    cdef int run_to(self, int64_t rounds) except -1 nogil:
        cdef Py_ssize_t arm
        if self.table.size == 0:
            self.begin_phase(0)
        while self.zooming is not None and rounds > self.zooming.phase_end:
            self.run_phase_to(self.zooming.phase_end - self.phase_start)
            self.begin_phase(self.zooming.phase_end)
        self.run_phase_to(rounds - self.phase_start)
        if self.zooming is not None:  # later queries set out from these counts
            for arm in range(self.arms.first, self.table.size):
                if self.count_of(arm) > self.tracks[arm].now.count:
                    self.move_on(arm, self.brackets.of[arm].low)
        return self.pulse.spend(0)

    cdef int begin_phase(self, int64_t start) except -1 nogil:
        self.phase_start, self.stop = start, self.horizon - start + 1
        if self.zooming is not None:
            self.zooming.begin_phase()
            self.stop = min(self.stop, self.zooming.phase_end - start + 1)
        self.known = self.era_count = 0
        self.events.clear()
        self.ceilings.clear(self.stop)
        self.era += 1
        self.floor, self.deepest, self.mover, self.newborn = TOP, INFINITY, NONE, False
        self.lull = INFINITY
        self.track_new_arms()
        return self.cover_the_rest() if self.zooming is not None else 0

    cdef int run_phase_to(self, int64_t rounds) except -1 nogil:
        self.ceilings.grain = COARSEST
        while self.known < rounds:
            self.pulse.rounds = max(self.pulse.rounds, self.phase_start + self.known)
            if not self.newborn:
                if not self.handle_event():
                    return self.settle(rounds, -INFINITY)
            elif self.seems_past(rounds) and self.is_past(rounds):
                return 0  # an activation belongs to the round after it
            else:
                self.begin_era()
        return self.settle(rounds, self.floor.value)

    # Events.

    cdef int handle_event(self) except -1 nogil:
        """Go to the next event and repair the cover. Returns 0 if there is none."""
        cdef Level key
        cdef Point lowest
        cdef Track* track
        cdef Py_ssize_t arm
        while True:
            self.pulse.spend(1)
            key = self.events.top()
            track = &self.tracks[key.arm]
            if key.value == -INFINITY:
                return 0
            if track.exact:
                break
            lowest = Point(track.key_count, key.value)
            lowest = self.search.lowest(key.arm, track.now.count, track.due, lowest)
            track.key_count, track.exact = lowest.count, True
            self.events.move(key.arm, lowest.index)
        self.floor, self.deepest, self.mover = key, min(self.deepest, key.value), key.arm
        self.move_on(key.arm, Point(track.due, INFINITY))
        track.due, track.need = 0, INFINITY
        self.zooming.cover.release(key.arm)
        self.mend()
        return 1

    cdef int mend(self) except -1 nogil:
        cdef Py_ssize_t arm
        self.newborn = self.zooming.cover.mend()
        if not self.newborn:
            for arm in self.zooming.cover.changed[:self.zooming.cover.changed_count]:
                self.schedule(arm)
            self.zooming.cover.forget_changes()
        return 0

    cdef void schedule(self, Py_ssize_t arm) noexcept nogil:
        """Queue the arm's next event by an upper bound on its key. Most never get to the front."""
        cdef Track* track = &self.tracks[arm]
        cdef double need = self.zooming.cover.balls[arm].need
        if need == track.need:
            return
        track.need = need
        cdef int64_t due
        if ignores_mean(&self.arms.bonus):
            due = self.zooming.due_for(need)
        else:
            due = self.radii.first_below(arm, track.measured, self.stop, need).count
        cdef Point bound = track.now
        if due == track.due or (track.exact and track.key_count < due < track.due < self.stop):
            track.due = due
            return
        track.due, track.exact = due, False
        if due >= self.stop:
            self.events.move(arm, -INFINITY)
            return
        if arm == self.mover and self.floor.value < bound.index:
            bound = Point(0, self.floor.value)  # while it stays above that, no other arm gets a play
        if arm == self.table.size - 1 and self.lull < bound.index:
            bound = Point(0, self.lull)  # likewise
        cdef Point last = self.shortly_before(arm, due)
        if last.index < bound.index:
            bound = last
        track.key_count = bound.count
        self.events.move(arm, bound.index)

    cdef inline Point shortly_before(self, Py_ssize_t arm, int64_t due) noexcept nogil:
        cdef int64_t step = 1  # a row's total is found sooner at a multiple of a power of two
        while step < (due - self.tracks[arm].now.count) >> 6:
            step *= 2
        return Point((due - 1) & -step, self.search.index_at(arm, (due - 1) & -step))

    cdef int begin_era(self) except -1 nogil:
        while self.era_count and not above(self.floor, self.eras[self.era_count - 1].floor):
            self.era_count -= 1
        reserve(&self.eras, (self.era_count + 1) * sizeof(Era))
        self.eras[self.era_count] = Era(self.era, self.floor)
        self.era_count += 1
        self.era += 1
        self.tracks[self.mover].since = self.era
        cdef Point* moved = &self.tracks[self.mover].now
        moved.index = self.search.index_at(self.mover, moved.count)
        self.lull = nextafter(max(self.floor.value, moved.index), INFINITY)
        self.floor, self.mover = TOP, NONE
        self.zooming.admit()
        self.track_new_arms()
        return self.cover_the_rest()

    cdef int cover_the_rest(self) except -1 nogil:
        """A new ball of radius under 1 may leave a gap, and then the same round activates more arms."""
        self.mend()
        while self.newborn:
            self.lull = INFINITY
            self.zooming.admit()
            self.track_new_arms()
            self.mend()
        return 0

    cdef int track_new_arms(self) except -1 nogil:
        cdef Py_ssize_t first = self.table.size, arm
        cdef Point start = Point(0, self.arms.bonus.unplayed)
        self.add_rows()
        reserve(&self.tracks, self.table.size * sizeof(Track))
        self.brackets.hold(self.arms.first, self.table.size, self.phase_start)
        for arm in range(first, self.table.size):
            self.tracks[arm] = Track(start, start, start, 0, 0, self.era, INFINITY, 0, 0, False)
            self.events.add(arm, -INFINITY)
            if self.zooming is not None:
                self.ceilings.add(arm)
                self.zooming.cover.balls[arm].mean = true_mean(&self.table.rows[arm])
        return 0

    # Counts.

    cdef Level floor_since(self, int64_t era) noexcept nogil:
        """The lowest level from the start of that era to the start of this one."""
        cdef Py_ssize_t low = 0, high = self.era_count, middle
        while low < high:
            middle = (low + high) // 2
            if self.eras[middle].number < era:
                low = middle + 1
            else:
                high = middle
        return self.eras[low].floor if low < self.era_count else TOP

    cdef inline Level level_of(self, Py_ssize_t arm) noexcept nogil:
        """Every arm but the mover stands at its first count below this."""
        return lower_of(self.floor_since(self.tracks[arm].since), self.floor)

    cdef inline double threshold_now(self, Py_ssize_t arm) noexcept nogil:
        return INFINITY if arm == self.mover else threshold_of(self.level_of(arm), arm)

    cdef int64_t catch_up(self, Py_ssize_t arm) noexcept nogil:
        cdef Track* track = &self.tracks[arm]
        cdef double threshold = self.threshold_now(arm)
        if arm != self.mover and track.now.index >= threshold:
            self.move_on(arm, self.search.first_below(arm, track.now.count, self.stop, threshold))
        return track.now.count

    cdef double gauge(self, Py_ssize_t arm, double need) except -1.0 nogil:
        """See `Gauge`. Whether an arm has got to a count is far easier to tell than where it stands."""
        cdef Track* track = &self.tracks[arm]
        cdef Point least
        cdef double guess
        if need == ROUGH:  # the index has fallen to the level, which gives the radius but for the noise
            guess = 0.54 * (self.level_of(arm).value - true_mean(&self.table.rows[arm]))
            if ignores_mean(&self.arms.bonus) and 0.0 < guess < 0.95 * self.zooming.cover.balls[arm].radius:
                self.try_radius(arm, guess)
        elif not ignores_mean(&self.arms.bonus):
            least = Point(0, self.zooming.least[arm])
            if self.catch_up(arm) > track.measured:
                least = self.radii.lowest(arm, track.measured + 1, track.now.count + 1, least)
                track.measured, self.zooming.least[arm] = track.now.count, least.index
        elif need == EXACT:
            self.catch_up(arm)
        else:
            self.try_radius(arm, need)
        return self.zooming.radius_at(arm, track.now.count)

    cdef void try_radius(self, Py_ssize_t arm, double need) noexcept nogil:
        """Move the arm's track on to the first count with a smaller radius, if the arm has reached it."""
        cdef Track* track = &self.tracks[arm]
        cdef double threshold = self.threshold_now(arm)
        if arm == self.mover or track.now.index < threshold:
            return
        if track.now.count <= track.witness.count and track.witness.index < threshold:
            if self.zooming.radius_at(arm, track.witness.count) >= need:
                return
        cdef int64_t count = self.zooming.due_for(need)
        if not track.now.count < count < self.stop:
            return
        cdef Point found = self.search.any_below(arm, track.now.count, count, threshold)
        if found.count == NONE:
            self.move_on(arm, Point(count, INFINITY))
        else:
            track.witness = found

    cdef double outlook(self, Py_ssize_t arm, double need) noexcept nogil:
        """See `Gauge`."""
        cdef Track* track = &self.tracks[arm]
        cdef int64_t due = self.zooming.due_for(need)
        cdef double index = true_mean(&self.table.rows[arm]) + 2.0 * need
        cdef Point last
        if track.now.count < due < self.stop:
            last = self.shortly_before(arm, due)
            index = last.index - bonus_at(&self.arms.bonus, last.count) + 2.0 * need
        if track.now.count <= track.witness.count < due:
            index = min(index, track.witness.index)
        return index if arm == self.mover else min(index, track.now.index, self.level_of(arm).value)

    cdef inline void move_on(self, Py_ssize_t arm, Point point) noexcept nogil:
        cdef Track* track = &self.tracks[arm]
        if track.learned < self.era:
            track.opening, track.learned = track.now, self.era
        self.known = min(self.known + point.count - track.now.count, NEVER)
        track.now = point

    # Checkpoints.

    cdef int seems_past(self, int64_t rounds) except -1 nogil:
        """Whether that many rounds seem to have been played. A no is certain: it comes from the ceilings."""
        cdef Py_ssize_t arm
        while self.ceilings.total < rounds:
            if self.ceilings.ranking.top().value < self.deepest:
                return False
            arm = self.ceilings.ranking.top().arm
            self.ceilings.lift(arm, self.start_for_ceiling(arm), self.deepest)
        while True:
            self.ceilings.refine()
            for arm in range(self.arms.first, self.table.size):
                self.ceilings.renew(arm, self.start_for_ceiling(arm), self.threshold_now(arm))
            if self.ceilings.total < rounds:
                return False
            if self.ceilings.seem_past(rounds):
                return True

    cdef inline Point start_for_ceiling(self, Py_ssize_t arm) noexcept nogil:
        if self.ceilings.grain == 0.0:  # the checkpoint is near, and would need the count anyway
            self.catch_up(arm)
        return self.tracks[arm].now

    cdef int is_past(self, int64_t rounds) except -1 nogil:
        """Settle as if no arm were due, and say whether that round comes no later than the latest event."""
        cdef Py_ssize_t arm
        self.settle(rounds, self.floor.value)
        if self.count_of(self.mover) < self.tracks[self.mover].now.count:
            return True
        for arm in range(self.arms.first, self.table.size):
            self.catch_up(arm)
            self.pulse.spend(1)
        self.ceilings.grain = 0.0  # it is too close for coarse ceilings to tell
        return self.known >= rounds

    cdef int settle(self, int64_t rounds, double late) except -1 nogil:
        """Find the counts at a round of this era."""
        cdef Py_ssize_t arm
        cdef Track* track
        cdef Point known
        if self.settled_era < self.era:
            for arm in range(self.arms.first, self.table.size):
                track = &self.tracks[arm]
                known = track.now if track.learned < self.era else track.opening
                self.brackets.restart(arm, known, self.stop, threshold_of(self.floor_since(track.since), arm))
        self.settled_era = self.era
        return self.brackets.settle(rounds, late)
