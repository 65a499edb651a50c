"""The compiled core. Each included file has one job, and most have a twin in lipband.reference."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.float cimport DBL_EPSILON, DBL_MAX
from libc.math cimport (
    INFINITY, M_E, M_PI, NAN, exp, expm1, fabs, floor, lgamma, log, log1p, nextafter, pow, sqrt,
)
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy, memset

import numpy as np

include "_kernels/memory.pxi"
include "_kernels/pulse.pxi"
include "_kernels/ranking.pxi"
include "_kernels/samplers.pxi"
include "_kernels/table.pxi"

include "_kernels/norm.pxi"
include "_kernels/ball_tree.pxi"
include "_kernels/survey.pxi"
include "_kernels/cover.pxi"
include "_kernels/cover_line.pxi"
include "_kernels/cover_cells.pxi"
include "_kernels/cover_listed.pxi"

include "_kernels/rule.pxi"
include "_kernels/foreign.pxi"
include "_kernels/bonus.pxi"
include "_kernels/index_rules.pxi"
include "_kernels/elimination.pxi"

include "_kernels/post.pxi"
include "_kernels/step.pxi"
include "_kernels/blocks.pxi"
include "_kernels/row_search.pxi"
include "_kernels/leap_brackets.pxi"
include "_kernels/leap_ceilings.pxi"
include "_kernels/leap.pxi"
include "_kernels/leap_elimination.pxi"

include "_kernels/klucb.pxi"
include "_kernels/thompson.pxi"
include "_kernels/partition.pxi"
include "_kernels/tree_rules.pxi"
include "_kernels/hoo.pxi"
include "_kernels/cell_search.pxi"
include "_kernels/leap_tree.pxi"
include "_kernels/taxonomy_zoom.pxi"
include "_kernels/belief.pxi"
include "_kernels/curves.pxi"
include "_kernels/shifter.pxi"
include "_kernels/covering.pxi"
