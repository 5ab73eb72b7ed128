# cython: boundscheck=False, wraparound=False
"""Decodes a stream of scenes, at a cost that follows what changes between them.

A scene is always sent whole. But a thing whose bytes are those that it had in the last scene is not
decoded again: the same object is given, which also tells readers that it has not changed.
"""

import msgspec

from sensepipe.messages.scene import check_things
from sensepipe.messages.things import kind_tagged, thing_from

from cpython.buffer cimport PyBUF_READ
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.dict cimport PyDict_Next
from cpython.memoryview cimport PyMemoryView_FromMemory
from cpython.object cimport PyObject
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcmp

cdef enum:
    ARRAY_APART = 2  # as in layout.pyx

cdef object force_setattr = msgspec.structs.force_setattr


def update_in_place(dict old not None, dict new not None):
    """Make `old` hold what `new` does, and return the things that it held under changed names.

    This only compares addresses, so it gives None unless the names are the same objects in order.
    """
    cdef Py_ssize_t old_index = 0, new_index = 0
    cdef PyObject *old_name
    cdef PyObject *old_thing
    cdef PyObject *name
    cdef PyObject *thing
    cdef dict replaced = {}
    if len(old) != len(new):
        return None
    while PyDict_Next(new, &new_index, &name, &thing):
        PyDict_Next(old, &old_index, &old_name, &old_thing)
        if name != old_name:
            return None
        if thing != old_thing:
            replaced[<object>name] = <object>old_thing
    for key in replaced:
        old[key] = new[key]
    return replaced


cdef struct Cursor:
    const uint8_t* at
    const uint8_t* end
    bint passed_array_apart


cdef const uint8_t* take(Cursor* cursor, uint64_t count) except NULL:
    if count > <uint64_t>(cursor.end - cursor.at):
        raise ValueError("it is cut short")
    cursor.at += count
    return cursor.at - count


cdef uint64_t read_length(Cursor* cursor, int width) except? 0:
    cdef const uint8_t* digits = take(cursor, width)
    cdef uint64_t length = 0
    cdef int index
    for index in range(width):
        length = length << 8 | digits[index]
    return length


cdef uint64_t read_map_length(Cursor* cursor) except? 0:
    cdef uint8_t code = take(cursor, 1)[0]
    if code & 0xF0 == 0x80:
        return code & 0x0F
    if code == 0xDE or code == 0xDF:
        return read_length(cursor, 2 << (code - 0xDE))
    raise ValueError("a map was expected")


cdef str read_string(Cursor* cursor):
    cdef uint8_t code = take(cursor, 1)[0]
    cdef uint64_t length = code & 0x1F
    if 0xD9 <= code <= 0xDB:
        length = read_length(cursor, 1 << (code - 0xD9))
    elif code & 0xE0 != 0xA0:
        raise ValueError("a name was expected")
    return PyUnicode_DecodeUTF8(<char*>take(cursor, length), length, NULL)


cdef int skip_value(Cursor* cursor) except -1:
    """The codes are MessagePack's."""
    cdef uint64_t left = 1, length
    cdef uint8_t code
    while left:
        code, left = take(cursor, 1)[0], left - 1
        if 0x80 <= code <= 0x9F:  # a short map or array
            left += (code & 0x0F) << (code < 0x90)
        elif 0xA0 <= code <= 0xBF:  # a short string
            take(cursor, code & 0x1F)
        elif 0xC4 <= code <= 0xC6 or 0xD9 <= code <= 0xDB:  # bytes, or a string
            take(cursor, read_length(cursor, 1 << (code - (0xC4 if code < 0xD9 else 0xD9))))
        elif 0xC7 <= code <= 0xC9 or 0xD4 <= code <= 0xD8:  # an extension
            length = read_length(cursor, 1 << (code - 0xC7)) if code < 0xD4 else 1 << (code - 0xD4)
            cursor.passed_array_apart |= take(cursor, 1 + length)[0] == ARRAY_APART
        elif 0xCA <= code <= 0xD3:  # a number
            take(cursor, 4 << (code - 0xCA) if code < 0xCC else 1 << (code & 3))
        elif 0xDC <= code <= 0xDF:  # an array or a map
            left += read_length(cursor, 2 << (code & 1)) << (code >= 0xDE)
    return 0


