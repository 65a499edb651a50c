cimport cython

from .events cimport Asked
from .state cimport State

cdef object new, set_id, set_arm, set_source


@cython.final
cdef class Trials:
    cdef State _state
    cdef object _contexts

    cpdef ask(self, within, context)
    cpdef of(self, Asked asked)
