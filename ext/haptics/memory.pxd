# cython: cdivision=True
# Memory for the tick's structures, which is freed when Python lets go of its owner.

from cpython.pycapsule cimport PyCapsule_Destructor, PyCapsule_GetPointer, PyCapsule_New
from libc.stdlib cimport calloc, free


cdef inline void free_block(object capsule) noexcept:
    free(PyCapsule_GetPointer(capsule, NULL))


cdef inline void* allocate(list owner, size_t size) except NULL:
    """Zeroed memory that starts on a cache line, and lasts as long as `owner`."""
    cdef void* block = calloc(size + 64, 1)
    if block == NULL:
        raise MemoryError()
    owner.append(PyCapsule_New(block, NULL, <PyCapsule_Destructor>free_block))
    return <void*>((<size_t>block + 63) & ~<size_t>63)
