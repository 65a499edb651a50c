# Rules that descend a tree of cells, and HCT and VHCT. Twin: reference/trees.py, which computes every U
# and B afresh in every round. Here they are stored, and a reward changes only those between its arm's node
# and the root.

cdef double LEAST_VARIANCE = 1e-3


cdef struct CellNode:
    # A node has the number of its cell in the partition.
    double upper, bound            # U and B
    double mean, total, squares    # before the first answer, the mean is the parent's when it was halved
    int64_t plays, answers         # HOO counts those in the cell, and HCT those of its centre
    int32_t parent, children, arm  # the first of the two children; the arm at the centre; or NONE
    int32_t stand_in               # the arm last played for it when its centre was not allowed, or NONE
    int32_t onward                 # HOO: the child that the descent takes, if it is known; or NONE
    bint ripe                      # whether the descent goes on through it


cdef struct TreeArm:
    Py_ssize_t node  # the deepest with this arm; in a finite space, some just above it may have it too
    int64_t plays    # as the nodes have counted them
    double squares   # the sum of the squared rewards
    double low, high  # the least and the largest of them
    bint varied      # whether they have had a third value


cdef struct News:
    int64_t plays, answers
    double reward


cdef class TreeRule(Rule):
    cdef Partition partition
    cdef CellNode* nodes
    cdef TreeArm* arms
    cdef bint past_root  # whether the descent goes through the root even when it is unplayed
    searches_regions = True

    def __cinit__(self, Partition partition not None, *_):
        self.partition = partition
        self.width = partition.width
        self.own(&self.nodes)
        self.own(&self.arms)
        self.sprout(0, NONE)

    cdef int begin_round(self) except -1 nogil:
        pass

    cdef int rate(self, Py_ssize_t at) except -1 nogil:
        """Set `mean`, `upper` and `ripe`, of a node that has plays."""
        with gil:
            raise self.lacks("rate")

    cdef int credit(self, Py_ssize_t arm, News news) except -1 nogil:
        """Pass it to the nodes that count the arm's plays, and bring B up to date."""
        with gil:
            raise self.lacks("credit")

    cdef int sprout(self, Py_ssize_t at, Py_ssize_t parent) except -1 nogil:
        reserve(&self.nodes, (at + 1) * sizeof(CellNode))
        cdef double mean = self.nodes[parent].mean if parent != NONE else 0.0
        self.nodes[at] = CellNode(
            INFINITY, INFINITY, mean, 0.0, 0.0, 0, 0, parent, NONE, NONE, NONE, NONE, False
        )
        return 0

    cdef int halve(self, Py_ssize_t at) except -1 nogil:
        """No B above changes, as the second half is unplayed."""
        cdef Py_ssize_t first = self.partition.size, arm = self.nodes[at].arm
        self.partition.halve(at)
        self.sprout(first, at)
        self.sprout(first + 1, at)
        self.nodes[at].children = first
        if self.partition.keeps_centre and arm != NONE:
            self.inherit(first, arm)
        self.pulse.work += self.partition.effort
        return 0

    cdef int inherit(self, Py_ssize_t at, Py_ssize_t arm) except -1 nogil:
        cdef CellNode* node = &self.nodes[at]
        cdef Tally* tally = &self.tallies[arm]
        node.plays, node.answers, node.total = tally.plays, tally.answers, tally.total
        node.arm, node.squares, self.arms[arm].node = arm, self.arms[arm].squares, at
        self.revise(at)

    cdef inline int revise(self, Py_ssize_t at) except -1 nogil:
        cdef CellNode* node = &self.nodes[at]
        if node.plays:
            self.rate(at)
        else:
            node.upper, node.ripe = INFINITY, False
        self.rebound(node)

    cdef inline void rebound(self, CellNode* node) noexcept nogil:
        cdef Py_ssize_t first = node.children
        node.bound = node.upper
        if first != NONE:
            node.bound = min(node.upper, max(self.nodes[first].bound, self.nodes[first + 1].bound))

    cdef double bound_within(self, Py_ssize_t at) noexcept nogil:
        """B as if the cells outside the region were not there. It is at most the stored one."""
        cdef Py_ssize_t first = self.nodes[at].children, better
        if not self.partition.reaches(self.nodes[at].parent, at):
            return -INFINITY
        if first == NONE:
            return self.nodes[at].upper
        better = self.nodes[first + 1].bound > self.nodes[first].bound
        cdef double below = self.bound_within(first + better)
        if below < min(self.nodes[at].upper, self.nodes[first + 1 - better].bound):
            below = max(below, self.bound_within(first + 1 - better))
        return min(self.nodes[at].upper, below)

    cdef Py_ssize_t descend(self, Py_ssize_t at, bint within) except -1 nogil:
        cdef Py_ssize_t first
        self.begin_round()
        while self.nodes[at].ripe or (self.past_root and at == 0):
            if self.nodes[at].children == NONE:
                if not self.partition.divisible(at):
                    break
                self.halve(at)
            first = self.nodes[at].children
            if within:
                at = first + (self.bound_within(first + 1) > self.bound_within(first))
            else:
                at = first + (self.nodes[first + 1].bound > self.nodes[first].bound)
            self.pulse.work += 1
        return at

    cdef Py_ssize_t attach(self, const double* site, Py_ssize_t at) except -1 nogil:
        cdef Py_ssize_t arm = self.activate(site)
        reserve(&self.arms, self.size * sizeof(TreeArm))
        self.arms[arm] = TreeArm(at, 0, 0.0, INFINITY, -INFINITY, False)
        return arm

    cdef inline Py_ssize_t centre_arm(self, Py_ssize_t at) except -1 nogil:
        if self.nodes[at].arm == NONE:
            self.nodes[at].arm = self.attach(&self.partition.centres[at * self.width], at)
        return self.nodes[at].arm

    cdef Py_ssize_t select(self) except -1 nogil:
        return self.centre_arm(self.descend(0, False))

    def propose_within(self, region):
        self.partition.focus(region)
        cdef Py_ssize_t at = self.descend(0, True)
        site = self.partition.stand_in(at)
        cdef double[::1] coordinates = np.array(site)
        if all([site[axis] == self.partition.centres[at * self.width + axis] for axis in range(self.width)]):
            return self.centre_arm(at)
        if self.nodes[at].stand_in == NONE or self.site(self.nodes[at].stand_in) != site:
            self.nodes[at].stand_in = self.attach(&coordinates[0], at)
        return self.nodes[at].stand_in

    cdef inline int report(self, Py_ssize_t arm, int64_t answers, double reward) except -1 nogil:
        cdef int64_t plays = self.tallies[arm].plays - self.arms[arm].plays
        self.arms[arm].plays += plays
        self.credit(arm, News(plays, answers, reward))
        return 0

    cdef int learn(self, Py_ssize_t arm, double reward) except -1 nogil:
        return self.report(arm, 1, reward)

    cdef int recount(self, Py_ssize_t arm) except -1 nogil:
        return self.report(arm, 0, 0.0)


