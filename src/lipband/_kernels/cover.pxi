# The cover: every point of the space lies in an active arm's ball. Twin: reference/cover.py.
#
# The space is cut into cells, each owned by an arm whose ball holds all of it. An arm is *due* once its
# shrinking ball lets a cell go; until then there is nothing to check. A cell that is let go is *loose*, and
# a subclass finds it a new owner, cuts it, or names a point to activate. Which of several balls gets a cell
# affects only the speed.
#
# Distances are capped at 1, so a ball of radius 1 covers everything. Only the newest can be so large,
# and while it is, loose cells wait.

cdef int64_t NEVER = 1LL << 60
cdef size_t MOST_CELL_BYTES = 1ULL << 31


cdef int raise_too_many_cells(Py_ssize_t count) except -1 with gil:
    raise ValueError(
        f"zooming's cover of this space takes more than {count:,} cells, the limit of "
        f"{MOST_CELL_BYTES >> 30} GiB; use a smaller lipschitz, a larger radius or, in a box, a larger slack"
    )


cdef double EXACT = -1.0, ROUGH = -2.0


cdef struct Gauge:
    # Gives an upper bound on an arm's present radius, which is less than `need` if the radius is. A need of
    # EXACT asks for the radius itself, which in the leap engine costs far more; ROUGH for any close bound.
    double (*radius)(void* owner, Py_ssize_t arm, double need) except -1.0 nogil
    # Guesses the level at which the arm's radius will fall below `need`: the lower, the later. May be NULL.
    double (*outlook)(void* owner, Py_ssize_t arm, double need) noexcept nogil
    void* owner


cdef struct Ball:
    double radius     # an upper bound, as last learned
    double need       # it is due once its radius is less than this
    double mean       # a guess at its arm's mean reward
    Py_ssize_t cells  # the root of its heap of cells
    bint changed      # whether it is listed in `Cover.changed`


cdef struct Link:
    # A cell's place in a skew heap, least key first: its rank if it is loose, or else minus the radius that
    # its owner needs.
    double key
    int32_t left, right


cdef struct Candidate:
    Py_ssize_t arm
    double need  # the radius with which its ball would hold the cell


