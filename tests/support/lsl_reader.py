"""A stock pylsl program, with liblsl's own settings: `lsl_reader.py NAME COUNT SECONDS`.

It looks for that long, reads that many samples, and prints what it learnt as JSON.
"""

import json
import sys

import pylsl

name, count, seconds = sys.argv[1], int(sys.argv[2]), float(sys.argv[3])
result = {"samples": [], "stamps": []}
for found in pylsl.resolve_byprop("name", name, timeout=seconds)[:1]:
    inlet = pylsl.StreamInlet(found)
    result["correction"] = inlet.time_correction(30)
    info = inlet.info(30)
    result |= {"type": info.type(), "labels": info.get_channel_labels()}
    while len(result["stamps"]) < count:
        sample, stamp = inlet.pull_sample(30)
        if stamp is None:
            break
        result["samples"].append(sample)
        result["stamps"].append(stamp)
print(json.dumps(result))
