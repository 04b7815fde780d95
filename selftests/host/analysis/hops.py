# SPDX-License-Identifier: GPL-2.0
"""Usage: hops.py ORIGIN SHIFT...

Prints a script for mkprofile: a client, a server and a database pass a request on in
hops of 20, 70 and 110 us. Only the waits that cover a tick are kept. Each SHIFT is that
of the waits for one second. CPU samples land 30 us late, and so often in another thread.
"""
import sys

SEED, PERIOD, ROUND, SECOND, MASK = 0x5EED, 250000, 200000, 10**9, 2**64 - 1
# Name, TID, when in a round it begins and stops running, and the thread before it.
HOPS = [("client", 10, 0, 20000, 30), ("server", 20, 20000, 90000, 10),
        ("database", 30, 90000, 200000, 20)]
origin, *shifts = map(int, sys.argv[1:])


def mix(seed, n):
    x = (seed + n) * 0x9E3779B97F4A7C15 & MASK
    return ((x ^ x >> 29) * 0xBF58476D1CE4E5B9 & MASK) >> 32


def ticks(shift, second):
    length = PERIOD << shift
    first = (origin + second * SECOND) // length
    for n in range(first, first + SECOND // length + 2):
        for level in range(shift, 0, -1):
            n = 2 * n + (mix(SEED ^ level << 56, n) >> 31)
        time = n * PERIOD + (mix(SEED, n) * PERIOD >> 32) - origin
        if time // SECOND == second:
            yield time


print(f"""describe '{{"wall": true, "pids": [10], "ticks": {{"seed": "{SEED:x}",""",
      f""""period": {PERIOD}, "shift": 1, "origin": {origin}}}}}'""")
for name, tid, *_ in HOPS:
    print("thread", tid, tid, name)
for name, tid, begins, stops, waker in HOPS:
    print("thread", tid, tid, name)
    for second, shift in enumerate(shifts):
        for time in ticks(0, second):
            if begins <= (time + 30000) % ROUND < stops:
                print(f"sample 1 work weight={PERIOD} time={time + 30000}")
        for time in ticks(shift, second):
            if not begins <= time % ROUND < stops:
                print(f"sample 1 read state=2 cause=5 waker={waker}",
                      f"weight={PERIOD << shift} span={ROUND - stops + begins}",
                      f"time={time + (begins - time) % ROUND}")
for second, shift in enumerate(shifts):
    print(f"tally time={(second + 1) * SECOND} wait_shift={shift - 1}")
