"""The two ends of the hop benchmark, on iceoryx2: `send|receive SERVICE SIZE RATE SECONDS`."""

import ctypes
import sys
import time

import iceoryx2 as iox2
import numpy as np

from common import Meter


def send(data_service, event_service, size: int, rate: float, seconds: float) -> None:
    publisher = data_service.publisher_builder().initial_max_slice_len(size).create()
    notifier = event_service.notifier_builder().create()
    data = np.ones(size, np.uint8)
    stamp = data[:8].view(np.int64)
    meter = Meter()
    began = time.monotonic()
    for tick in range(int(rate * seconds)):
        time.sleep(max(0, began + tick / rate - time.monotonic()))
        stamp[0] = time.perf_counter_ns()
        sample = publisher.loan_slice_uninit(size)
        ctypes.memmove(sample.payload_ptr, data.ctypes.data, size)
        sample.assume_init().send()
        notifier.notify()
        meter.note(0)
    meter.print()


def receive(data_service, event_service, size: int, rate: float, seconds: float) -> None:
    subscriber = data_service.subscriber_builder().create()
    listener = event_service.listener_builder().create()
    as_bytes = ctypes.c_uint8 * size
    print("ready", flush=True)
    meter = Meter()
    patience = iox2.Duration.from_secs(2)
    while len(meter.hops) < int(rate * seconds) and listener.timed_wait(patience):
        while (sample := subscriber.receive()) is not None:
            data = np.frombuffer(as_bytes.from_address(sample.payload_ptr), np.uint8)
            arrived = time.perf_counter_ns()
            if data[-1] == 1:
                meter.note(arrived - int(data[:8].view(np.int64)[0]))
            sample.delete()
    meter.print()


if __name__ == "__main__":
    role, name, size, rate, seconds = sys.argv[1:]
    iox2.set_log_level(iox2.LogLevel.Error)
    node = iox2.NodeBuilder.new().create(iox2.ServiceType.Ipc)
    service = iox2.ServiceName.new(name)
    {"send": send, "receive": receive}[role](
        node.service_builder(service)
        .publish_subscribe(iox2.Slice[ctypes.c_uint8])
        .open_or_create(),
        node.service_builder(service).event().open_or_create(),
        int(size),
        float(rate),
        float(seconds),
    )
