"""The contest's nodes, on iceoryx2 and woken by its events: `ROLE SERVICE SOURCE`."""

import ctypes
import itertools
import sys
import time

import iceoryx2 as iox2
import numpy as np

from job import JOB, Reader, Stamper, new_block


def services(name: str):
    service = iox2.ServiceName.new(name)
    data = node.service_builder(service).publish_subscribe(iox2.Slice[ctypes.c_uint8])
    return data.open_or_create(), node.service_builder(service).event().open_or_create()


def sender(name: str):
    data, events = services(name)
    publisher = data.publisher_builder().initial_max_slice_len(JOB.size).create()
    notifier = events.notifier_builder().create()

    def send(block: np.ndarray) -> None:
        sample = publisher.loan_slice_uninit(JOB.size)
        ctypes.memmove(sample.payload_ptr, block.ctypes.data, JOB.size)
        sample.assume_init().send()
        notifier.notify()

    return send


def receive(name: str, take) -> None:
    data, events = services(name)
    subscriber, listener = data.subscriber_builder().create(), events.listener_builder().create()
    as_bytes = ctypes.c_uint8 * JOB.size
    while True:
        listener.blocking_wait()
        while (sample := subscriber.receive()) is not None:
            take(np.frombuffer(as_bytes.from_address(sample.payload_ptr), np.uint8))
            sample.delete()


role, name, source = sys.argv[1:]
iox2.set_log_level(iox2.LogLevel.Error)
node = iox2.NodeBuilder.new().create(iox2.ServiceType.Ipc)
if role == "Sender":
    send, block, stamper, began = sender(name), new_block(), Stamper(), time.monotonic()
    for tick in itertools.count():
        time.sleep(max(0, (due := began + tick / JOB.rate) - time.monotonic()))
        stamper.stamp(block, due)
        send(block)
receive(source, sender(name) if role == "Relay" else Reader().read)
