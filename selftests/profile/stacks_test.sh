#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Stacks and shares, against what the workloads measure themselves. Most cases
# read one recording, in which each run of a workload has a name of its own.

# shellcheck source=selftests/profile/shared.sh
. "$(dirname "$0")/shared.sh"

START='_start;__libc_start_main[^;]*'
MAIN="$START;[^;]+;main"
THREAD='[^;[]+;[^;]+'
KERNEL_ONLY='^[^;]+(;\[cut\])?(;[^;]+_\[k\])+$'

# as NAME WORKLOAD ARGUMENT...: its lines of truth start with "NAME.".
as() {
	local what seconds

	ln -s "$WORKLOADS/$2" "$1"
	"./$1" "${@:3}" >printed
	while read -r what seconds; do
		echo "$1.$what $seconds"
	done <printed
}

run_workloads() {
	# Until a table is loaded, a walk sees only a copy of part of the stack.
	as first shapes clocks 0.3
	await sh -c 'sprofalyze export -t folded 2>&1 | grep -q "main;clocks;.*;"'
	as clocks shapes clocks 0.3
	for size in 12 100 1024; do
		as "large$size" shapes "large$size" 0.2
	done
	for depth in 130 1000 10000; do
		as "deep$depth" shapes recurse 0.2 "$depth"
	done
	for shape in sorter generated aside context heap ring; do
		as "$shape" shapes "$shape" 0.2
	done
	as sorter-fp shapes-fp sorter 0.2
	as realigned shapes realigned 0.2 100
	as realigned-all shapes-realign realigned 0.2 100
	as interrupted shapes interrupted 1.5
	as storm shapes storm 1
	as periodic shapes periodic 2 1003009
	as static brief-static 0.2
	as fixed brief-nopie 0.2
	as split split 3
	"$WORKLOADS/compat32" || [[ $? == 126 ]]
	"$WORKLOADS/lives" 0.2
	"$WORKLOADS/lives-static-pie" 0.2 static-pie
	/lib64/ld-linux-x86-64.so.2 "$WORKLOADS/lives" 0.2 by-hand
	dd if=/dev/zero of=/dev/null bs=4M count=200
	[[ ! -v SHARED_MACHINE ]] || return 0
	insmod "$KMODS/sprof_busy.ko"
	undo rmmod sprof_busy
	for _ in 1 2 3 4; do
		echo 20 >/sys/module/sprof_busy/parameters/softirq
	done
}

record_all() {
	start ${SHARED_MACHINE:+-p $$ --no-wall}
	run_workloads >truth
	stop
}

# assert_stack NAME STACK: NAME's samples in STACK's last function have that stack.
assert_stack() {
	assert_share "^$1;$2(;|$)" "^$1;.*;${2##*[;*+]}(;|$)" 99
}

# assert_kernel_only REGEX: some stacks match, and none of them has a user frame.
assert_kernel_only() {
	sed 's/ [0-9]*$//' stacks | grep -E "$1" >found
	assert_eq "$(grep_any -vE "$KERNEL_ONLY" found)" ""
}

test_three_to_one_split_is_under_the_right_threads_and_callers() {
	use_recording
	assert_seconds "^alpha;$THREAD;alpha;major_part;work" split.major_part
	assert_seconds "^beta;$THREAD;beta;minor_part;work" split.minor_part
	assert_eq "$(samples '^beta;.*major_part|^alpha;.*minor_part')" 0
}

test_kernel_frames_are_named_under_user_frames() {
	use_recording
	assert_share '^dd;.*__libc_start_main.*;[_a-z]*read(;[_a-z]*syscall_cancel)*;entry_SYSCALL[^;]*_\[k\];.*vfs_read_\[k\];read_zero_\[k\]' \
		'^dd;.*read_zero' 99
}

test_chain_passes_through_libc_with_and_without_frame_pointers() {
	use_recording
	for name in sorter sorter-fp; do
		assert_stack "$name" "$MAIN;sorter;([^;]+;)*qsort[^;]*;([^;]+;)*compare"
	done
}

test_large_frames_are_whole() {
	use_recording
	for name in large12 large100 large1024; do
		assert_stack "$name" "$MAIN;$name;leaf"
	done
}

# repeats NAME: the numbers of "recurse" frames that NAME has under "leaf".
repeats() {
	awk -F';recurse' "/^$1;.*;leaf [0-9]+\$/ { print NF - 1 }" stacks | sort -u
}

test_recursion_is_whole_to_the_limit_and_then_marked() {
	use_recording
	for depth in 130 1000; do
		assert_stack "deep$depth" "$MAIN;(recurse;)+leaf"
		assert_eq "$(repeats "deep$depth")" "$depth"
	done
	assert_stack deep10000 '\[cut\];(recurse;)+leaf'
	assert_eq "$(repeats deep10000)" 1023
	sprofalyze --comm deep1000 --json >report
	assert_between "$(jq '.functions[] | select(.function == "recurse").total_percent' report)" \
		10 100
}

test_signal_handler_is_above_what_it_interrupted() {
	use_recording
	assert_stack interrupted "$MAIN;interrupted;(.*;)?<signal frame>;handler"
	assert_seconds '^interrupted;.*;handler' interrupted.handler
	assert_seconds "^interrupted;$MAIN;interrupted" interrupted.interrupted
}

