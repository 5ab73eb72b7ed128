"""The sending end of a ring, as an `Out` port."""

import math
import sys

import msgspec
import numpy as np

from sensepipe.channels._layout import Decoder, Encoder, refuse_oversize
from sensepipe.channels._ring import SMALL_BYTES
from sensepipe.errors import BadMessage

cdef object replace = msgspec.structs.replace


cdef class Outlet:
    """`default_time` is for messages that have none, and `now` stamps their sending."""

    cdef object name, message_type, writer, write, wake_early, now, default_time
    cdef object encoder, encode
    cdef object lease, lent
    cdef object lent_base  # numpy makes it the base of every view of `lent`, which counts them
    cdef Py_ssize_t references_without_views
    cdef object send_lock
    cdef readonly object relayed
    cdef bint validated

    def __init__(self, name, message_type, writer, now, default_time):
        self.name = name
        self.message_type = message_type
        self.writer, self.write, self.wake_early = writer, writer.write, writer.wake_early
        self.now = now
        self.default_time = default_time
        self.encoder = Encoder()
        self.encode = self.encoder.encode
        self.send_lock = writer.lock

    def send(self, message):
        if type(message) is not self.message_type and not isinstance(message, self.message_type):
            wanted, given = self.message_type.__name__, type(message).__name__
            raise BadMessage(f"{self.name} sends a {wanted}, but was given a {given}")
        self.wake_early()
        time = message.time
        if time != time:
            time = self.default_time()
            message = replace(message, time=time)
        with self.send_lock:
            if not self.validated:
                self.validate(message)
            parts = self.encode(message, None if self.has_views() else self.lent)
            if self.lent is not None and self.encoder.used_in_place:
                self.lent.flags.writeable = self.lent_base.flags.writeable = False
                self.write(parts, time, self.now(), self.lease)
                self.lent = self.lent_base = self.lease = None
            else:
                self.write(parts, time, self.now())

    @property
    def wanted(self):
        return self.writer.is_wanted()

    def empty(self, shape, dtype):
        size = math.prod(np.broadcast_shapes(shape)) * np.dtype(dtype).itemsize
        refuse_oversize(size)
        with self.send_lock:
            self.lent = self.lent_base = self.lease = None
            if size > SMALL_BYTES:
                self.lease = self.writer.borrow(size)
            if self.lease is None:
                return np.empty(shape, dtype)
            self.lent_base = np.ndarray(shape, dtype, self.lease)
            self.lent = self.lent_base.view()
            self.references_without_views = sys.getrefcount(self.lent_base)
            return self.lent

    def relay(self, source):
        self.relayed = source

    def pass_on_withdrawal(self):
        self.writer.set_withdrawn(self.relayed.withdrawn)

    cdef bint has_views(self):
        """A view would stay writable, so while there is one the lent array must be copied."""
        if self.lent is None:
            return False
        return sys.getrefcount(self.lent_base) > self.references_without_views

    cdef validate(self, message):
        """Read the first message back, so that a wrong field fails at the line that sent it.

        Readers check every message anyway, and name its sender.
        """
        Decoder(self.message_type).decode(b"".join(self.encode(message)))
        self.validated = True
