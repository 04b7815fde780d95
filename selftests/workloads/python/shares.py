# SPDX-License-Identifier: GPL-2.0
"""Usage: shares.py SECONDS. Prints "FUNCTION LINE SECONDS" for each line that it times."""
import sys
from time import thread_time

spent = {}
last = thread_time()


def charge():
    """Gives the time since the last call to the line above the caller's."""
    global last
    frame, now = sys._getframe(1), thread_time()
    code = frame.f_code
    place = getattr(code, "co_qualname", code.co_name), frame.f_lineno - 1
    spent[place] = spent.get(place, 0) + now - last
    last = now


def light(n):
    for i in range(n): i *= i
    charge()


class Größe:
    def heavy(self, n):
        for i in range(4 * n): i *= i
        charge()
        for i in range(2 * n): i += 1
        charge()


def lazy(n):
    for _ in range(2):
        for i in range(n): i *= i
        charge()
        yield


def main():
    while sum(spent.values()) < float(sys.argv[1]):
        light(5000)
        Größe().heavy(5000)
        list(lazy(5000))
    for (function, line), seconds in spent.items():
        sys.stdout.buffer.write(f"{function} {line} {seconds}\n".encode())


main()
