#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Stacks and shares, against what the workloads measure themselves.

. "$(dirname "$0")/lib.sh"

MAIN='^[^;]+;_start;__libc_start_main[^;]*;[^;]+;main'

shape() {
	record -- "$WORKLOADS/shapes" "$@"
}

test_three_to_one_split_is_under_the_right_threads_and_callers() {
	record -- "$WORKLOADS/split" 3
	assert_seconds '^alpha;[^;]+;[^;]+;alpha;major_part;work' "$(truth major_part)"
	assert_seconds '^beta;[^;]+;[^;]+;beta;minor_part;work' "$(truth minor_part)"
	assert_eq "$(samples '^beta;.*major_part|^alpha;.*minor_part')" 0
}

test_kernel_frames_are_named_under_user_frames() {
	record -- sh -c 'timeout 1.5 dd if=/dev/zero of=/dev/null bs=4M || :'
	assert_share '^dd;.*__libc_start_main.*;[_a-z]*read;entry_SYSCALL[^;]*_\[k\];.*vfs_read_\[k\];read_zero_\[k\]' \
		'read_zero' 99
}

test_chain_passes_through_libc_with_and_without_frame_pointers() {
	for program in shapes shapes-fp; do
		record -- "$WORKLOADS/$program" sorter 0.3
		assert_seconds "$MAIN;sorter;([^;]+;)*qsort[^;]*;([^;]+;)*compare" "$(truth compare)"
	done
}

test_static_and_fixed_address_programs_are_whole() {
	for program in brief-static brief-nopie; do
		record -- "$WORKLOADS/$program" 0.3
		assert_share "$MAIN;brief" ';brief' 99
	done
}

test_recursion_is_whole_to_the_limit() {
	shape recurse 0.3 1000
	awk -F';recurse' '/;leaf/ && NF != 1001 { exit 1 }' stacks
	assert_share "$MAIN;recurse" ';leaf' 50
}

test_depth_cuts_and_marks_deeper_stacks() {
	record --depth 20 -- "$WORKLOADS/shapes" recurse 0.3 130
	assert_eq "$(samples ';main;.*leaf')" 0
	assert_eq "$(grep ';leaf [0-9]*$' stacks | grep -o ';recurse' | wc -l)" 19
	assert_match "$(sprofalyze info)" 'at the depth limit'
}

test_large_frame_is_whole_once_its_program_is_known() {
	start -p $$
	"$WORKLOADS/shapes" sorter 0.2
	await sh -c 'sprofalyze export -t folded 2>&1 | grep -q compare'
	"$WORKLOADS/shapes" large 0.4 >truth
	stop
	assert_seconds "$MAIN;large;leaf" "$(truth leaf)"
}

test_signal_handler_is_above_what_it_interrupted() {
	shape interrupted 1.5
	assert_seconds "$MAIN;interrupted;(.*;)?<signal frame>;handler" "$(truth handler)"
}

test_realigned_stack_is_whole() {
	shape realigned 0.3 100
	assert_seconds "$MAIN;realigned;leaf" "$(truth leaf)"
}

test_vdso_is_under_its_callers() {
	shape clocks 0.5
	assert_share "$MAIN;clocks;[_a-z]*clock_gettime;.*(vdso|clock_gettime)" \
		'clock_gettime;.*(vdso|clock_gettime)' 99
}

test_frame_pointer_carries_the_walk_through_generated_code() {
	shape generated 0.3
	assert_seconds "$MAIN;generated;[^;]+;leaf" "$(truth leaf)"
}

test_mmap_storm_keeps_its_stacks() {
	shape storm 1
	assert_seconds '^shapes;[^;]+;[^;]+;mapper' "$(truth mapper)"
}

test_loop_locked_to_the_period_cannot_hide() {
	local tenth

	shape periodic 2 1003009
	tenth=$(calc "$(truth tenth) / ($(truth tenth) + $(truth rest))")
	assert_between "$(calc "$(samples ';tenth') / $(samples ';tenth|;rest') - $tenth")" \
		-0.04 0.04
}

test_stacks_taken_while_the_recorder_is_stopped_are_finished_later() {
	start -p $$
	kill -STOP "$recorder"
	"$WORKLOADS/shapes" interrupted 0.6 >truth
	kill -CONT "$recorder"
	stop
	assert_seconds "$MAIN;interrupted" "$(truth interrupted)"
	assert_seconds "$MAIN;interrupted;(.*;)?<signal frame>;handler" "$(truth handler)"
}

run_tests
