#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Debian's own programs, built without frame pointers, have whole stacks.

. "$(dirname "$0")/lib.sh"

# whole_stacks COMMAND...: each run meets the program afresh, start-up included.
whole_stacks() {
	local runs=0 total=0 cut

	command -v "$1" >/dev/null || skip "$1 is not installed"
	while ((total < 5000)); do
		runs=$((runs + 1))
		profile record -f 1999 -o "$runs.out" -- "$@" >/dev/null
		total=$(info .samples ./*.out)
	done
	sprofalyze info ./*.out | grep -E '^(Stacks|Cut)'
	cut=$(info .truncated ./*.out)
	note "${1##*/}: $(calc "100 - 100 * $cut / $total")% whole; $cut of $total cut in $runs runs"
	assert_eq "$(info .lost ./*.out)" 0
	((100 * cut <= total)) || fail "over 1% of the stacks are cut"
}

test_python3() {
	whole_stacks /usr/bin/python3 -c '
import json, re, time
while time.process_time() < 3:
    text = json.dumps([{"key": i, "text": str(i) * 9} for i in range(500)])
    sorted(re.findall(r"\d+", text), key=int), json.loads(text)'
}

test_cc1() {
	local i

	for i in {1..30}; do
		echo "int f$i(int *a, int n) { int s = $i;
			for (int i = 0; i < n; i++) for (int j = i; j < n; j++)
				s += a[i] > a[j] ? a[i] * $i : a[j] / $i;
			return s; }"
	done >input.c
	whole_stacks "$(gcc -print-prog-name=cc1)" -quiet -nostdinc -O2 input.c -o /dev/null
}

test_sqlite3() {
	whole_stacks sqlite3 :memory: '
		create table t as with recursive n(i) as
			(select 1 union all select i + 1 from n where i < 60000)
			select i, hex(randomblob(8)) as text from n;
		create index by_text on t(text);
		select count(*) from t a join t b on a.text = b.text;'
}

test_xz() {
	head -c 1M /usr/bin/python3 >input
	whole_stacks xz -6 -T2 --block-size=512KiB -c input
}

run_tests
