# SPDX-License-Identifier: GPL-2.0
"""
Usage: stuck.py FILE. Its threads wait for ever, each in its own way. FILE then gets a line for
each: its TID, its pthread_t, and its stack as the interpreter has it.
"""
import ctypes
import os
import queue
import sys
import threading
import time

left, right, both = threading.Lock(), threading.Lock(), threading.Barrier(2)


def deadlock(first, second):
    with first:
        both.wait()
        second.acquire()


def consume():
    queue.Queue().get()


def recurse(depth):
    if depth:
        return recurse(depth - 1)
    threads[0].join()


class Größe:
    def __init__(self):
        list(self.наружу())

    def наружу(self):
        yield from (ctypes.CDLL(None).pause() for _ in range(1))


def call_back():
    sorted([0], key=lambda _: Größe())


def state(thread):
    with open(f"/proc/self/task/{thread.native_id}/status") as file:
        return [line for line in file if line.startswith(("State", "voluntary"))]


def spell(frame):
    outer = spell(frame.f_back) + ";" if frame.f_back else ""
    code = frame.f_code
    name = getattr(code, "co_qualname", code.co_name)
    return f"{outer}{name} {code.co_filename}:{frame.f_lineno}"


threads = [
    threading.Thread(target=deadlock, args=(left, right), daemon=True),
    threading.Thread(target=deadlock, args=(right, left), daemon=True),
    threading.Thread(target=consume, daemon=True),
    threading.Thread(target=recurse, args=(40,), daemon=True),
    threading.Thread(target=call_back, daemon=True),
]
for each in threads:
    each.start()
before, after = None, []
while before != after or any("sleeping" not in each[0] for each in after):
    time.sleep(0.05)
    before, after = after, [state(each) for each in threads]
frames = sys._current_frames()
with open(sys.argv[1] + ".new", "w", encoding="utf-8") as truth:
    for each in threads:
        print(each.native_id, each.ident, spell(frames[each.ident]), file=truth)
os.rename(sys.argv[1] + ".new", sys.argv[1])
time.sleep(1e6)
