#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Waits that are still in progress, in every kind of file.

. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/../lib/terminal.sh"

# deadlock [OPTION]...: records two deadlocked threads and a heartbeat.
deadlock() {
	local scene

	"$WORKLOADS/slow" deadlock >truth &
	scene=$!
	await test -s truth
	sleep 0.5
	start -f 100 -p "$scene" "$@"
}

# locked THREAD FILE...
locked() {
	sprofalyze activity --json "${@:2}" |
		jq --arg name "$1" '[.threads[] | select(.thread == $name).seconds.lock] | add // 0'
}

has_both() {
	[[ $(sprofalyze activity --json "$1" | jq -c '.stuck | map(.thread) | sort') == '["slow","victim"]' ]]
}

# They were stuck before the file began.
assert_stuck_throughout() {
	local duration

	has_both "$1" || fail "$(sprofalyze activity "$1")"
	assert_eq "$(sprofalyze activity --json "$1" |
		jq '.stuck[] | select(.thread == "victim").line')" "$(truth line)"
	duration=$(info '.duration' "$1")
	assert_between "$(locked victim "$1")" "$(calc "$duration - 0.001")" "$(calc "$duration + 0.001")"
}

test_snapshot_has_the_deadlock_and_does_not_differ_from_the_stop() {
	deadlock --keep 1m
	sleep 4
	profile snapshot -o snapshot.out
	profile stop
	assert_stuck_throughout snapshot.out
	assert_eq "$(sprofalyze diff --wall --json --time ,3s profile.stat.out snapshot.out |
		jq -c '.total | [.change_percent, .significant]')" '[0,false]'
}

test_file_has_the_deadlock_while_it_grows_and_after_a_kill() {
	deadlock
	await has_both profile.stat.out
	kill -KILL "$recorder"
	await has_ended "$recorder"
	assert_stuck_throughout profile.stat.out
}

test_deadlock_that_a_signal_ends_is_still_stuck() {
	local pid

	profile record -f 100 -- "$WORKLOADS/slow" deadlock >truth &
	pid=$!
	await test -s truth
	sleep 3
	pkill -x slow
	wait "$pid" || true
	has_both profile.stat.out || fail "$(sprofalyze activity)"
}

test_each_rotated_file_has_the_deadlock() {
	local file

	deadlock --rotate 1s
	sleep 4
	profile stop
	for file in profile.stat.out-*; do
		[[ $(info '.duration > 0.9' "$file") == false ]] ||
			assert_stuck_throughout "$file"
	done
}

test_parts_of_a_long_wait_sum_to_what_the_program_measured() {
	local file part queued sum=0 parts=0

	profile record --rotate 1s -- "$WORKLOADS/slow" stall >truth
	for file in profile.stat.out-*; do
		part=$(locked victim "$file")
		assert_between "$part" 0 "$(info '.duration + 0.01' "$file")"
		sum=$(calc "$sum + $part")
		parts=$(calc "$parts + ($part > 0)")
	done
	assert_between "$parts" 2 4
	# The program's figure has the wait for a CPU after the wake-up too.
	queued=$(sprofalyze activity --json --comm victim profile.stat.out-* | jq .seconds.runqueue)
	assert_between "$sum" "$(calc "0.95 * $(truth stall) - $queued")" "$(truth stall)"
	assert_between "$(locked victim profile.stat.out-*)" "$(calc "$sum - 0.001")" "$(calc "$sum + 0.001")"
	assert_match "$(sprofalyze activity --json profile.stat.out-* | jq -r .verdict.text)" \
		'^Stalled: thread victim .* until slow.* woke it'
}

test_top_shows_the_deadlock() {
	local scene

	"$WORKLOADS/slow" deadlock >truth &
	scene=$!
	await test -s truth
	undo close_terminal
	open_terminal profile top -f 100 -p "$scene"
	sees '^Samples:'
	press w a / v i c t i m Enter
	sees '%.* victim '
}

run_tests
