# SPDX-License-Identifier: GPL-2.0
"""
Usage: tower.py FRAMES ROUNDS. Computes under so many frames, each of its own function, and
prints how many seconds that took.
"""
import sys
import time

FRAMES, ROUNDS = map(int, sys.argv[1:])
source = "".join(f"def storey_{i}(n):\n    storey_{i + 1}(n)\n" for i in range(2, FRAMES))
source += f"def storey_{FRAMES}(n):\n    for i in range(n):\n        i &= 255\n"
exec(compile(source, __file__, "exec"))
start = time.monotonic()
globals()["storey_2"](ROUNDS)
print(time.monotonic() - start)
