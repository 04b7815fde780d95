#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# start, stop and status: options, side-by-side recordings, and rough handling.

. "$(dirname "$0")/lib.sh"

test_four_commands_give_a_report() {
	start -m 64M -f 997
	"$WORKLOADS/brief" 0.5 >truth
	run env -C / profile stop
	assert_match "$out" "^$PWD/profile.stat.out: [0-9.]+ KiB, [0-9.]+ s, $(info .samples) samples kept, 0 lost$"
	assert_match "$(sprofalyze)" 'brief +brief'
	assert_eq "$(described '[.scope, .kernel, .memory, .depth, .events[0].period]')" \
		"[\"system\",\"$(uname -r)\",$((64 << 20)),1024,1003009]"
	assert_balanced
	fold_stacks
	assert_seconds ';main;brief' brief
}

test_pid_samples_only_that_tree_and_ends_with_it() {
	mkfifo go
	(read -r <go && "$WORKLOADS/brief" 0.4 >truth && :) &
	start -p $!
	echo >go
	"$WORKLOADS/brief-decoy" 0.2
	wait
	await has_ended "$recorder"
	assert_match "$(profile status)" 'default: ended because the processes have ended'
	stop
	assert_seconds ';main;brief' brief
	assert_eq "$(samples decoy)" 0
	assert_eq "$(profile status)" "No recording is running."
}

test_cpu_samples_only_those() {
	need_second_cpu
	record -C "$cpu" -- sh -c "taskset -c 0 $WORKLOADS/brief-decoy 0.2 >/dev/null
		taskset -c $cpu $WORKLOADS/brief 0.4"
	assert_seconds ';main;brief' brief
	assert_eq "$(samples ';decoy')" 0
}

# has_run PID TICKS: in user mode, by the clock of 100 Hz.
has_run() {
	(($(cut -d' ' -f14 "/proc/$1/stat") >= $2))
}

test_kept_plus_lost_is_taken_when_the_ring_overflows() {
	local busy

	# On a slow kernel, its start alone would fill the ring.
	taskset -c 0 "$WORKLOADS/reload" "$WORKLOADS/plugin-a.so" 300 &
	busy=$!
	await grep -q 'r-xp.*plugin-a' "/proc/$busy/maps"
	kill -STOP "$busy"
	start -p "$busy" -C 0 -m 64K
	kill -STOP "$recorder"
	kill -CONT "$busy"
	await has_run "$busy" $(($(cut -d' ' -f14 "/proc/$busy/stat") + 200))
	kill -STOP "$busy"
	kill -CONT "$recorder"
	run profile stop
	assert_match "$out" " $(info .samples) samples kept, $(info .lost) lost"
	assert_match "$err" 'samples were lost.*-m'
	assert_between "$(info .lost)" 100 1000000
	assert_balanced
	fold_stacks
	assert_between "$(samples ';in_a$')" 1 1000
}

test_killed_recorder_leaves_a_file_and_nothing_else() {
	local kept

	"$WORKLOADS/brief" 300 &
	start -p $!
	await status_shows ' [0-9]{4,} samples kept'
	kept=$(profile status | sed -nE 's/.* ([0-9]+) samples kept.*/\1/p')
	kill -KILL "$recorder"
	await has_ended "$recorder"
	assert_between "$(info .samples)" "$kept" 1000000
	await rmmod sprof
	insmod "$SPROF_KO"
	start -f 20
	profile stop
	assert_eq "$(ls -A /run/sprof)" ""
}

test_cpu_that_comes_online_is_sampled() {
	local switch=/sys/devices/system/cpu/cpu1/online

	need_second_cpu
	echo 0 >"$switch" || skip "CPU 1 cannot go offline"
	undo sh -c "echo 1 >$switch"
	start
	echo 1 >"$switch"
	taskset -c 1 "$WORKLOADS/brief" 0.3 >truth
	echo 0 >"$switch"
	echo 1 >"$switch"
	taskset -c 1 "$WORKLOADS/brief" 0.3 >>truth
	stop
	assert_seconds ';main;brief' brief
	assert_balanced
}

run_tests
