#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The share of a short whole-system recording that sprof's own processes take. The
# recording is that of "make demo", on a real clock.

. "$(dirname "$0")/bench.sh"

RUNS=3

guest() {
	local run

	for ((run = 1; run <= RUNS; run++)); do
		quietly profile start -m 64M -f 997 -o "$run.data"
		python3 -m pydoc os argparse decimal typing | xz -9 >/dev/null
		quietly profile stop
	done
}

# count FILE: sprof's share of the samples, its samples, and all samples. The fork server
# is called "exe" until its libraries are loaded.
count() {
	sprofalyze export -t jsonl "$1" 2>/dev/null | jq -r .process |
		awk '/^(profile|sprof|exe)(-|$)/ { own++ } END { print own / NR, own, NR }'
}

host() {
	local file own all

	run_guest --cpus 2
	read -r _ own all < <(for file in *.data; do count "$file"; done |
		sort -g | sed -n "$(((RUNS + 1) / 2))p")
	require "$all >= 1000" "too few samples"
	columns "The demo's recording" sprof all ratio target
	row "samples" "$own" "$all" "ratio <= 0.06"
}

bench_main "$@"
