cimport cython

from .events cimport Asked, Changed, Closed, Observed
from .learner cimport Learner
from .ledger cimport Ledger
from .stores.base cimport Store

cdef Py_ssize_t LOST

ctypedef object (*Decision)(State, object, object, object)


@cython.final
cdef class Within:
    cdef object _within, _arms, _region

    cdef under(self, settings)


@cython.final
cdef class State:
    cdef readonly Store store
    cdef readonly Ledger ledger
    cdef readonly Learner learner
    cdef readonly object settings
    cdef list _fresh, _changes
    cdef bint _expires, _holds_out, _busy
    cdef object _turns
    cdef readonly Py_ssize_t _seen, _backlog, _spacing

    cpdef Asked open_trial(self, trial)
    cpdef list ask(self, count, within, context)
    cdef _open_unnamed(self, count, within, context)
    cdef _open_named(self, key, within, context)

    @cython.locals(expired=Py_ssize_t, _=Py_ssize_t)
    cdef _open_trials(self, count, Within within, context, key)

    @cython.locals(asked=Asked)
    cdef _close_trial(self, trial, kind, told)

    cdef _amend_trial(self, trial, told, _)
    cdef _alter_settings(self, made, space, ends)
    cdef _add_history(self, sites, rewards, contexts)
    cdef _expire(self, now)

    cdef _change(self, Decision decide, first, second, third)

    @cython.locals(length=Py_ssize_t)
    cdef _change_in_turn(self, Decision decide, first, second, third)

    cdef _record(self, event)
    cdef _apply(self, event)
