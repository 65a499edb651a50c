# Upper bounds on the arms' counts, which show cheaply that a checkpoint has not come yet.
#
# An arm cannot pass a count whose index is under the level, so any such count is a *ceiling*. They are rough
# at first, and are found afresh with a finer grain whenever they add up to the checkpoint.

cdef double COARSEST = 2.0, FINEST = 1.0 / 2048  # grains; after the finest comes none


@cython.final
cdef class Ceilings(Kernel):
    cdef RowSearch search
    cdef int64_t* counts  # by arm
    cdef Ranking ranking  # by the index there
    cdef int64_t total
    cdef int64_t stop     # no arm gets to this count
    cdef double grain     # a ceiling may be higher than it need be by about this times itself

    def __init__(self, RowSearch search not None):
        self.search, self.ranking = search, Ranking()
        self.own(&self.counts)

    cdef void clear(self, int64_t stop) noexcept nogil:
        self.total, self.stop = 0, stop
        self.ranking.clear()

    cdef int add(self, Py_ssize_t arm) except -1 nogil:
        reserve(&self.counts, (arm + 1) * sizeof(int64_t))
        self.counts[arm] = 0
        return self.ranking.add(arm, self.search.bonus.unplayed)

    cdef int lift(self, Py_ssize_t arm, Point now, double deepest) except -1 nogil:
        """Move a ceiling on, and by enough that it lasts a while."""
        cdef int64_t start = max(now.count, self.counts[arm])
        self.total -= self.counts[arm]
        if now.index >= deepest:
            now.count = start + <int64_t> (0.5 * self.grain * start)
        return self.renew(arm, now, deepest)

    cdef inline void refine(self) noexcept nogil:
        """Every arm is then to be renewed."""
        self.total, self.grain = 0, self.grain / 8 if self.grain > FINEST else 0.0

    cdef int renew(self, Py_ssize_t arm, Point now, double threshold) except -1 nogil:
        """For an arm that stands at its first count from `now` below the threshold."""
        if now.index >= threshold:
            self.search.guess(HUNCH / 3 if self.grain <= FINEST else 0.0, self.grain)
            now = self.search.first_below(arm, now.count, self.stop, threshold)
            self.search.be_sure()
        self.counts[arm], self.total = now.count, min(self.total + now.count, NEVER)
        self.ranking.move(arm, now.index)
        return self.search.rule.pulse.spend(1)

    cdef inline bint seem_past(self, int64_t rounds) noexcept nogil:
        """Whether the total is too far past them for a finer grain to bring it back."""
        cdef double likely_excess = self.grain + 0.1 * sqrt(self.grain)  # by rounding up, and by dips
        return self.grain == 0.0 or self.total > rounds * (1.0 + likely_excess)