test_realigned_stack_is_whole() {
	use_recording
	assert_stack realigned "$MAIN;realigned;leaf"
	assert_stack realigned-all "$MAIN;realigned;leaf"
}

test_vdso_is_under_its_callers() {
	use_recording
	assert_share "^clocks;$MAIN;clocks;[_a-z]*clock_gettime;.*(vdso|clock_gettime)" \
		'^clocks;.*clock_gettime;.*(vdso|clock_gettime)' 99
	assert_match "$(sprofalyze --comm clocks --mode user --json)" '\[vdso\]'
}

test_frame_pointer_carries_the_walk_through_generated_code() {
	use_recording
	assert_stack generated "$MAIN;generated;[^;]+;leaf"
}

test_mmap_storm_keeps_its_stacks() {
	use_recording
	assert_share "^mapper;$THREAD;mapper" '^mapper;' 95
}

test_32_bit_program_has_its_frame_pointer_chain_and_no_more() {
	"$WORKLOADS/compat32" || skip "this kernel runs no 32-bit programs"
	use_recording
	assert_share '^compat32;\[cut\];_start;outer;inner(;[^;]+_\[k\])*$' '^compat32;.*inner' 99
	assert_share '^compat32;.*inner' '^compat32;' 50
}

test_kernel_threads_have_no_user_frames() {
	use_recording
	assert_kernel_only ';kthread_\[k\]'
}

test_io_uring_workers_have_no_user_frames() {
	use_recording
	[[ $(truth ring.worker) != 0 ]] || skip "io_uring is turned off"
	assert_kernel_only '^iou-wrk.*read_(iter_)?zero'
}

test_process_in_exec_or_exit_has_no_stale_frames() {
	use_recording
	assert_kernel_only '(begin|setup)_new_exec_.*;exit_mmap_'
	assert_kernel_only 'do_exit_.*;exit_mmap_'
}

test_every_kind_of_executable_is_whole() {
	use_recording
	assert_stack static "$MAIN;brief"
	assert_stack fixed "$MAIN;brief"
	for name in static-pie by-hand memfd; do
		assert_stack "$name" "$MAIN;leaf"
	done
}

test_code_before_and_after_main_is_whole() {
	local exiting="$THREAD;survivor;exit;([^;]+;)*"

	use_recording
	assert_stack preinit '[^;[]+;[^;]+;early;leaf'
	assert_stack constructor "$START;construct;leaf"
	assert_stack atexit "${exiting}at_exit;leaf"
	assert_stack destructor "${exiting}destruct;leaf"
}

test_children_of_every_kind_of_fork_are_whole() {
	use_recording
	assert_stack vfork "$MAIN;forks;leaf"
	assert_stack raw-clone "$MAIN;forks;leaf"
	assert_stack clone '_*clone;cloned;leaf'
	assert_share "^spawn;$THREAD;_*dup2" '^spawn;.*;_*dup2' 99
}

test_threads_that_end_or_outlive_main_are_whole() {
	use_recording
	assert_stack cleanup "$THREAD;leaver;clean_up;leaf"
	assert_stack key "$THREAD;([^;]+;)?drop_key;leaf"
	assert_stack survivor "$THREAD;survivor;leaf"
}

test_stacks_in_unusual_places_are_whole() {
	use_recording
	assert_stack aside "$MAIN;aside;(.*;)?<signal frame>;on_signal;leaf"
	assert_stack context '\[?libc[^;]*;coroutine;leaf'
	assert_stack heap "$THREAD;on_heap;leaf"
}

test_loop_locked_to_the_period_cannot_hide() {
	local tenth

	use_recording
	tenth=$(calc "$(truth periodic.tenth) / ($(truth periodic.tenth) + $(truth periodic.rest))")
	assert_between "$(calc "$(samples ';periodic;tenth') / $(samples ';periodic;(tenth|rest)') - $tenth")" \
		-0.04 0.04
}

test_depth_cuts_and_marks_deeper_stacks() {
	record --depth 20 -- "$WORKLOADS/shapes" recurse 0.3 130
	assert_eq "$(samples ';main;.*leaf')" 0
	assert_eq "$(repeats shapes)" 19
	assert_match "$(sprofalyze info)" 'at the depth limit'
}

test_stacks_taken_while_the_recorder_is_stopped_are_finished_later() {
	start -p $$
	kill -STOP "$recorder"
	"$WORKLOADS/shapes" interrupted 0.6 >truth
	"$WORKLOADS/shapes" large1024 0.2 >/dev/null
	"$WORKLOADS/shapes" aside 0.2 >>truth
	kill -CONT "$recorder"
	stop
	assert_seconds "$MAIN;interrupted" interrupted
	assert_seconds "$MAIN;interrupted;(.*;)?<signal frame>;handler" handler
	assert_stack shapes "$MAIN;aside;(.*;)?<signal frame>;on_signal"
	# No copy holds that frame, and the reason given is the true one.
	assert_share '^shapes;\[cut\];large1024;leaf' 'large1024;leaf' 100
	assert_eq "$(info '.truncated_by_reason.unreadable // 0' --focus large1024)" 0
}

run_tests
