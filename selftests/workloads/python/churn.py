# SPDX-License-Identifier: GPL-2.0
"""
Runs code, frees it, and makes other code in its place: of another name, file or lines in
turn. The caller's name says which it is. Prints how many addresses all that code had.
"""
import gc

addresses = set()


def make(name, file, gap):
    gc.collect()  # Without the GIL, only this frees code.
    space = {}
    exec(compile(f"def {name}():\n{gap} for i in range(4000): i *= i\n", file, "exec"), space)
    return space.pop(name)


def run(function):
    addresses.add(id(function.__code__))
    function()


def calls_aaaa_in_x_at_3(n): run(make("aa" * n, "x." + "py" * (n - 1), "\n" * (n - 1)))
def calls_bbbb_in_x_at_3(n): run(make("bb" * n, "x." + "py" * (n - 1), "\n" * (n - 1)))
def calls_bbbb_in_y_at_3(n): run(make("bb" * n, "y." + "py" * (n - 1), "\n" * (n - 1)))
def calls_bbbb_in_y_at_4(n): run(make("bb" * n, "y." + "py" * (n - 1), "\n" * n))


gc.freeze()
for _ in range(25):
    calls_aaaa_in_x_at_3(2)
    calls_bbbb_in_x_at_3(2)
    calls_bbbb_in_y_at_3(2)
    calls_bbbb_in_y_at_4(2)
print(len(addresses))
