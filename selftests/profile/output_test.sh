#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What is said to be saved is there, and nothing else is destroyed unasked.

. "$(dirname "$0")/lib.sh"

test_file_that_is_removed_comes_back() {
	run profile record -- sh -c "$WORKLOADS/brief 0.1; until rm ./*.out; do :; done; $WORKLOADS/brief 0.1"
	assert_eq "$status" 0
	assert_saved "$PWD/profile.stat.out"
	echo "$out" >truth
	fold_stacks
	assert_seconds ';main;brief' brief

	SUDO_UID=4242 start -f 50
	rm profile.stat.out
	run profile stop
	assert_saved "$PWD/profile.stat.out"
	assert_eq "$(stat -c '%a %u' profile.stat.out)" '600 4242'
}

test_flight_recording_outlives_a_full_disk() {
	small_disk
	start --keep 1h -p $$ -o disk/out
	"$WORKLOADS/brief" 0.2 >truth
	cat /dev/zero >disk/filler || true
	run profile stop
	undo rm "$(refuge)"
	assert_match "$status $err" '^1 .*the disk is full'
	assert_saved "$(refuge)"
	assert_eq "$(ls -A disk) $(stat -c %a "$(refuge)")" 'filler 600'
	sprofalyze export -t folded "$(refuge)" >stacks
	assert_seconds ';main;brief' brief
}

test_series_keeps_its_order_when_the_clock_is_set_back() {
	start -f 50 -p $$ --rotate 1s -o part
	await status_shows ': [2-9] files'
	date -s '1 hour ago'
	undo date -s '1 hour'
	await status_shows ': [5-9] files'
	profile stop
	for file in part-*; do
		info '.recordings[0] | [.description.part, .description.offset / 1e9, .duration] | @tsv' "$file"
	done >parts
	cat parts
	awk '$1 != NR || ($2 - end) ^ 2 > 1e-6 { exit 1 } { end = $2 + $3 }' parts
}

run_tests
