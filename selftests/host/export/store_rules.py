# SPDX-License-Identifier: GPL-2.0
"""Usage: store_rules.py parca|pyroscope|rows FILE

Prints each rule of that store that the pprof FILE breaks, or else its rows as JSON.
The rules are those of pkg/normalizer/validate.go in Parca, and of pkg/validation in
Pyroscope, with its default limits. The decoder shares nothing with sprof's encoder.
"""
import collections
import gzip
import json
import re
import sys


def varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        shift += 7
        at += 1
        if data[at - 1] < 0x80:
            return value, at


class Message:
    def __init__(self, data):
        self.fields = collections.defaultdict(list)
        at = 0
        while at < len(data):
            tag, at = varint(data, at)
            value, at = varint(data, at)
            if tag & 7 == 2:
                value, at = data[at:at + value], at + value
            self.fields[tag >> 3].append(value)

    def number(self, field):
        return ([0] + self.fields[field])[-1]

    def numbers(self, field):
        found = []
        for value in self.fields[field]:
            if isinstance(value, int):
                found.append(value)
                continue
            at = 0
            while at < len(value):
                number, at = varint(value, at)
                found.append(number)
        return found

    def messages(self, field):
        return [Message(value) for value in self.fields[field]]


raw = gzip.open(sys.argv[2]).read()
profile = Message(raw)
types, samples, mappings, locations, functions = map(profile.messages, range(1, 6))
strings = [text.decode() for text in profile.fields[6]]


def labels_of(sample):
    return {strings[label.number(1)]: strings[label.number(2)] or label.number(3)
            for label in sample.messages(3)}


def parca():
    for name, table in ("mappings", mappings), ("locations", locations), ("functions", functions):
        yield f"{name} are numbered from 1, in order", all(
            row.number(1) == place for place, row in enumerate(table, 1))
    yield "the first string is empty", strings[0] == ""
    yield "there is a period type", profile.fields[11]
    yield "names are in the string table", all(
        row.number(field) < len(strings)
        for table, fields in ((mappings, (5, 6)), (functions, (2, 3, 4)), (types, (1, 2)))
        for row in table for field in fields)
    yield "locations refer to mappings and functions", all(
        location.number(2) <= len(mappings)
        and all(line.number(1) <= len(functions) for line in location.messages(4))
        for location in locations)
    yield "samples refer to locations", all(
        0 < location <= len(locations) for sample in samples for location in sample.numbers(1))
    yield "a sample has a value for each type", all(
        len(sample.numbers(2)) == len(types) for sample in samples)
    yield "labels have keys", all("" not in labels_of(sample) for sample in samples)


def pyroscope():
    series = {tuple(labels_of(sample).items()) for sample in samples}
    yield "at most 16,000 rows", len(samples) <= 16000
    yield "at most 4 MiB", len(raw) <= 4 << 20
    yield "within one burst of 2 MiB", len(raw) < 2 << 20
    yield "at most 5,000 series", len(series) <= 5000
    yield "at most 1,000 frames", all(len(sample.numbers(1)) <= 1000 for sample in samples)
    yield "no - in a sample type", all("-" not in strings[row.number(1)] for row in types)
    yield "labels have plain names, and values of at most 2,048 bytes", all(
        re.fullmatch(r"[a-zA-Z_]\w*", key) and len(str(value).encode()) <= 2048
        for labels in series for key, value in labels)


if sys.argv[1] == "rows":
    names = [[strings[functions[line.number(1) - 1].number(2)] for line in location.messages(4)]
             for location in locations]
    for sample in samples:
        stack = [name for location in sample.numbers(1) for name in names[location - 1]]
        print(json.dumps({"stack": stack[::-1], "labels": labels_of(sample),
                          "count": sample.numbers(2)[0], "weight": sample.numbers(2)[-1]}))
else:
    for rule, holds in {"parca": parca, "pyroscope": pyroscope}[sys.argv[1]]():
        if not holds:
            print(rule)
