#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Sixteen CPUs compute at once. Each one's samples must weigh what its program
# says that it took.

. "$(dirname "$0")/bench.sh"

CPUS=16
HZ=97

guest() {
	local cpu

	require "$(nproc) == $CPUS" "not every CPU came up"
	quietly profile start -f "$HZ" -o all.out
	for ((cpu = 0; cpu < CPUS; cpu++)); do
		taskset -c "$cpu" ./brief 8 >"truth-$cpu" &
	done
	wait
	profile stop
}

host() {
	local cpu truth

	cp "$BUILD/workloads/brief" .
	run_guest --cpus "$CPUS"
	require "$(sprof_count all.out lost) == 0" "sprof lost samples"
	columns "Seconds in main > brief" sprof itself ratio target
	for ((cpu = 0; cpu < CPUS; cpu++)); do
		read -r _ truth _ <"truth-$cpu"
		row "CPU $cpu" "$(sprofalyze export -t folded --cpu "$cpu" all.out |
			awk "/;main;brief/ { n += \$NF } END { print n / $HZ }")" \
			"$truth" "ratio >= 0.9"
	done
}

bench_main "$@"
