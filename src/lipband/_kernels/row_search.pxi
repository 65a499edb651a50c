# Queries on an arm's sequence of indices, which skip every block of plays that a bound rules out.
# Twin: reference/row_search.py.
#
# A query halves its blocks in batches, which the processor draws and judges side by side. That also makes the
# best point seen a good one before the small blocks are judged.

cdef extern from "row_search.h" nogil:
    ctypedef struct Bar:
        double level, base, per_gain, surprise, per_bit, concave_until

    ctypedef struct Mark:
        double count, total, bonus

    ctypedef struct Marks:
        double* counts
        double* totals
        double* bonuses

    enum:
        SKIP
        UNCLEAR
        BATCH

    unsigned doubtful_bytes(const uint64_t* coins, double spare, double slope)
    Mark mark_at(const Marks* marks, int i)
    double needed_average(const Bar* bar, double bonus)
    int64_t judge(const Bar* bar, Mark start, Mark stop, bint normal)
    void judge_all(const Bar* bar, const Marks* starts, const Marks* stops, int count, int64_t* verdicts)

cdef double HUNCH = 6.0  # in place of SURPRISE, for a guess that is seldom wrong

cdef enum:
    MOST_SUSPECTS = 96 * BATCH  # the halves of one batch for each length that a block can have


cdef enum Goal:
    FIRST_POINT
    LOWEST_POINT
    ANY_POINT


cdef struct Point:
    int64_t count
    double index


cdef struct Suspect:
    # A block that may hold an index under the level.
    Mark start, stop


cdef inline Block block_between(Mark start, Mark stop) noexcept nogil:
    return Block(<int64_t> start.count, <int64_t> stop.count, start.total, stop.total)


cdef inline void set_mark(Marks* marks, int i, Mark mark) noexcept nogil:
    marks.counts[i], marks.totals[i], marks.bonuses[i] = mark.count, mark.total, mark.bonus


cdef inline double threshold_of(Level level, Py_ssize_t arm) noexcept nogil:
    """The arm is below the level exactly when its index is less than this."""
    return nextafter(level.value, INFINITY) if arm > level.arm else level.value


