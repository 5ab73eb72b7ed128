# cython: boundscheck=False, wraparound=False
"""A message's bytes.

    large arrays, each at a multiple of 64 | the fields, as MessagePack | the fields' length, u32

An array is a MessagePack extension: its dtype's kind as a letter of "biufc", its item size as
u8, its number of dimensions as u16, each dimension as u32, and then its data (type 1) or, if
it is large, its offset as u32 (type 2). Everything outside MessagePack is little-endian.

This is native because a process that has just woken has cold caches, and there the same steps
in Python cost more than the wake-up itself.
"""

import msgspec
import numpy as np

from sensepipe.channels._ring import MAX_MESSAGE_BYTES, SMALL_BYTES
from sensepipe.channels._scenes import SceneDecoder
from sensepipe.dtypes import convert, declared_dtype
from sensepipe.errors import BadMessage
from sensepipe.messages.scene import Scene

cimport numpy as cnp
from cpython.buffer cimport PyBUF_READ, PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.memoryview cimport PyMemoryView_FromMemory
from libc.stdint cimport uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy

cnp.import_array()

cdef enum:
    INLINE = 1
    APART = 2
    ALIGNMENT = 64
    MAX_DIMENSIONS = 32

cdef packed struct ArrayHeader:
    uint8_t kind
    uint8_t item_size
    uint16_t dimensions
    uint32_t shape[MAX_DIMENSIONS]

cdef Py_ssize_t LONGEST = MAX_MESSAGE_BYTES
cdef Py_ssize_t SMALL = SMALL_BYTES
cdef object Ext = msgspec.msgpack.Ext
cdef dict DTYPES = {
    ord(dtype.kind) << 8 | dtype.itemsize: dtype for dtype in map(np.dtype, "?bhiqBHIQefdFD")
}


cpdef refuse_oversize(size):
    if size > LONGEST:
        raise BadMessage(
            f"a message of {size / 1048576:.1f} MiB is past the limit of {LONGEST >> 20} MiB"
        )


cdef class Encoder:
    """Turns messages into lists of buffers, without copying their large arrays."""

    cdef object encode_fields
    cdef list parts
    cdef Py_ssize_t size
    cdef cnp.ndarray in_place
    cdef readonly bint used_in_place

    def __init__(self):
        self.encode_fields = msgspec.msgpack.Encoder(enc_hook=self._encode_other).encode

    cpdef list encode(self, message, cnp.ndarray in_place=None):
        """The message's bytes or, if it holds the array `in_place`, those that follow it."""
        cdef list parts = []
        cdef bytes fields
        self.parts, self.in_place, self.used_in_place = parts, in_place, False
        self.size = 0 if in_place is None else cnp.PyArray_NBYTES(in_place)
        try:
            fields = self.encode_fields(message)
        except (TypeError, ValueError, OverflowError) as error:
            raise BadMessage(f"{type(message).__name__} cannot be sent: {error}") from None
        finally:
            self.parts = self.in_place = None
        if in_place is not None and not self.used_in_place:
            return self.encode(message)
        cdef uint32_t length = len(fields)
        refuse_oversize(self.size + len(fields) + sizeof(length))
        parts.append(fields)
        parts.append(PyBytes_FromStringAndSize(<char*>&length, sizeof(length)))
        return parts

    def _encode_other(self, value):
        if not cnp.PyArray_Check(value):
            if isinstance(value, np.generic):
                return value.item()
            raise TypeError(f"it holds a {type(value).__name__}")
        cdef cnp.ndarray array = value
        cdef Py_ssize_t size = cnp.PyArray_NBYTES(array)
        cdef uint32_t offset = 0
        refuse_oversize(size)
        if (array.descr.kind << 8 | cnp.PyArray_ITEMSIZE(array)) not in DTYPES:
            raise TypeError(f"it holds an array of {array.dtype}, not of numbers or booleans")
        if not cnp.PyArray_ISCARRAY_RO(array):
            array = np.array(array, array.dtype.newbyteorder("="), order="C")
        if array is self.in_place:
            self.used_in_place = True
        elif size <= SMALL:
            return extension(INLINE, array, cnp.PyArray_DATA(array), size)
        else:
            if self.size % ALIGNMENT:
                self.parts.append(bytes(-self.size % ALIGNMENT))
                self.size += -self.size % ALIGNMENT
            offset = self.size
            self.parts.append(array)
            self.size += size
        return extension(APART, array, &offset, sizeof(offset))


