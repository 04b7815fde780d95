# SPDX-License-Identifier: GPL-2.0
"""Python calls C, which calls Python, which runs a generator, which lets the GIL go."""
import ctypes

libc = ctypes.CDLL(None)
block = ctypes.create_string_buffer(1 << 20)
zero = ctypes.CDLL(None).open(b"/dev/zero", 0)


def reader():
    for _ in range(4):
        yield libc.read(zero, block, len(block))


class Maker:
    def __init__(self):
        self.size = sum(reader())


def compare(a, b):
    return Maker().size > 0


def sorter():
    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    libc.qsort((ctypes.c_int * 2)(), 2, 4, callback)


def main():
    for _ in range(40):
        sorter()


main()
