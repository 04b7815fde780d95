# SPDX-License-Identifier: GPL-2.0
"""Usage: rivals.py SECONDS. Four threads compute. Prints whether there is a GIL."""
import sys
import threading
import time

gate = threading.Barrier(4)


def compute(end):
    while time.monotonic() < end:
        for i in range(1000): i *= i


def rival():
    gate.wait()
    compute(time.monotonic() + float(sys.argv[1]))


for _ in range(4):
    threading.Thread(target=rival).start()
print(getattr(sys, "_is_gil_enabled", lambda: True)())