cdef object extension(int code, cnp.ndarray array, void* body, Py_ssize_t body_size):
    cdef ArrayHeader header
    header.kind = array.descr.kind
    header.item_size = cnp.PyArray_ITEMSIZE(array)
    header.dimensions = array.ndim
    if array.ndim > MAX_DIMENSIONS:
        raise TypeError("it holds an array of too many dimensions")
    for axis in range(array.ndim):
        header.shape[axis] = array.shape[axis]
    cdef Py_ssize_t header_size = 4 + 4 * array.ndim
    cdef bytes data = PyBytes_FromStringAndSize(NULL, header_size + body_size)
    memcpy(PyBytes_AS_STRING(data), &header, header_size)
    memcpy(PyBytes_AS_STRING(data) + header_size, body, body_size)
    return Ext(code, data)


cdef class Decoder:
    """Checks bytes against a message type. Large arrays are read-only views of those bytes."""

    cdef str name
    cdef object decode_fields
    cdef dict dtypes
    cdef object owner
    cdef char* start
    cdef Py_ssize_t fields_at

    def __init__(self, message):
        self.name = message.__name__
        self.dtypes = {}
        if getattr(message, "__post_init__", None) is Scene.__post_init__:  # nothing more to check
            self.decode_fields = SceneDecoder(message, self._decoder_for).decode
        else:
            self.decode_fields = self._decoder_for(message)

    def _decoder_for(self, record):
        return msgspec.msgpack.Decoder(
            record, ext_hook=self._decode_array, dec_hook=self._as_annotated
        ).decode

    cpdef object decode(self, data):
        """`data` is bytes, a lease or an array: something whose memory never moves."""
        cdef Py_buffer view
        cdef uint32_t length
        PyObject_GetBuffer(data, &view, PyBUF_SIMPLE)
        try:
            if view.len < 4:
                raise ValueError("it is cut short")
            memcpy(&length, <char*>view.buf + view.len - 4, 4)
            self.owner, self.start = data, <char*>view.buf
            self.fields_at = view.len - 4 - <Py_ssize_t>length
            if self.fields_at < 0:
                raise ValueError("it is cut short")
            fields = PyMemoryView_FromMemory(self.start + self.fields_at, length, PyBUF_READ)
            return self.decode_fields(fields)
        except (msgspec.DecodeError, TypeError, ValueError, OverflowError, RecursionError) as error:
            raise BadMessage(f"not a valid {self.name}: {error}") from None
        finally:
            self.owner = None
            PyBuffer_Release(&view)

    def _decode_array(self, int code, body):
        cdef Py_buffer view
        PyObject_GetBuffer(body, &view, PyBUF_SIMPLE)
        try:
            return self.read_array(code, <char*>view.buf, view.len)
        finally:
            PyBuffer_Release(&view)

    cdef object read_array(self, int code, char* data, Py_ssize_t length):
        cdef ArrayHeader header
        cdef cnp.npy_intp shape[MAX_DIMENSIONS]
        cdef cnp.ndarray array
        cdef uint32_t offset
        if length < 4:
            raise ValueError("an array's header is cut short")
        memcpy(&header, data, min(length, <Py_ssize_t>sizeof(header)))
        cdef Py_ssize_t header_size = 4 + 4 * header.dimensions
        cdef cnp.dtype dtype = DTYPES.get(header.kind << 8 | header.item_size)
        if dtype is None or header.dimensions > MAX_DIMENSIONS or length < header_size:
            raise ValueError("an array's header is faulty")
        cdef double size = header.item_size  # a double cannot wrap round
        for axis in range(header.dimensions):
            shape[axis] = header.shape[axis]
            size *= shape[axis]
        if code == INLINE and size == length - header_size:
            array = cnp.PyArray_SimpleNew(header.dimensions, shape, dtype.type_num)
            memcpy(cnp.PyArray_DATA(array), data + header_size, length - header_size)
        elif code == APART and length == header_size + 4:
            memcpy(&offset, data + header_size, 4)
            if not offset + size <= self.fields_at:
                raise ValueError("an array runs past the message's end")
            array = cnp.PyArray_SimpleNewFromData(
                header.dimensions, shape, dtype.type_num, self.start + offset
            )
            cnp.set_array_base(array, self.owner)
        else:
            raise ValueError("an array's size does not match its shape")
        cnp.PyArray_CLEARFLAGS(array, cnp.NPY_ARRAY_WRITEABLE)
        return array

    def _as_annotated(self, annotation, value):
        key = <Py_ssize_t><void*>annotation  # msgspec keeps it alive; hashing it is slow
        if key not in self.dtypes:
            self.dtypes[key] = declared_dtype(annotation)
        dtype = self.dtypes[key]
        if cnp.PyArray_Check(value) and (dtype is None or (<cnp.ndarray>value).descr is dtype):
            return value
        return convert(value, dtype)
