import io
import json
import os
import random
import resource
import signal
import sys
from collections import Counter
from contextlib import redirect_stderr
from importlib import import_module

from sensepipe import SensepipeError
from support.fuzz import TARGETS

CPU_SECONDS, MEMORY = 10, 2 << 30

target, cases, seed = sys.argv[1:]
if "asan" not in os.environ.get("LD_PRELOAD", ""):  # which reserves terabytes
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
module = next(module for module, targets in TARGETS.items() if target in targets)
attempt, outcomes = getattr(import_module(f"support.fuzz.{module}"), target)(), Counter()
for case in range(int(cases)):
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)  # whose signal ends even native code
    try:
        with redirect_stderr(io.StringIO()):
            attempt(random.Random(f"{seed} {case}"))
        outcomes["read"] += 1
    except SensepipeError:
        outcomes["refused"] += 1
print(json.dumps(outcomes))
