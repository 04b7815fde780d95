#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What an always-on recording of 5,000 sleeping threads costs the whole machine, beside
# one without waits, and whether its memory grows.

. "$(dirname "$0")/bench.sh"

THREADS=5000
STRETCH=10
MEASURED=30

# Not read_busy: listing thousands of timers takes seconds.
busy_seconds() {
	awk '{ print $1 - $2 }' /proc/uptime
}

# measure NAME PID OPTION...
measure() {
	local name=$1 cgroup=$CGROUPS/$1 before

	mkdir "$cgroup"
	quietly in_cgroup "$cgroup" profile start -o "/tmp/$name.out" -p "${@:2}"
	sleep $((2 * STRETCH + STRETCH / 2))
	# From then on, a flight recorder holds the waits too.
	[[ $name != keep ]] || quietly profile snapshot -o keep.out
	calc "$(<"$cgroup/memory.current") / 1e6" >"$name.early"
	before=$(busy_seconds)
	sleep "$MEASURED"
	calc "100 * ($(busy_seconds) - $before) / $MEASURED" >"$name.percent"
	calc "$(<"$cgroup/memory.current") / 1e6" >"$name.late"
	quietly profile stop
}

guest() {
	local files

	mount_cgroups
	./waiters crowd 3600 "$THREADS" >/tmp/ready &
	until [[ -s /tmp/ready ]]; do sleep 1; done
	measure keep $! --keep ${STRETCH}s
	measure keep-no-wall $! --keep ${STRETCH}s --no-wall
	measure rotate $! --rotate ${STRETCH}s --max-files 3
	measure rotate-no-wall $! --rotate ${STRETCH}s --max-files 3 --no-wall
	files=(/tmp/rotate.out-*)
	cp "${files[1]}" rotate.out
	kill $!
}

host() {
	local kind threads

	cp "$BUILD/workloads/waiters" .
	run_guest --icount
	columns "$THREADS sleeping threads" waits "no waits" ratio target
	for kind in keep rotate; do
		threads=$(sprofalyze export -t jsonl --wall "$kind.out" | jq .tid | sort -u | wc -l)
		require "$threads >= $THREADS" "--$kind missed sleeping threads"
		row "--$kind: thousandths of a CPU" "$(calc "10 * $(<"$kind.percent")")" \
			"$(calc "10 * $(<"$kind-no-wall.percent")")" "sprof < 10"
	done
	columns "Their recorder's memory" "$MEASURED s on" before ratio target
	for kind in keep rotate; do
		row "--$kind: MB" "$(<"$kind.late")" "$(<"$kind.early")" "ratio <= 1.05"
	done
}

bench_main "$@"
