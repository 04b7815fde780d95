# SPDX-License-Identifier: GPL-2.0
"""
Usage: tables.py TABLES LINES. For all the code of some large modules, writes each table of
lines, and the line that the interpreter gives to each instruction: "-" if it gives none.
"""
import argparse
import dis
import inspect
import sys
import types


def all_code(code):
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from all_code(constant)


def lines_of(code):
    count = len(code.co_code) // 2
    if sys.version_info >= (3, 10):
        return [line or "-" for start, end, line in code.co_lines() for _ in range(start, end, 2)]
    starts, lines = dict(dis.findlinestarts(code)), [None]
    for i in range(count):
        lines.append(starts.get(2 * i, lines[-1]))
    return lines[1:]


FAR = "def far():\n    a = [f(\n" + "\n" * 5000 + "x) for x in y]\n    return " + "a + " * 400 + "a"
with open(sys.argv[1], "w") as tables, open(sys.argv[2], "w") as truth:
    for source in inspect.getsource(argparse), inspect.getsource(inspect), FAR:
        for each in all_code(compile(source, "", "exec")):
            table = each.co_linetable if sys.version_info >= (3, 10) else each.co_lnotab
            print(each.co_firstlineno, len(lines_of(each)), f"x{table.hex()}.", file=tables)
            print(*lines_of(each), file=truth)