@cython.final
cdef class RowSearch:
    cdef TreeTable table
    cdef IndexRule rule
    cdef const Bonus* bonus  # the rule's, unless it is pointed elsewhere

    # The query in hand, over the counts from `start` up to but not including `stop`.
    cdef Py_ssize_t arm
    cdef const Row* row
    cdef int64_t start, stop
    cdef Goal goal
    cdef Bar bar
    cdef double grain       # a block is not opened if it is at most this share of the count before it
    cdef double caution     # the share of `stray` that is allowed for
    cdef Point best
    cdef Suspect* suspects  # a stack, with the earliest block on top
    cdef Py_ssize_t suspect_count
    cdef Marks starts, middles, stops

    def __init__(self, IndexRule rule not None, TreeTable table not None):
        self.rule, self.bonus, self.table = rule, &rule.bonus, table
        self.be_sure()
        self.suspects = <Suspect*> realloc(self.suspects, MOST_SUSPECTS * sizeof(Suspect))  # mostly untouched
        if self.suspects == NULL:
            raise MemoryError()

    def __dealloc__(self):
        free(self.suspects)

    cdef inline void guess(self, double surprise, double grain) noexcept nogil:
        """Until `be_sure`, queries are far cheaper, but may give a later or higher point than is sought."""
        self.bar.surprise, self.bar.per_bit, self.grain = surprise, 0.0, grain
        self.caution = sqrt(surprise / SURPRISE)

    cdef inline void be_sure(self) noexcept nogil:
        self.bar.surprise, self.bar.per_bit, self.grain = SURPRISE, SURPRISE_PER_BIT, 0.0
        self.caution = 1.0

    cdef double index_at(self, Py_ssize_t arm, int64_t count) noexcept nogil:
        if count == 0:
            return self.bonus.unplayed
        cdef Block block = self.table.block_around(arm, count, count + 1), left, right
        cdef Reader reader
        cdef double total = block.last
        if count < block.stop and block.stop - block.start > self.table.leaf:
            self.table.halve(arm, block, &left, &right)
            total = left.last
        elif count < block.stop:
            reader = self.table.open(arm, block)
            self.table.advance(&reader, count)
            total = reader.total
        return index_from(self.bonus, mean_reward(&self.table.rows[arm], total, count), count)

    cdef inline Point first_below(
        self, Py_ssize_t arm, int64_t start, int64_t stop, double threshold
    ) noexcept nogil:
        """The first count whose index is less than the threshold; or else `stop`, with minus infinity."""
        return self.find(FIRST_POINT, arm, start, stop, threshold, Point(stop, -INFINITY))

    cdef inline Point any_below(
        self, Py_ssize_t arm, int64_t start, int64_t stop, double threshold
    ) noexcept nogil:
        """Some count whose index is less than the threshold, which is seldom far to seek; or else NONE."""
        return self.find(ANY_POINT, arm, start, stop, threshold, Point(NONE, threshold))

    cdef inline Point lowest(self, Py_ssize_t arm, int64_t start, int64_t stop, Point known) noexcept nogil:
        """A count of least index, if that is less than the known one."""
        return self.find(LOWEST_POINT, arm, start, stop, known.index, known)

    cdef Point find(
        self, Goal goal, Py_ssize_t arm, int64_t start, int64_t stop, double level, Point otherwise
    ) noexcept nogil:
        self.arm, self.row, self.start, self.stop = arm, &self.table.rows[arm], max(start, 1), stop
        self.goal, self.best = goal, otherwise
        self.bar.level, self.bar.base, self.bar.per_gain = level, self.row.base, 1.0 / self.row.gain
        self.bar.concave_until = concave_until(self.bonus)
        self.rule.pulse.work += 50
        if start == 0 < stop and self.bonus.unplayed < level:
            self.accept(Point(0, self.bonus.unplayed))
        cdef Block leaf = self.row.leaf
        if leaf.start < self.start <= leaf.stop:  # it is at hand, and a short move ends in it
            self.scan(leaf, self.mark(leaf.stop, leaf.last))
            self.start = leaf.stop + 1
        self.list_spans()
        while self.suspect_count:
            if self.suspect_count > 1:  # one block is halved sooner alone, and the table remembers it
                self.halve_batch(self.take_batch())
            elif self.take():
                self.halve(self.suspects[self.suspect_count])
        return self.best

    cdef inline void accept(self, Point point) noexcept nogil:
        """Keep a point under the level, and narrow the query to those that would be better."""
        self.best = point
        if self.goal == LOWEST_POINT:
            self.bar.level = point.index
        else:
            self.stop = point.count if self.goal == FIRST_POINT else 0

    cdef inline void consider(self, int64_t count, double total) noexcept nogil:
        if not self.start <= count < self.stop:
            return
        cdef double mean = mean_reward(self.row, total, count), index
        if self.bonus.shape == KL_SHAPE and not may_be_below(self.bonus, mean, mean, count, self.bar.level):
            return
        index = index_from(self.bonus, mean, count)
        if index < self.bar.level:
            self.accept(Point(count, index))

    # Blocks.

    cdef inline Mark mark(self, double count, double total) noexcept nogil:
        return Mark(count, total, bonus_at(self.bonus, <int64_t> count) if ignores_mean(self.bonus) else 0.0)

    cdef inline void list_spans(self) noexcept nogil:
        cdef Mark marks[64]
        cdef Block block
        cdef int64_t start = self.start, count = 0
        while start < self.stop:
            block = self.table.block_around(self.arm, start, self.stop - 1)
            if count == 0:
                marks[0] = self.mark(block.start, block.first)
            start, count = block.stop + 1, count + 1
            marks[count] = self.mark(block.stop, block.last)
            self.consider_mark(marks[count])
        while count:
            count -= 1
            self.push(marks[count], marks[count + 1], self.verdict_on(marks[count], marks[count + 1]))

    cdef inline double needed_at(self, Mark mark) noexcept nogil:
        return needed_average(&self.bar, mark.bonus) if ignores_mean(self.bonus) else INFINITY

    cdef inline void consider_mark(self, Mark mark) noexcept nogil:
        if not mark.total >= self.needed_at(mark) * mark.count:
            self.consider(<int64_t> mark.count, mark.total)

    cdef inline int64_t verdict_on(self, Mark start, Mark stop) noexcept nogil:
        return judge(&self.bar, start, stop, self.table.normal) if ignores_mean(self.bonus) else UNCLEAR

    cdef inline void push(self, Mark start, Mark stop, int64_t verdict) noexcept nogil:
        cdef Block block
        if verdict == UNCLEAR:
            block = block_between(start, stop)
            verdict = self.may_hold_better(block, self.caution * stray(block, self.table.normal))
        self.suspects[self.suspect_count] = Suspect(start, stop)
        self.suspect_count += verdict

    cdef bint may_hold_better(self, Block block, double z) noexcept nogil:
        """If it strays at most z. Rounding never reverses an order, so this holds as indices are rounded."""
        if block.stop < self.start or block.start + 1 >= self.stop:
            return False
        if block.start == 0:
            return True
        cdef double least = self.row.base + self.row.gain * average_above(block, z, self.table.normal)
        if ignores_mean(self.bonus):
            return least + bonus_at(self.bonus, block.stop) < self.bar.level
        cdef double most = self.row.base + self.row.gain * average_below(block, z, self.table.normal)
        return may_be_below(self.bonus, least, most, block.stop, self.bar.level)

    cdef inline bint take(self) noexcept nogil:
        """Pop a suspect, scan it if it is a leaf, and say whether it is to be halved."""
        self.suspect_count -= 1
        cdef const Suspect* suspect = &self.suspects[self.suspect_count]
        cdef Block block = block_between(suspect.start, suspect.stop)
        if block.stop < self.start or block.start + 1 >= self.stop:
            return False
        if suspect.stop.count - suspect.start.count <= self.grain * suspect.start.count:
            return False
        if block.stop - block.start > self.table.leaf:
            return True
        self.scan(block, suspect.stop)
        return False

    cdef inline void halve(self, Suspect whole) noexcept nogil:
        cdef Block left, right
        self.rule.pulse.work += 10
        self.table.halve(self.arm, block_between(whole.start, whole.stop), &left, &right)
        cdef Mark middle = self.mark(left.stop, left.last)
        self.consider_mark(middle)
        if left.stop + 1 < self.stop:
            self.push(middle, whole.stop, self.verdict_on(middle, whole.stop))
        if left.stop >= self.start:
            self.push(whole.start, middle, self.verdict_on(whole.start, middle))

    cdef inline int take_batch(self) noexcept nogil:
        cdef int count = 0
        while self.suspect_count and count < BATCH:
            if self.take():
                set_mark(&self.starts, count, self.suspects[self.suspect_count].start)
                set_mark(&self.stops, count, self.suspects[self.suspect_count].stop)
                count += 1
        return count

    cdef inline void halve_batch(self, int count) noexcept nogil:
        cdef Marks* starts = &self.starts
        cdef Marks* middles = &self.middles
        cdef Marks* stops = &self.stops
        cdef Block block
        cdef int64_t of_lefts[BATCH]
        cdef int64_t of_rights[BATCH]
        cdef int i, rejected
        self.rule.pulse.work += 5 * count
        if not self.table.normal:
            try_to_halve(
                self.row.key, starts.counts, stops.counts, starts.totals, stops.totals, count, middles.totals
            )
        for i in range(count):
            if self.table.normal or not fabs(middles.totals[i]) < INFINITY:
                block = block_between(mark_at(starts, i), mark_at(stops, i))
                rejected = 2 if not self.table.normal and fabs(middles.totals[i]) == INFINITY else 0
                middles.totals[i] = self.table.draw_middle(self.arm, block, rejected)
            set_mark(middles, i, self.mark(0.5 * (starts.counts[i] + stops.counts[i]), middles.totals[i]))
            self.consider_mark(mark_at(middles, i))
        if ignores_mean(self.bonus) and not self.table.normal:
            judge_all(&self.bar, starts, middles, count, of_lefts)
            judge_all(&self.bar, middles, stops, count, of_rights)
        else:
            for i in range(count):
                of_lefts[i] = self.verdict_on(mark_at(starts, i), mark_at(middles, i))
                of_rights[i] = self.verdict_on(mark_at(middles, i), mark_at(stops, i))
        for i in reversed(range(count)):
            self.push(mark_at(middles, i), mark_at(stops, i), of_rights[i])
            self.push(mark_at(starts, i), mark_at(middles, i), of_lefts[i])

    # Leaves.

    cdef void scan(self, Block leaf, Mark end) noexcept nogil:
        cdef Reader reader = self.table.open(self.arm, leaf)
        cdef int64_t count = max(self.start, leaf.start + 1)
        cdef double needed = self.needed_at(end)
        self.rule.pulse.work += 30 if ignores_mean(self.bonus) else 200
        if self.table.normal:
            while count <= leaf.stop and count < self.stop:
                self.table.advance(&reader, count)
                if not reader.total >= needed * count:
                    self.consider(count, reader.total)
                count += 1
        elif ignores_mean(self.bonus):
            self.scan_by_bytes(&reader, leaf, count, needed)
        else:
            self.scan_by_halves(&reader, leaf)

    cdef void scan_by_bytes(self, Reader* reader, Block leaf, int64_t start, double needed) noexcept nogil:
        """Only a total under the line of `judge` is considered. `needed` is the average at the leaf's end."""
        cdef double at_start = needed, slope = needed
        if start < leaf.stop <= min(self.bar.concave_until, 1e5):  # later the bonus hardly moves in a leaf
            at_start = needed_average(&self.bar, bonus_at(self.bonus, start))
            slope += (needed - at_start) * start / (leaf.stop - start)
        cdef double spare = leaf.first - at_start * start + slope * (start - leaf.start) - 1e-9
        cdef int64_t at = (start - 1 - leaf.start) & -8, play, ones
        cdef unsigned doubtful = doubtful_bytes(reader.bits, spare, slope) >> (at >> 3)
        while doubtful and leaf.start + at + 1 < self.stop:
            if doubtful & 1:
                self.table.advance(reader, leaf.start + at + 1)
                ones = <int64_t> (reader.total - leaf.first)
                for play in range(at + 1, at + 9):
                    if not spare + ones >= slope * play:
                        self.consider(leaf.start + play, leaf.first + ones)
                    ones += (reader.bits[at >> 6] >> (play & 63)) & 1
            at, doubtful = at + 8, doubtful >> 1

    cdef void scan_by_halves(self, Reader* reader, Block part) noexcept nogil:
        """For coins, whose totals can be read in any order. A part around the start is seldom ruled out."""
        if part.stop < self.start or part.start + 1 >= self.stop:
            return
        if part.stop - part.start == 1:
            self.consider(part.stop, part.last)
        elif part.start + 1 < self.start or self.may_hold_better(part, COIN_LEAF):
            self.table.advance(reader, (part.start + part.stop) >> 1)
            middle, total = reader.count, reader.total
            self.scan_by_halves(reader, Block(part.start, middle, part.first, total))
            self.scan_by_halves(reader, Block(middle, part.stop, total, part.last))

    def find_first_below(self, Py_ssize_t arm, int64_t start, int64_t stop, double threshold):
        self.table.total(arm, 0)
        return self.first_below(arm, start, stop, threshold).count

    def find_lowest(self, Py_ssize_t arm, int64_t start, int64_t stop):
        self.table.total(arm, 0)
        return self.lowest(arm, start, stop, Point(stop, INFINITY)).index


def skips_block(double level, Mark start, Mark stop):
    """Whether a query skips this block of coins, if count * bonus is concave."""
    cdef Bar bar = Bar(level, 0.0, 1.0, SURPRISE, SURPRISE_PER_BIT, INFINITY)
    return judge(&bar, start, stop, False) == SKIP
