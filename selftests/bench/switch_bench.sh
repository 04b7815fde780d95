#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The instructions that recording waits adds to a context switch, sampling and
# the recorder included. A short and a long run take start-up out of it.

. "$(dirname "$0")/bench.sh"

SHORT=20000
LONG=100000

# under PROFILER ROUNDS: leaves the number of switches in /tmp/switches.
under() {
	case $1 in
	bare) ./pingpong "$2" ;;
	sprof) profile record -f 997 -o results/sprof.data -- ./pingpong "$2" ;;
	perf) perf record -e sched:sched_switch -g -m 64M --no-buildid \
		--no-buildid-cache --no-bpf-event -o results/perf.data -- ./pingpong "$2" ;;
	esac >/tmp/switches
}

# measure ROUNDS...
measure() {
	local profiler rounds before busy

	for profiler in bare sprof perf; do
		for rounds; do
			rm -f "results/$profiler.data"
			read_busy
			before=$busy
			quietly under "$profiler" "$rounds"
			read_busy
			echo $((busy - before)) "$(</tmp/switches)" >"results/$profiler-$rounds"
		done
	done
}

# The first run only warms up.
guest() {
	mount -t tracefs none /sys/kernel/tracing 2>/dev/null || true
	in_memory "measure 100 $SHORT $LONG" perf
}

# per_switch PROFILER
per_switch() {
	local less few more many

	read -r less few <"$1-$SHORT"
	read -r more many <"$1-$LONG"
	require "$many >= 1.9 * $LONG" "the processes did not switch under $1"
	calc "($more - $less) / ($many - $few)"
}

host() {
	local bare sprof perf

	cp "$BUILD/workloads/pingpong" .
	run_guest --icount
	require "$(sprof_count sprof.data wait_samples) >= 500" "sprof recorded no waits"
	require "$(sprof_count sprof.data waits_lost) == 0" "sprof lost waits"
	require "$(perf_samples perf.data) >= 1.9 * $LONG" "perf lost switches"
	bare=$(per_switch bare)
	sprof=$(per_switch sprof)
	perf=$(per_switch perf)
	heading "perf -e sched:sched_switch -g"
	row "instructions added to a switch" "$(calc "$sprof - $bare")" \
		"$(calc "$perf - $bare")" "sprof <= 250"
	echo "A switch and its pipe calls take $(figure "$bare") unprofiled."
}

bench_main "$@"
