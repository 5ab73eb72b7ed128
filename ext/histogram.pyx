# cython: boundscheck=False, wraparound=False
"""Counts durations in fixed memory, to within one percent."""

from libc.stdint cimport uint64_t
from sensepipe_platform cimport leading_zeros

cdef enum:
    PRECISION = 6  # bits kept of a duration in nanoseconds, after its leading one
    LONGEST_BITS = 47  # about 39 hours
    BUCKETS = 2688  # (LONGEST_BITS - PRECISION + 1) << PRECISION

WORDS = BUCKETS + 1


def bucket_seconds(int bucket):
    """The duration in the middle of a bucket."""
    cdef int shift = max(0, (bucket >> PRECISION) - 1)
    cdef uint64_t lowest = <uint64_t>(bucket - (shift << PRECISION)) << shift
    return (lowest + ((<uint64_t>1 << shift) - 1) / 2.0) * 1e-9


cdef class Histogram:
    """Adds to `words`: a count for each bucket, then the longest duration in nanoseconds."""

    cdef uint64_t[::1] words

    def __init__(self, uint64_t[::1] words not None):
        if words.shape[0] != WORDS:
            raise ValueError("wrong length for a histogram")
        self.words = words

    def add(self, double seconds):
        self.record(seconds)

    cdef void record(self, double seconds) noexcept nogil:
        cdef double longest = (<uint64_t>1 << LONGEST_BITS) - 1
        cdef uint64_t nanoseconds = <uint64_t>min(seconds * 1e9, longest) if seconds > 0 else 0
        cdef int shift = max(0, 63 - leading_zeros(nanoseconds | 1) - PRECISION)
        self.words[(shift << PRECISION) + (nanoseconds >> shift)] += 1
        if nanoseconds > self.words[BUCKETS]:
            self.words[BUCKETS] = nanoseconds
