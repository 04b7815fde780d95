#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What counting adds to a call, beside uftrace on the same binary, on the host.
# Only the program's own CPU time counts, which leaves out uftrace's writer. The
# profilers take turns, so that both meet the same load.

. "$(dirname "$0")/bench.sh"

CALLS=3000000
TURNS=7
HOOKED=$BUILD/workloads/hooked

# under PROFILER THREADS: prints the nanoseconds for a call.
under() {
	local command=("$HOOKED" timed "$2" "$CALLS") ns

	case $1 in
	sprof) command=(profile record --calls -- "${command[@]}") ;;
	uftrace) command=(uftrace record --no-libcall --no-event "${command[@]}") ;;
	esac
	rm -rf uftrace.data
	ns=$("${command[@]}" 2>errors) || die "$1 failed: $(<errors)"
	calc "$ns / ($2 * $CALLS)"
	echo
}

median() {
	sort -g "$1" | sed -n "$((TURNS / 2 + 1))p"
}

counted() {
	cprofalyze -f --json | jq ".processes[0].functions[] | select(.function == \"leaf\").calls"
}

# added PROFILER THREADS
added() {
	calc "$(median "$1-$2") - $(median "bare-$2")"
}

# measure THREADS
measure() {
	local turn profiler

	for ((turn = 0; turn < TURNS; turn++)); do
		for profiler in bare sprof uftrace; do
			under "$profiler" "$1" >>"$profiler-$1"
		done
	done
	require "$(counted) == $1 * $CALLS" "sprof miscounted"
	require "$(cat uftrace.data/[0-9]*.dat | wc -c) >= 32 * $1 * $CALLS" \
		"uftrace lost calls"
	row "ns added to a call, $1 thread(s)" "$(added sprof "$1")" \
		"$(added uftrace "$1")" "ratio <= 0.35"
}

# sizes COMMAND...: sets sprof and uftrace.
sizes() {
	rm -rf uftrace.data
	quietly profile record --calls -- "$@"
	quietly uftrace record --no-libcall --no-event "$@"
	sprof=$(stat -c %s profile.call.out)
	uftrace=$(cat uftrace.data/* | wc -c)
}

host() {
	local sprof uftrace few fewer

	columns "uftrace record" sprof uftrace ratio target
	measure 1
	measure 2

	cc -finstrument-functions -o hello -xc - \
		<<<'int puts(const char *); int main(void) { puts("hello, world"); }'
	sizes ./hello
	row "bytes for hello world" "$sprof" "$uftrace" "sprof < 4096"
	sizes "$HOOKED" tree 100
	few=$sprof fewer=$uftrace
	sizes "$HOOKED" tree 100000
	# Five paths have two counters each.
	row "bytes more for 1,000 times the calls" $((sprof - few)) \
		$((uftrace - fewer)) "sprof <= 80"
	rm -rf uftrace.data
}

bench_main "$@"
