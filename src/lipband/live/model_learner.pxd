from ..policies.autozoom.agent cimport Agent
from .events cimport Asked, Closed
from .learner cimport Learner


cdef class ModelLearner(Learner):
    cdef readonly Agent _agent
    cdef double _low, _span
    cdef long long _plans_loaded

    cpdef decide(self, trial, region, context)
    cpdef apply(self, event)
    cdef _open(self, Asked event)
    cdef _close(self, Closed event)
