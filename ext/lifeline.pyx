"""Ends a worker whose supervisor has gone, whatever Python is doing."""

import os

from libc.signal cimport SIGKILL
from libc.stdint cimport intptr_t
from posix.signal cimport kill, sigfillset, sigset_t, SIG_BLOCK
from posix.unistd cimport getpid, sleep

cdef extern from "<poll.h>" nogil:
    struct pollfd:
        int fd
        short events
        short revents

    int poll(pollfd*, unsigned long, int)

cdef extern from "<pthread.h>" nogil:
    ctypedef unsigned long pthread_t
    int pthread_create(pthread_t*, void*, void* (*)(void*) noexcept nogil, void*)
    int pthread_sigmask(int, sigset_t*, sigset_t*)


cdef void* watch(void* fd) noexcept nogil:
    # With no events asked for, poll reports only that the other end has closed.
    cdef pollfd line = pollfd(<int><intptr_t>fd, 0, 0)
    cdef sigset_t signals
    sigfillset(&signals)
    pthread_sigmask(SIG_BLOCK, &signals, NULL)
    while poll(&line, 1, -1) <= 0:
        pass
    sleep(1)  # time for the nodes to stop by themselves
    kill(-getpid(), SIGKILL)  # a worker leads a process group, with whatever its nodes spawned
    return NULL


def hold(int fd):
    """Kill this process's group one second after the far end of socket `fd` closes."""
    cdef pthread_t thread
    cdef int error = pthread_create(&thread, NULL, watch, <void*><intptr_t>os.dup(fd))
    if error:
        raise OSError(error, os.strerror(error))
