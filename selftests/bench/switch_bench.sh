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
	sprof) profile record -f 997 -o /tmp/sprof.data -- ./pingpong "$2" ;;
	perf) perf record -e sched:sched_switch -g -m 64M --no-buildid \
		--no-buildid-cache --no-bpf-event -o /tmp/perf.data -- ./pingpong "$2" ;;
	esac >/tmp/switches
}

# The first run only fills the page cache.
guest() {
	local profiler rounds before busy

	mount -t tracefs none /sys/kernel/tracing 2>/dev/null || true
	for profiler in bare sprof perf; do
		for rounds in 100 "$SHORT" "$LONG"; do
			rm -f "/tmp/$profiler.data"
			read_busy
			before=$busy
			quietly under "$profiler" "$rounds"
			read_busy
			echo $((busy - before)) "$(</tmp/switches)" >"$profiler-$rounds"
		done
	done
	cp /tmp/sprof.data .
	perf_samples /tmp/perf.data >perf.count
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
	require "$(<perf.count) >= 1.9 * $LONG" "perf lost switches"
	bare=$(per_switch bare)
	sprof=$(per_switch sprof)
	perf=$(per_switch perf)
	heading "perf -e sched:sched_switch -g"
	row "instructions added to a switch" "$(calc "$sprof - $bare")" \
		"$(calc "$perf - $bare")" "sprof <= 300"
	echo "A switch and its pipe calls take $(figure "$bare") unprofiled."
}

bench_main "$@"