cdef class Cover(Kernel):
    cdef readonly Py_ssize_t width  # of a site
    cdef Ball* balls
    cdef Py_ssize_t oldest, newest
    cdef Py_ssize_t rehomed         # cells since all the radii were last tightened
    cdef Link* links
    cdef Py_ssize_t cell_count, loose
    cdef double* site               # the point that `mend` wants activated
    cdef Py_ssize_t* changed        # the arms whose need may have moved since `forget_changes`
    cdef Py_ssize_t changed_count
    cdef Candidate* candidates      # the balls that may hold the cell in hand
    cdef Py_ssize_t candidate_count
    cdef Gauge gauge
    cdef Pulse pulse

    def __cinit__(self):
        self.pulse = Pulse()
        self.own(&self.balls)
        self.own(&self.links)
        self.own(&self.site)
        self.own(&self.changed)
        self.own(&self.candidates)

    # What a subclass provides.

    cdef int cut_up(self) except -1 nogil:
        """Forget every arm, make the whole space loose, and set `site` to the first arm."""
        return 0

    cdef int rehome(self, Py_ssize_t cell) except -1 nogil:
        """Give a loose cell an owner or cut it into loose ones; or loosen it, set `site` and return 1."""
        return 0

    cdef double rank(self, Py_ssize_t cell) noexcept nogil:
        """Loose cells are handled in this order."""
        return cell

    cdef int added(self, Py_ssize_t arm) except -1 nogil:
        return 0

    cdef void shrunk(self, Py_ssize_t arm) noexcept nogil:
        pass

    cdef bint void_claim(self, Py_ssize_t cell) noexcept nogil:
        """Whether the cell was replaced while it sat in its owner's heap."""
        return False

    # What the zooming rule calls.

    cdef int restart(self) except -1 nogil:
        self.forget_changes()
        self.cell_count, self.loose, self.oldest = 0, NONE, NONE
        reserve(&self.site, self.width * sizeof(double))
        return self.cut_up()

    cdef int activate(self, Py_ssize_t arm, double radius) except -1 nogil:
        """Put a ball at `site`. It may be too small to restore the cover, so `mend` again."""
        reserve(&self.balls, (arm + 1) * sizeof(Ball))
        reserve(&self.changed, (arm + 1) * sizeof(Py_ssize_t))
        reserve(&self.candidates, (arm + 1) * sizeof(Candidate))
        self.balls[arm] = Ball(radius, 0.0, 0.0, NONE, False)
        self.newest = arm
        if self.oldest == NONE:
            self.oldest = arm
        self.note_change(arm)
        return self.added(arm)

    cdef int release(self, Py_ssize_t arm) except -1 nogil:
        """The arm is due: loosen the cells that it has let go."""
        cdef Py_ssize_t cell
        cdef Ball* ball = &self.balls[arm]
        self.tighten(arm, EXACT)
        self.note_change(arm)
        while ball.cells != NONE and -self.links[ball.cells].key > ball.radius:
            cell = self.pop(&ball.cells)
            if not self.void_claim(cell):
                self.loosen(cell)
        return 0

    cdef int mend(self) except -1 nogil:
        """Restore the cover. Returns 1 if that takes a new arm, at `site`."""
        cdef Py_ssize_t arm
        while self.loose != NONE and self.balls[self.newest].radius < 1.0:
            self.pulse.spend(50)
            self.rehomed += 1
            if self.rehomed > self.newest - self.oldest + 100:  # searches slow down among stale radii
                self.rehomed = 0
                for arm in range(self.oldest, self.newest + 1):
                    self.tighten(arm, ROUGH)
                    self.pulse.spend(1)
            if self.rehome(self.pop(&self.loose)):
                return 1
        for arm in self.changed[:self.changed_count]:
            self.set_need(arm)
        return 0

    cdef void forget_changes(self) noexcept nogil:
        cdef Py_ssize_t arm
        for arm in self.changed[:self.changed_count]:
            self.balls[arm].changed = False
        self.changed_count = 0

    # What subclasses share.

    cdef inline int tighten(self, Py_ssize_t arm, double need) except -1 nogil:
        """Ask the gauge, and say whether the ball is smaller than was known."""
        cdef double radius = self.gauge.radius(self.gauge.owner, arm, need)
        if not radius < self.balls[arm].radius:
            return False
        self.balls[arm].radius = radius
        self.shrunk(arm)
        return True

    cdef inline int reaches(self, Py_ssize_t arm, double distance) except -1 nogil:
        if distance <= self.balls[arm].radius:
            self.tighten(arm, distance)
        return distance <= self.balls[arm].radius

    cdef int give_to_steadiest(self, Py_ssize_t cell) except -1 nogil:
        """Give the cell to a candidate that holds it, and say whether any does.

        A ball lets go when its arm's index has fallen to about mean + 2 * need, so the lowest lasts longest.
        """
        cdef Candidate candidate, chosen
        cdef double index, lowest
        while True:
            lowest, chosen = INFINITY, Candidate(NONE, 0.0)
            for candidate in self.candidates[:self.candidate_count]:
                index = self.balls[candidate.arm].mean + 2.0 * candidate.need
                if index < lowest and candidate.need <= self.balls[candidate.arm].radius:
                    lowest, chosen = index, candidate
            if chosen.arm == NONE:
                return False
            if self.reaches(chosen.arm, chosen.need):
                self.give(cell, chosen.arm, chosen.need)
                return True

    cdef Py_ssize_t new_cell(self) except -1 nogil:
        reserve(&self.links, (self.cell_count + 1) * sizeof(Link))
        self.cell_count += 1
        return self.cell_count - 1

    cdef inline void give(self, Py_ssize_t cell, Py_ssize_t arm, double need) noexcept nogil:
        if need > 0.0:
            self.push(&self.balls[arm].cells, cell, -need)
            self.note_change(arm)

    cdef inline void loosen(self, Py_ssize_t cell) noexcept nogil:
        self.push(&self.loose, cell, self.rank(cell))

    cdef inline void note_change(self, Py_ssize_t arm) noexcept nogil:
        if not self.balls[arm].changed:
            self.balls[arm].changed = True
            self.changed[self.changed_count] = arm
            self.changed_count += 1

    cdef void set_need(self, Py_ssize_t arm) noexcept nogil:
        cdef Ball* ball = &self.balls[arm]
        while ball.cells != NONE and self.void_claim(ball.cells):
            self.pop(&ball.cells)
        if ball.radius >= 1.0:
            ball.need = 1.0
        else:
            ball.need = -self.links[ball.cells].key if ball.cells != NONE else 0.0

    cdef inline void push(self, Py_ssize_t* root, Py_ssize_t cell, double key) noexcept nogil:
        self.links[cell] = Link(key, NONE, NONE)
        root[0] = self.meld(root[0], cell)

    cdef inline Py_ssize_t pop(self, Py_ssize_t* root) noexcept nogil:
        cdef Py_ssize_t cell = root[0]
        root[0] = self.meld(self.links[cell].left, self.links[cell].right)
        return cell

    cdef int32_t meld(self, int32_t a, int32_t b) noexcept nogil:
        cdef int32_t root = NONE, rest
        cdef int32_t* hook = &root
        while a != NONE and b != NONE:
            if self.links[b].key < self.links[a].key:
                a, b = b, a
            hook[0] = a
            hook = &self.links[a].left
            rest = self.links[a].right
            self.links[a].right = hook[0]
            a = rest
        hook[0] = a if a != NONE else b
        return root


cdef class PlacedCover(Cover):
    """A cover of a space whose points have coordinates; `bounds` is its lows, then its highs."""

    cdef Py_ssize_t dim
    cdef Norm norm
    cdef BallTree tree
    cdef double* space    # a copy of `bounds`
    cdef double rounding  # how far past its reach the tree must still find a ball

    def __cinit__(self, const double[::1] bounds, double p, double scale, double exponent, *_):
        self.dim = self.width = bounds.shape[0] // 2
        self.norm = Norm(p, scale, exponent)
        self.own(&self.space)
        reserve(&self.space, 2 * self.dim * sizeof(double))
        memcpy(self.space, &bounds[0], 2 * self.dim * sizeof(double))
        widest = max([bounds[self.dim + axis] - bounds[axis] for axis in range(self.dim)])
        self.tree = BallTree(self.dim, p, min(widest, reach_of(&self.norm, 1.0)) or 1.0)

    cdef const double* coordinates(self) noexcept nogil:
        """Of `site`."""
        return self.site

    cdef inline double reach(self, Py_ssize_t arm) noexcept nogil:
        return reach_of(&self.norm, self.balls[arm].radius)

    cdef int added(self, Py_ssize_t arm) except -1 nogil:
        return self.tree.add(arm, self.coordinates(), self.reach(arm) + self.rounding)

    cdef void shrunk(self, Py_ssize_t arm) noexcept nogil:
        self.tree.shrink(arm, self.reach(arm) + self.rounding)
