# The exact cover of an interval. The leftmost gap's midpoint is activated, whoever owned what.

cdef int GUESSES = 3  # borders tried from upper bounds on the radii, before the radii themselves are found


cdef struct Claim:
    # The stretch between two neighbouring arms, or an arm and an end. A covered stretch is held by two
    # claims, one from each side; when either is let go, the other becomes void.
    double left, right
    Py_ssize_t partner
    bint is_void


@cython.final
cdef class LineCover(PlacedCover):
    cdef Claim* claims  # by cell

    def __init__(self, bounds, p, scale, exponent):
        self.own(&self.claims)
        self.rounding = 2.0 * DBL_EPSILON * max(abs(bounds[0]), abs(bounds[1]))

    cdef int cut_up(self) except -1 nogil:
        cdef double low = self.space[0], high = self.space[1]
        self.tree.clear()
        return self.open_gap(self.new_claim(low, high), 0.5 * (low + high))

    cdef double rank(self, Py_ssize_t cell) noexcept nogil:
        return self.claims[cell].left

    cdef bint void_claim(self, Py_ssize_t cell) noexcept nogil:
        return self.claims[cell].is_void

    cdef Py_ssize_t new_claim(self, double left, double right) except -1 nogil:
        cdef Py_ssize_t cell = self.new_cell()
        reserve(&self.claims, self.cell_count * sizeof(Claim))
        self.claims[cell] = Claim(left, right, NONE, False)
        return cell

    cdef int open_gap(self, Py_ssize_t cell, double site) except -1 nogil:
        self.site[0] = site
        self.loosen(self.new_claim(site, self.claims[cell].right))
        self.claims[cell].right = site
        self.loosen(cell)
        return 1

    cdef int rehome(self, Py_ssize_t cell) except -1 nogil:
        cdef Claim claim = self.claims[cell]
        if claim.is_void:
            return 0
        if claim.partner != NONE:
            self.claims[claim.partner].is_void = True
            self.claims[cell].partner = NONE
        # No arm is inside the stretch, so each ball that meets it lies over one of its ends.
        cdef Level from_left, from_right
        cdef double reached, resumed, middle, left_need, right_need
        cdef int tries = 0
        while True:
            tries += 1
            self.find_farthest(claim.left, 1.0, tries > GUESSES, &from_left)
            self.find_farthest(claim.right, -1.0, tries > GUESSES, &from_right)
            reached, resumed = from_left.value, -from_right.value
            middle = 0.5 * (reached + resumed)
            if reached < resumed and tries <= GUESSES:
                tries = GUESSES
                continue
            if reached < middle < resumed:
                return self.open_gap(cell, middle)
            # All radii fall at about one rate, so without an outlook the middle of the overlap lasts longest.
            if self.gauge.outlook != NULL and from_left.arm != NONE and from_right.arm != NONE:
                middle = self.lasting_border(
                    from_left.arm, from_right.arm, max(resumed, claim.left), min(reached, claim.right)
                )
            middle = min(max(middle, claim.left), claim.right)
            left_need = self.need_of(from_left.arm, claim.left, min(middle, reached))
            right_need = self.need_of(from_right.arm, max(middle, resumed), claim.right)
            if self.holds(from_left.arm, left_need) and self.holds(from_right.arm, right_need):
                break
        cdef Py_ssize_t partner = self.new_claim(claim.left, claim.right)
        self.claims[cell].partner, self.claims[partner].partner = partner, cell
        self.give(cell, from_left.arm, left_need)
        self.give(partner, from_right.arm, right_need)
        return 0

    cdef double lasting_border(
        self, Py_ssize_t left, Py_ssize_t right, double low, double high
    ) noexcept nogil:
        """A point of two balls' overlap that both will let go at about the same time."""
        cdef double border = 0.5 * (low + high), margin = (high - low) / 16, need, lead, move, room
        cdef const double* centres = self.tree.centres
        if not low < border < high:
            return border
        for _ in range(2):
            need = distance_for(&self.norm, centres[right] - border)
            lead = -self.gauge.outlook(self.gauge.owner, right, need)
            need = distance_for(&self.norm, border - centres[left])
            lead += self.gauge.outlook(self.gauge.owner, left, need)
            # An index holds twice the radius, and what one ball is spared the other takes on.
            move = centres[left] + reach_of(&self.norm, max(need - 0.25 * lead, 0.0)) - border
            room = high - border if move > 0.0 else border - low
            border += move / (1.0 + fabs(move / room))
            # With the margin, each event takes a share of the overlap, however poor the guess.
            border = max(border if border < high - margin else high - margin, low + margin)
        return border

    cdef inline int holds(self, Py_ssize_t arm, double need) except -1 nogil:
        return need == 0.0 or self.reaches(arm, need)

    cdef int find_farthest(self, double end, double direction, bint exactly, Level* farthest) except -1 nogil:
        """Of the balls over `end`, the one whose edge is farthest in a direction; and direction * edge."""
        cdef Py_ssize_t found = self.tree.find(&end), arm
        cdef double centre, reach
        while True:
            farthest[0] = Level(direction * end, NONE)
            for arm in self.tree.found[:found]:
                centre, reach = direction * self.tree.centres[arm], self.reach(arm)
                if centre <= direction * end and centre + reach > farthest.value:
                    farthest[0] = Level(centre + reach, arm)
            if farthest.arm == NONE or not self.tighten(farthest.arm, EXACT if exactly else ROUGH):
                return 0

    cdef double need_of(self, Py_ssize_t arm, double left, double right) noexcept nogil:
        """The least radius with which the edges of the arm's ball, as rounded, hold [left, right]."""
        if arm == NONE or left >= right:
            return 0.0
        cdef double centre = self.tree.centres[arm], fails = 0.0, holds = self.balls[arm].radius, reach
        cdef double radius = 0.5 * holds
        while fails < radius < holds:
            reach = reach_of(&self.norm, radius)
            if centre - reach <= left and centre + reach >= right:
                holds = radius
            else:
                fails = radius
            radius = 0.5 * (fails + holds)
        return holds
