"""Ends a worker whose supervisor has gone, whatever Python is doing."""

import os

from libc.signal cimport SIGKILL
from libc.stdlib cimport atexit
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


# With no events asked for, poll reports only that the other end has closed.
cdef pollfd line = pollfd(-1, 0, 0)
cdef volatile int orphaned = 0


cdef void end_if_orphaned() noexcept nogil:
    if poll(&line, 1, 0) > 0:
        kill(-getpid(), SIGKILL)  # a worker leads a process group, with whatever its nodes spawned


cdef void* watch(void* _unused) noexcept nogil:
    global orphaned
    cdef sigset_t signals
    sigfillset(&signals)
    pthread_sigmask(SIG_BLOCK, &signals, NULL)
    while poll(&line, 1, -1) <= 0:
        pass
    orphaned = 1
    sleep(1)  # time for the nodes to stop by themselves
    end_if_orphaned()
    return NULL


def hold(int fd):
    """Once the far end of socket `fd` closes, kill this process's group: on exit, or in 1 s."""
    cdef pthread_t thread
    line.fd = os.dup(fd)
    atexit(end_if_orphaned)
    cdef int error = pthread_create(&thread, NULL, watch, NULL)
    if error:
        raise OSError(error, os.strerror(error))


def stop_flag():
    """The address of an int that is set when the socket closes."""
    return <size_t>&orphaned
