#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The instructions that 20 Python frames add to a sample, what a known interpreter costs
# other programs, and how much sprof and py-spy slow a program down.

. "$(dirname "$0")/bench.sh"

FRAMES=20
RATE=9973
SPY_RATE=100
declare -A rounds=([short]=500000 [long]=6500000)
TOWER=$TOP/selftests/workloads/python/tower.py

# measure NAME COMMAND...
measure() {
	local before

	read_busy
	before=$busy
	quietly "${@:2}"
	read_busy
	echo $((busy - before)) >"$1.busy"
	grep -E '^[0-9.]+$' /tmp/output >"$1.seconds" || true
}

# The baseline is the same interpreter, with a symbol renamed so that it is not recognised.
measure_frames() {
	local kind length

	cp "$2/bin/python3" /tmp/known
	sed 's/PyCode_Type/PyCode_Typo/g' /tmp/known >/tmp/other
	chmod +x /tmp/other
	# This only fills the page cache.
	PYTHONHOME=$2 quietly profile record -f "$RATE" -o /tmp/first.out -- /tmp/known -S "$TOWER" "$FRAMES" 1
	for kind in known other; do
		for length in short long; do
			PYTHONHOME=$2 measure "$1-$kind-$length" profile record -f "$RATE" \
				-o "/tmp/$1-$kind-$length.out" -- "/tmp/$kind" -S "$TOWER" "$FRAMES" "${rounds[$length]}"
		done
	done
}

guest() {
	local name home script=(/usr/bin/python3 -S "$TOWER" "$FRAMES" 10000000)

	export PYTHONHASHSEED=0
	while read -r name home; do
		measure_frames "$name" "$home"
	done <homes
	quietly profile record -o /tmp/alone.out -- ./tower 1000
	quietly profile record -o /tmp/beside.out -- sh -c '/usr/bin/python3 -Sc pass; ./tower 1000'
	measure bare "${script[@]}"
	measure sprof profile record -f "$SPY_RATE" -o /tmp/sprof.out -- "${script[@]}"
	# It can lose a race to reap its child, and then fails after it has saved its file.
	measure spy sh -c '"$@"; test -s spy.txt' sh "$(<spy)" record --native -r "$SPY_RATE" -f raw -o spy.txt -- "${script[@]}"
	cp /tmp/*.out .
}

# steady NAME: the instructions for each further sample, the program's own included.
steady() {
	calc "($(<"$1-long.busy") - $(<"$1-short.busy")) / $2"
}

report_frames() {
	local samples deep known other

	samples=$(($(sprof_count "$1-known-long.out" samples) - $(sprof_count "$1-known-short.out" samples)))
	deep=$(sprofalyze export -t folded "$1-known-long.out" | awk "/storey_2;.*storey_$FRAMES/"' { n += $NF } END { print n + 0 }')
	require "$deep >= $samples" "the stacks of $1 lack their frames"
	known=$(steady "$1-known" "$samples") other=$(steady "$1-other" "$samples")
	row "Python $1" "$(calc "$known - $other")" 3000 "ratio <= 1"
}

# module_cost FILE: for each sample of the second half, by which the tower is alone.
module_cost() {
	sprofalyze info --json --time 0.5s, "$1" | jq '.sampling_cost * 1e9 / .taken'
}

host() {
	local pythons name bare

	pythons=$("$TOP/selftests/vm/fetch" pythons)
	printf '%s\n' "Debian /usr" "3.14 $pythons/3.14" >homes
	echo "$pythons/spy/bin/py-spy" >spy
	cp "$BUILD/workloads/tower" .
	run_guest --icount

	columns "Instructions that $FRAMES frames add" sprof allowed ratio target
	while read -r name _; do
		report_frames "$name"
	done <homes
	columns "A C program, once Python is known" known unknown ratio target
	row "instructions a sample, in the module" "$(module_cost beside.out)" "$(module_cost alone.out)" "ratio <= 1.02"
	columns "At $SPY_RATE Hz, beside py-spy --native" sprof py-spy ratio target
	require "$(awk '{ n += $NF } END { print n }' spy.txt) >= 0.5 * $SPY_RATE * $(<bare.seconds)" "py-spy took too few samples"
	bare=$(<bare.seconds)
	row "% slower" "$(calc "100 * ($(<sprof.seconds) / $bare - 1)")" \
		"$(calc "100 * ($(<spy.seconds) / $bare - 1)")" "ratio <= 0.2"
}

bench_main "$@"