cdef class Entry:
    """A thing, with the bytes of its name and its fields."""

    cdef str name
    cdef object thing
    cdef bytes packed
    cdef Py_ssize_t index
    cdef bint is_whole  # its bytes are all of it, as no array of its lies apart

    cdef bint is_at(self, Cursor* cursor) noexcept:
        cdef Py_ssize_t size = len(self.packed)
        if not self.is_whole or size > cursor.end - cursor.at:
            return False
        return memcmp(PyBytes_AS_STRING(self.packed), cursor.at, size) == 0


cdef class SceneDecoder:
    """`decoder_for` gives the function that decodes MessagePack as a type."""

    cdef object decoder_for, decode_rest, decode_plain
    cdef dict decoders, entries, things
    cdef list order

    def __init__(self, scene_type, decoder_for):
        self.decoder_for = decoder_for
        self.decode_rest, self.decode_plain = decoder_for(scene_type), decoder_for(dict)
        self.decoders = {}
        self.forget()

    def decode(self, const uint8_t[::1] fields):
        cdef const uint8_t* start = &fields[0]
        cdef const uint8_t* things_at
        cdef Cursor cursor = Cursor(start, start + fields.shape[0], False)
        for _ in range(read_map_length(&cursor)):
            if read_string(&cursor) != "objects":
                skip_value(&cursor)
                continue
            things_at = cursor.at
            try:
                self.read_things(&cursor)
            except BaseException:
                self.forget()
                raise
            before, after = start[:things_at - start], cursor.at[:cursor.end - cursor.at]
            scene = self.decode_rest(before + b"\x80" + after)
            force_setattr(scene, "objects", self.things.copy())
            return scene
        return self.decode_rest(fields)

    cdef forget(self):
        self.entries, self.things, self.order = {}, {}, []

    cdef read_things(self, Cursor* cursor):
        cdef list earlier = self.order, order = []
        cdef Py_ssize_t expected = 0, index
        cdef bint is_rearranged = False
        cdef Entry entry
        for index in range(read_map_length(cursor)):
            if expected < len(earlier) and (<Entry>earlier[expected]).is_at(cursor):
                entry = <Entry>earlier[expected]
                cursor.at += len(entry.packed)
            else:
                entry = self.read_entry(cursor, &is_rearranged)
            is_rearranged |= entry.index != index
            if entry.index >= 0:
                expected = entry.index + 1
            order.append(entry)
        self.order = order
        if is_rearranged or len(order) != len(earlier):
            self.entries, self.things = {}, {}
            for index, entry in enumerate(order):
                entry.index = index
                self.entries[entry.name], self.things[entry.name] = entry, entry.thing
            check_things(self.things)

    cdef Entry read_entry(self, Cursor* cursor, bint* is_rearranged):
        cdef Cursor start = cursor[0]
        name = read_string(cursor)
        cdef Entry entry = self.entries.get(name)
        cdef const uint8_t* fields = cursor.at
        cursor.passed_array_apart = False
        skip_value(cursor)
        if entry is not None and entry.is_at(&start):
            return entry
        try:
            thing = self.read_thing(Cursor(fields, cursor.at, False))
        except (msgspec.DecodeError, TypeError, ValueError) as error:
            raise ValueError(f"{name}: {error}") from None
        if entry is None:
            entry = Entry.__new__(Entry)
            entry.name, entry.index = name, -1
        elif thing.parent != entry.thing.parent:
            is_rearranged[0] = True
        entry.thing = self.things[entry.name] = thing
        entry.packed = PyBytes_FromStringAndSize(<char*>start.at, cursor.at - start.at)
        entry.is_whole = not cursor.passed_array_apart
        return entry

    cdef read_thing(self, Cursor cursor):
        fields = PyMemoryView_FromMemory(<char*>cursor.at, cursor.end - cursor.at, PyBUF_READ)
        if read_map_length(&cursor) and read_string(&cursor) == "type":
            tag = read_string(&cursor)
            if tag not in self.decoders and (kind := kind_tagged(tag)):
                self.decoders[tag] = self.decoder_for(kind)
            if tag in self.decoders:
                return self.decoders[tag](fields)
        return thing_from(self.decode_plain(fields))