cdef class HCTRule(TreeRule):
    cdef double c, risk
    cdef double confidence  # c^2 ln(1 / min(1/2, risk / t_plus))
    cdef int64_t t_plus
    cdef double noise       # VHCT's b; 0 for HCT, which uses no variance

    def __init__(self, partition, double c, double risk):
        self.c, self.risk, self.past_root = c, risk, True

    cdef int begin_round(self) except -1 nogil:
        cdef Py_ssize_t at
        if self.rounds >= self.t_plus:
            while self.rounds >= self.t_plus:
                self.t_plus = max(1, 2 * self.t_plus)
            self.confidence = self.c * self.c * max(log(2.0), log(<double> self.t_plus) - log(self.risk))
            for at in range(self.partition.size - 1, -1, -1):  # children come after their parents
                self.revise(at)

    @cython.final
    cdef inline double uncertainty(self, int64_t plays, double variance) noexcept nogil:
        cdef double share = self.confidence / plays
        if self.noise == 0.0:
            return sqrt(share)
        return sqrt(2.0 * max(LEAST_VARIANCE, variance) * share) + 3.0 * self.noise * share

    @cython.final
    cdef inline double variance_at(self, const CellNode* node) noexcept nogil:
        if self.noise == 0.0 or not node.answers:
            return 0.0
        if node.stand_in != NONE or self.arms[node.arm].varied:
            return node.squares / node.answers - node.mean * node.mean
        return (node.mean - self.arms[node.arm].low) * (self.arms[node.arm].high - node.mean)

    cdef int rate(self, Py_ssize_t at) except -1 nogil:
        cdef CellNode* node = &self.nodes[at]
        if node.answers:
            node.mean = self.tallies[node.arm].mean if node.stand_in == NONE else node.total / node.answers
        cdef double uncertainty = self.uncertainty(node.plays, self.variance_at(node))
        node.upper = node.mean + self.partition.resolutions[at] + uncertainty
        node.ripe = uncertainty <= self.partition.resolutions[at]

    cdef int learn(self, Py_ssize_t arm, double reward) except -1 nogil:
        cdef TreeArm* seen = &self.arms[arm]
        seen.squares += reward * reward
        seen.varied |= (seen.low < seen.high) & (reward != seen.low) & (reward != seen.high)
        seen.low, seen.high = min(seen.low, reward), max(seen.high, reward)
        return self.report(arm, 1, reward)

    cdef int credit(self, Py_ssize_t arm, News news) except -1 nogil:
        cdef Py_ssize_t at = self.arms[arm].node
        cdef CellNode* node
        cdef double before
        while at != NONE and (at == self.arms[arm].node or self.nodes[at].arm == arm):
            node = &self.nodes[at]
            node.plays += news.plays
            node.answers += news.answers
            node.total += news.reward
            node.squares += news.reward * news.reward
            self.revise(at)
            at = node.parent
        while at != NONE:
            before = self.nodes[at].bound
            self.rebound(&self.nodes[at])
            at = self.nodes[at].parent if self.nodes[at].bound != before else NONE

    def recommend(self):
        cdef Py_ssize_t arm, best = NONE
        cdef double highest = -INFINITY, lower
        cdef const CellNode* node
        for arm in range(self.size):
            node = &self.nodes[self.arms[arm].node]
            if node.answers:
                lower = node.mean - self.uncertainty(node.answers, self.variance_at(node))
                if lower > highest:
                    best, highest = arm, lower
        return None if best == NONE else self.site(best)


@cython.final
cdef class VHCTRule(HCTRule):
    def __init__(self, partition, double c, double risk, double noise):
        HCTRule.__init__(self, partition, c, risk)
        self.noise = noise
