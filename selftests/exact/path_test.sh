#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The critical path, against what a workload measured on its own clock.

. "$(dirname "$(realpath "$0")")/../profile/lib.sh"

# Short waits are kept at every second tick, and so 1 ms apart. Each run is long enough
# for 3 points to be four standard deviations. The workload cannot see exactly when a
# thread is woken or blocks, so its hops are long beside those few microseconds.
RATE=2000

# relay MODE SECONDS: each thread has its true share of the path, to 3 points, and one
# that the work never passed through has under 1%.
relay() {
	local name tid want got

	# Only a first run would read the program from disk.
	cat "$WORKLOADS/relay" >/dev/null
	profile record -f "$RATE" -- "$WORKLOADS/relay" "$@" >truth
	sprofalyze threads --critical-path --json -p 0 >path.json
	jq -r '.threads[] | "\(.tid) \(.percent)"' path.json >found
	awk 'NR == FNR { found[$1] += $2; next }
		{ row[FNR] = $1 " " $2; held[FNR] = $3; got[FNR] = found[$2]; all += $3 }
		END { for (i = 1; i <= FNR; i++) printf "%s %.2f %.2f\n", row[i], 100 * held[i] / all, got[i] }
		' found truth >shares
	note "$1: $(awk '{ printf "%s %s of %s; ", $1, $4, $3 }' shares)"
	while read -r name tid want got; do
		echo "$name $tid"
		if [[ $want == 0.00 ]]; then
			assert_between "$got" 0 0.99
		else
			assert_between "$got" "$(calc "$want - 3")" "$(calc "$want + 3")"
		fi
	done <shares
	assert_between "$(jq .critical_path.unfollowed_percent path.json)" 0 1
}

test_a_chain_of_short_hops_has_its_true_shares() {
	relay chain 5
	assert_eq "$(sprofalyze threads --json | jq -r '.threads | max_by(.percent).thread')" bystander
}

# The workload's clock counts the capture of four waits after each tick, which no tick
# sees. At 5,000 Hz that is 7% of the time, and shifts the shares by 2 points.
test_a_lock_convoy_has_its_true_shares() {
	RATE=1500 relay convoy 6
}

test_a_fork_and_join_follows_the_slow_worker_and_its_creator() {
	RATE=5000 relay fork 0.4
}

run_tests
