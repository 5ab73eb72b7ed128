# For what one thread writes and another reads. Each store pairs with the loads of that field.

cdef extern from *:
    """
    #define load(p) __atomic_load_n(p, __ATOMIC_ACQUIRE)
    #define store(p, v) __atomic_store_n(p, v, __ATOMIC_RELEASE)
    #define exchange(p, v) __atomic_exchange_n(p, v, __ATOMIC_ACQ_REL)
    """
    long load(const void*) nogil
    void store(void*, long) nogil
    long exchange(void*, long) nogil
