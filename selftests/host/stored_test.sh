#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Files outlive releases. These were recorded by 0.1.0 in a guest, most of them
# from Documentation/guide/ledger.c with -DINDEXED, and are never to be recorded again.
# Counts of samples and blocks are those that the recorder printed; calls and
# hits follow from the source.

. "$(dirname "$0")/analysis/common.sh"

# open_whole KIND SAMPLES
open_whole() {
	cp "$TEST_DIR/data/$1.out" profile.stat.out
	assert_eq "$(counts .complete,.warnings,.lost,.samples)" "[true,[],0,$2]"
}

test_timer() {
	open_whole timer 4798
	assert_eq "$(counts .weight,.idle,.truncated,.hosts[0].release)" '[12075225351,2519,7,"6.1.0-59-amd64"]'
	# The program ran once before the mark, and once after it.
	assert_eq "$(sprofalyze --json --focus checksum --time ,second | jq -c '[.samples, .processes[].pids]')" '[552,[166]]'
	assert_eq "$(sprofalyze --json --focus checksum --time second, | jq -c '[.samples, .processes[].pids]')" '[462,[187]]'
}

test_wall_clock() {
	open_whole wall-clock 893
	sprofalyze activity --json >spent.json
	assert_eq "$(jq -c '.seconds | [.user, .kernel, .runqueue, .file, add] | map(. * 1000 | round)' spent.json)" \
		"[647,1489,285,531,2953]"
	assert_eq "$(jq -r '.processes[0].wakers.file[0].thread' spent.json)" jbd2/vda-8
}

# A snapshot of "slow deadlock", whose two threads were stuck before it began.
test_waits_in_progress() {
	open_whole hang 19
	assert_eq "$(sprofalyze activity --json | jq -c '.duration as $all | .stuck | map([.thread, .seconds == $all]) | sort')" \
		'[["slow",true],["victim",true]]'
}

# Debian's Python 3.11 on three of the test scripts.
test_python() {
	open_whole python 441
	assert_eq "$(sprofalyze lines --json | jq -c '.lines[] | select(.object == "shares.py" and .line == 27) | [.function, .total_samples]')" \
		'["Größe.heavy",85]'
}

# Debian 13's stripped Python 3.13, whose two threads each want the other's Lock.
test_deadlock_in_a_stripped_python() {
	open_whole python-locks 0
	assert_eq "$(sprofalyze activity --json | jq -c '.stuck | map([.line, .cause]) | sort')" \
		'[[6,"lock"],[10,"lock"]]'
	assert_match "$(sprofalyze)" '^Where: +50% of that wait: <module> \(dead.py:10\)$'
	assert_match "$(sprofalyze info)" '^Missing: +names and lines of python3.13'
}

# "relay chain 0.4", whose own clock gave these three 68.6%, 23.9% and 7.5% of the path.
test_shared_ticks() {
	local shares

	open_whole path 1865
	shares=$(sprofalyze threads --critical-path --json -p 0 | jq -c '.threads | map([.thread, (.percent | round)])')
	assert_eq "$shares" '[["database",66],["server",25],["client",10]]'
}

# "napper 3", which waits for 40 ms a round in each of these ways.
test_perf_events() {
	open_whole perf-events 3
	assert_eq "$(counts .backend)" '["perf"]'
	assert_eq "$(sprofalyze activity --json | jq -c '.seconds | [.network, .lock, .pipe, .poll] | map(. * 1000 | round)')" \
		"[120,120,120,120]"
}

# From data/perf/6.1-dwarf.data, with the counts that perf gave.
test_imported() {
	open_whole imported 7
	assert_eq "$(folded profile.stat.out)" 'pair;_start;both;heavy 5|pair;_start;both;light 2'
}

test_counter() {
	open_whole counter 116
	assert_eq "$(counts .event.name,.weight)" '["page-faults",116]'
	assert_eq "$(sprofalyze -d | sed -n 1p)" $'ledger-new\tadd_entry\t46'
}

test_probe() {
	open_whole probe 100
	# The file lacks one name, which only the debug file of that very libc has.
	assert_match "$(folded profile.stat.out)" \
		'^ledger-new;_start;__libc_start_main;(libc\.so\.6\+0x271d0|__libc_start_call_main);main;save;fsync 100$'
}

test_coverage() {
	open_whole coverage 0
	sprofalyze coverage --json >covered.json
	assert_eq "$(jq -c '[(.functions | length), (.coverage.blocks | .run, .unknown, add)]' covered.json)" \
		"[18,81,8,410]"
	assert_eq "$(jq -r '.functions[] | select(.state == "run").function' covered.json | sort | xargs)" \
		"pipe_read pipe_release pipe_write"
}

test_calls() {
	open_whole calls 5
	assert_eq "$(cprofalyze --json profile.stat.out | jq -r '.processes[].paths[] | "\(.calls) \(.path | join(";"))"')" \
		"1 main
30000 main;add_entry
30000 main;add_entry;checksum
30000 main;add_entry;is_known
100 main;save"
}

run_tests
