# SPDX-License-Identifier: GPL-2.0
"""Writes a piped perf.data to standard output, for what perf cannot be made to record.

Standard input is Python that calls the functions below. The one event is cpu-clock at
1 kHz. Times are in milliseconds.
"""
import struct
import sys

KERNEL, USER = 1, 2
IP, TID, TIME, CPU, REGS_USER = 1, 2, 4, 128, 4096
out = sys.stdout.buffer


def record(kind, body=b"", misc=0):
    out.write(struct.pack("<IHH", kind, misc, 8 + len(body)) + body)


def padded(text):
    return text.encode() + bytes(8 - len(text) % 8)


def stamp(time, pid=7, cpu=0):
    return struct.pack("<IIQQ", pid, pid, time * 1000000, cpu)


def event(fields=0):
    sample_id_all = 1 << 18
    record(64, struct.pack("<IIQQQQQ", 1, 128, 0, 1000000, IP | TID | TIME | CPU | fields,
                           0, sample_id_all).ljust(128, b"\0"))


def feature(number, text):
    record(80, struct.pack("<QI", number, len(padded(text))) + padded(text))


def mmap(time, start, size, path, build_id, offset=0, mode=USER):
    identity = struct.pack("<I20s", len(build_id) // 2, bytes.fromhex(build_id))
    record(10, struct.pack("<IIQQQ", 7, 7, start, size, offset) + identity +
           struct.pack("<II", 5, 2) + padded(path) + stamp(time), mode | 1 << 14)


def kernel(start, build_id):
    mmap(0, start, 1 << 24, "[kernel.kallsyms]_text", build_id, start, KERNEL)


def ksymbol(time, start, size, name):
    record(17, struct.pack("<QIHH", start, size, 1, 0) + padded(name) + stamp(time))


def execute(time, name):
    record(3, struct.pack("<II", 7, 7) + padded(name) + stamp(time), 1 << 13)


def sample(time, ip, mode=USER, cpu=0, pid=7):
    record(9, struct.pack("<Q", ip) + stamp(time, pid, cpu), mode)


def lost(time, count):
    record(2, struct.pack("<QQ", 0, count) + stamp(time))


def lost_in_all(count):
    record(13, struct.pack("<Q", count) + stamp(0))


def end_round():
    record(68)


out.write(b"PERFILE2" + struct.pack("<Q", 16))
exec(sys.stdin.read())
