"""Ends a worker whose supervisor has gone, whatever Python is doing."""

import os

from libc.signal cimport SIGKILL
from libc.stdint cimport int64_t
from libc.stdlib cimport atexit
from posix.signal cimport kill
from posix.unistd cimport getpid, sleep

from sensepipe_platform cimport Thread, store, thread_start

cdef extern from "<poll.h>" nogil:
    struct pollfd:
        int fd
        short events
        short revents

    int poll(pollfd*, unsigned long, int)


# With no events asked for, poll reports only that the other end has closed.
cdef pollfd line = pollfd(-1, 0, 0)
cdef int64_t orphaned = 0
cdef Thread thread


cdef void end_if_orphaned() noexcept nogil:
    if poll(&line, 1, 0) > 0:
        kill(-getpid(), SIGKILL)  # a worker leads a process group, with whatever its nodes spawned


cdef void watch(void* _unused) noexcept nogil:
    while poll(&line, 1, -1) <= 0:
        pass
    store(&orphaned, 1)
    sleep(1)  # time for the nodes to stop by themselves
    end_if_orphaned()


def hold(int fd):
    """Once the far end of socket `fd` closes, kill this process's group: on exit, or in 1 s."""
    line.fd = os.dup(fd)
    atexit(end_if_orphaned)
    thread_start(&thread, watch, NULL)


def stop_flag():
    """The address of an int64_t that is set when the socket closes."""
    return <size_t>&orphaned
