"""Stamps keys and the mouse as glfw reports them, with no Python in between.

The thread that draws can hold the GIL for most of a frame, and a callback in Python would wait for
it. So glfw's event loop and its input callbacks run here, and leave each event in a queue with one
writer and one reader. glfw's functions are given by address, as its library is loaded by ctypes.
"""

from libc.stdint cimport int64_t
from libc.string cimport strncpy
from sensepipe_platform cimport (
    exchange, handle_t, load, monotonic, request_prompt_wakeups, sleep_until, store, wakeup_signal
)

cdef enum:
    LENGTH = 16384
    NAME_BYTES = 16
    GLFW_REPEAT = 2

cpdef enum:
    KEY, BUTTON, MOTION, WHEEL

cdef double POLL_EVERY = 0.0003
cdef double WAIT_FOR_ROOM = 0.001

ctypedef void (*HandleEvents)() noexcept nogil
ctypedef const char* (*GetKeyName)(int, int) noexcept nogil


cdef struct Event:
    size_t window
    double time, x, y
    int kind, code, action
    char name[NAME_BYTES]


cdef Event[LENGTH] events
cdef int64_t written = 0, taken = 0, is_leaving = 0, is_polling = 0
cdef handle_t arrived
cdef HandleEvents wait_events, poll_events
cdef GetKeyName get_key_name


def connect(size_t wait, size_t poll, size_t key_name, handle_t wakeup):
    """The wakeup is signalled for each event, and must stay open."""
    global wait_events, poll_events, get_key_name, arrived
    wait_events, poll_events = <HandleEvents>wait, <HandleEvents>poll
    get_key_name, arrived = <GetKeyName>key_name, wakeup


def callbacks():
    """Their addresses, by the names of the functions of glfw that take them."""
    return {
        "glfwSetKeyCallback": <size_t>&on_key,
        "glfwSetMouseButtonCallback": <size_t>&on_button,
        "glfwSetCursorPosCallback": <size_t>&on_motion,
        "glfwSetScrollCallback": <size_t>&on_wheel,
    }


def raise_priority():
    """Of the calling thread, which would otherwise wait out a slice of the one that draws."""
    request_prompt_wakeups()


def process_events():
    """Until `leave` has been called, and glfw woken."""
    with nogil:
        while not exchange(&is_leaving, 0):
            if load(&is_polling):
                # A wait would spin while the socket held a reply for the driver, and hold that up.
                poll_events()
                sleep_until(monotonic() + POLL_EVERY)
            else:
                wait_events()


def leave():
    store(&is_leaving, 1)


def set_polling(bint polls):
    store(&is_polling, polls)


def take():
    """The next event's window, kind, time, code, action, x, y and name; or None."""
    if taken == load(&written):
        return None
    cdef Event event = events[taken % LENGTH]
    store(&taken, taken + 1)
    name = event.name.decode("utf-8", "replace")
    return event.window, event.kind, event.time, event.code, event.action, event.x, event.y, name


cdef Event* begin_event(void* window, int kind) noexcept nogil:
    cdef double time = monotonic()
    while written - load(&taken) == LENGTH:  # the system keeps what comes meanwhile
        sleep_until(monotonic() + WAIT_FOR_ROOM)
    cdef Event* event = &events[written % LENGTH]
    event.window, event.kind, event.time, event.name[0] = <size_t>window, kind, time, 0
    return event


cdef void publish() noexcept nogil:
    store(&written, written + 1)
    wakeup_signal(arrived)


cdef void on_key(void* window, int key, int scancode, int action, int _modifiers) noexcept nogil:
    if action == GLFW_REPEAT:
        return
    cdef Event* event = begin_event(window, KEY)
    event.code, event.action = key, action
    cdef const char* name = get_key_name(key, scancode)
    if name:
        strncpy(event.name, name, NAME_BYTES - 1)
    publish()


cdef void on_button(void* window, int button, int action, int _modifiers) noexcept nogil:
    cdef Event* event = begin_event(window, BUTTON)
    event.code, event.action = button, action
    publish()


cdef void on_motion(void* window, double x, double y) noexcept nogil:
    cdef Event* event = begin_event(window, MOTION)
    event.x, event.y = x, y
    publish()


cdef void on_wheel(void* window, double x, double y) noexcept nogil:
    cdef Event* event = begin_event(window, WHEEL)
    event.x, event.y = x, y
    publish()
