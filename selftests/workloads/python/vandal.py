# SPDX-License-Identifier: GPL-2.0
"""
Usage: vandal.py ROUNDS. One thread spins in C for ever, below some Python frames. The other
overwrites those frames, their code, names and tables of lines, and the list of threads.
"""
import ctypes
import gc
import os
import random
import sys
import threading
import time

libc, spinlock = ctypes.CDLL(None), ctypes.c_int()
ctypes.pythonapi.PyThreadState_Get.restype = ctypes.c_void_p
regions, ready = [], threading.Event()
HEADER = object.__basicsize__


def word(address):
    return ctypes.c_uint64.from_address(address)


def expose(frame):
    code = frame.f_code
    inner = word(id(frame) + HEADER + 8).value if sys.version_info >= (3, 11) else id(frame)
    table = code.co_linetable if sys.version_info >= (3, 10) else code.co_lnotab
    regions.extend([(inner, 112), (id(code), 176), (id(table), HEADER + 24),
                    (id(code.co_name), HEADER + 32), (id(code.co_filename), HEADER + 32)])


space = {"expose": expose, "sys": sys, "libc": libc, "ctypes": ctypes, "regions": regions,
         "ready": ready, "spinlock": spinlock}
exec(compile("""
def doomed_outer():
    expose(sys._getframe())
    sorted([0], key=doomed_inner)
def doomed_inner(_):
    expose(sys._getframe())
    regions.extend([(ctypes.pythonapi.PyThreadState_Get(), 192)] * 3)
    ready.set()
    libc.pthread_spin_lock(ctypes.byref(spinlock))
""", "doomed" + ".py" * len(sys.argv[1:]), "exec"), space)

gc.disable()
libc.pthread_spin_init(ctypes.byref(spinlock), 0)
libc.pthread_spin_lock(ctypes.byref(spinlock))
victim = threading.Thread(target=space["doomed_outer"], daemon=True)
victim.start()
ready.wait()
# Only the spinning takes this much CPU time.
clock = time.pthread_getcpuclockid(victim.ident)
spinning = time.clock_gettime(clock) + 0.2
while time.clock_gettime(clock) < spinning:
    time.sleep(0.01)

random.seed(1)
for _ in range(int(sys.argv[1])):
    undo = []
    for start, size in random.sample(regions, 4):
        for _ in range(4):
            target = word(start + 8 * random.randrange(size // 8))
            undo.append((target, target.value))
            target.value = random.choice([
                0, 1, -1, 1 << 62, 0xffffffff81000000, start, target.value + 1,
                random.choice(regions)[0], random.getrandbits(47), random.getrandbits(16)])
    time.sleep(0.002)
    for target, value in reversed(undo):
        target.value = value
print("survived", flush=True)
os._exit(0)
