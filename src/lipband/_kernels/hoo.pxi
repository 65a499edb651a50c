# HOO. Twin: reference/trees.py.
#
# A cell that is too small to halve is mostly played many times in a row. During such a *streak* the nodes on
# its path only add up the rewards, and they are brought up to date when it ends.

cdef int LONGEST_STREAK = 1000
cdef double STREAK_ROUNDING = 1e-12  # more than the relative error of a U after that many additions


cdef struct Streak:
    # The arm, or NONE, is sure to stay selected while `surplus` is positive.
    Py_ssize_t arm, depth
    int64_t plays
    double surplus, cost  # a play adds its reward, less the cost


@cython.final
cdef class HOORule(TreeRule):
    cdef double confidence, finest
    cdef Streak streak
    cdef double* totals  # of the streak's nodes, by depth

    def __init__(self, partition, double confidence, double finest):
        self.confidence, self.finest = confidence, finest
        self.streak.arm = NONE
        self.own(&self.totals)

    cdef Py_ssize_t select(self) except -1 nogil:
        cdef Py_ssize_t at = 0
        if self.streak.arm != NONE:
            return self.streak.arm
        while self.nodes[at].onward != NONE:
            at = self.nodes[at].onward
        self.pulse.work += 10
        return self.centre_arm(self.descend(at, False))

    cdef int begin_round(self) except -1 nogil:
        return self.end_streak()

    cdef int rate(self, Py_ssize_t at) except -1 nogil:
        cdef CellNode* node = &self.nodes[at]
        cdef double resolution = self.partition.resolutions[at]
        if node.answers:
            node.mean = node.total / node.answers
        node.upper = node.mean + resolution + sqrt(self.confidence / node.plays)
        node.ripe = resolution > self.finest or at == 0

    cdef int credit(self, Py_ssize_t arm, News news) except -1 nogil:
        cdef bint at_once = news.plays == 1 and news.answers == 1
        if at_once and arm == self.streak.arm:
            if self.extend_streak(news.reward):
                return 0
            self.end_streak()
        else:
            self.end_streak()
            self.credit_path(self.arms[arm].node, news)
        if at_once:
            self.begin_streak(arm)

    cdef int credit_path(self, Py_ssize_t at, News news) except -1 nogil:
        cdef CellNode* node
        while at != NONE:
            node = &self.nodes[at]
            node.plays += news.plays
            node.answers += news.answers
            node.total += news.reward
            self.revise(at)
            node.onward = NONE
            if node.answers and node.parent != NONE and self.nodes[node.parent].ripe:
                return self.credit_above(at, news)
            at = node.parent

    cdef inline int credit_above(self, Py_ssize_t at, News news) except -1 nogil:
        """The same for the nodes above one that has answers. They stay ripe, so this needs no branches."""
        cdef CellNode* nodes = self.nodes
        cdef CellNode* node = &nodes[at]
        cdef const double* resolutions = self.partition.resolutions
        cdef double bound = node.bound, confidence = self.confidence, other
        cdef Py_ssize_t first, sibling
        cdef bint second_leads
        while at:
            first = (at - 1) | 1
            sibling = 2 * first + 1 - at
            other = nodes[sibling].bound
            second_leads = nodes[first + 1].bound > nodes[first].bound
            at = node.parent
            node = &nodes[at]
            node.plays += news.plays
            node.answers += news.answers
            node.total += news.reward
            node.mean = node.total / node.answers
            node.upper = node.mean + resolutions[at] + sqrt(confidence / node.plays)
            bound = min(node.upper, max(bound, other))
            node.bound, node.onward = bound, first + second_leads
        return 0

    cdef inline int begin_streak(self, Py_ssize_t arm) except -1 nogil:
        """If the arm will be selected again, find for how long that is sure.

        It is, while the U of each node on its path is above a bar: the largest B of a sibling there or higher
        up. As n * uncertainty never falls, j more plays that earn s add at least s + j * resolution to n * U.
        So U stays above the bar while n * (U - bar) + s - j * (bar - resolution) is positive.
        """
        cdef const CellNode* node = &self.nodes[0]
        cdef Py_ssize_t leaf = self.arms[arm].node, at = 0, depth = 0
        cdef double rival = -INFINITY, surplus = INFINITY, cost = -INFINITY, bar
        if node.plays != node.answers or (self.nodes[leaf].ripe and self.partition.divisible(leaf)):
            return 0
        while True:
            reserve(&self.totals, (depth + 1) * sizeof(double))
            self.totals[depth] = node.total
            depth += 1
            if node.onward == NONE:
                break
            at = node.onward
            rival, node = max(rival, self.nodes[2 * node.children + 1 - at].bound), &self.nodes[at]
            bar = rival + STREAK_ROUNDING * (fabs(rival) + fabs(node.mean) + fabs(node.upper))
            surplus = min(surplus, node.plays * (node.upper - bar))
            cost = max(cost, bar - self.partition.resolutions[at])
        if at == leaf and surplus > 0.0:
            self.streak = Streak(arm, depth, 0, surplus, cost)
        return 0

    cdef inline bint extend_streak(self, double reward) noexcept nogil:
        """Says whether it goes on. Each node adds the rewards one by one, so that it rounds as ever."""
        cdef Streak* streak = &self.streak
        cdef Py_ssize_t depth
        for depth in range(streak.depth):
            self.totals[depth] += reward
        streak.plays += 1
        streak.surplus += reward - STREAK_ROUNDING * fabs(reward) - streak.cost
        return streak.surplus > 0.0 and streak.plays < LONGEST_STREAK

    cdef inline int end_streak(self) except -1 nogil:
        if self.streak.arm == NONE:
            return 0
        cdef Py_ssize_t leaf = self.arms[self.streak.arm].node, at = leaf, depth
        for depth in range(self.streak.depth - 1, -1, -1):
            self.nodes[at].total, at = self.totals[depth], self.nodes[at].parent
        self.streak.arm = NONE
        return self.credit_path(leaf, News(self.streak.plays, self.streak.plays, 0.0))

    def recommend(self):
        self.end_streak()
        cdef Py_ssize_t at = 0, first = self.nodes[0].children
        cdef CellNode* halves
        while first != NONE and self.nodes[first].answers + self.nodes[first + 1].answers:
            halves = &self.nodes[first]
            if halves[0].answers == halves[1].answers:
                at = first + (halves[1].total > halves[0].total)
            else:
                at = first + (halves[1].answers > halves[0].answers)
            first = self.nodes[at].children
        return tuple([self.partition.centres[at * self.width + axis] for axis in range(self.width)])
