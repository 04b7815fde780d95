#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tracepoints, kprobes, uprobes and SDT probes as sources.

. "$(dirname "$0")/lib.sh"

TRIPPER=$WORKLOADS/tripper
GETPPID=__x64_sys_getppid
[[ $(uname -m) != aarch64 ]] || GETPPID=__arm64_sys_getppid

need_tripper() {
	[[ -x $TRIPPER ]] || skip "needs a C++ compiler for this architecture"
}

fold_event() {
	sprofalyze export -t folded -e "$@" >stacks
}

# assert_known EVENT TAIL: each hit is under its caller, and its stack ends so.
assert_known() {
	fold_event "$1"
	assert_eq "$(samples ";_start;.*;main;few$2\$") $(samples ";_start;.*;main;many$2\$") $(samples .)" \
		'30 70 100'
}

test_every_kind_counts_exactly_under_the_right_callers() {
	need_tripper
	need_second_cpu
	# With both overloads probed, their names do not depend on where the timer lands.
	run profile record -e timer -e sdt:libstdc++.so.6:libstdcxx:throw \
		-e "uprobe:$TRIPPER:shop::buy(int)" \
		-e "sdt:$TRIPPER:tripper:step,uprobe:$TRIPPER:shop::buy(int, char)" \
		-e "syscalls:sys_enter_getppid,kprobe:$GETPPID,uprobe:$TRIPPER:flood" \
		-- "$TRIPPER" known
	assert_eq "$status" 0
	assert_match "$err" ':flood was never hit; the file probed was /'
	assert_known throw ';refuse;__cxa_throw'
	assert_known step ''
	assert_known 'shop::buy(int)' ';shop::buy\(int\)'
	assert_known 'shop::buy(int, char)' ';shop::buy\(int, char\)'
	assert_known sys_enter_getppid ';getppid'
	assert_known "$GETPPID" ';getppid;.*;[^;]*sys_getppid_\[k\]'
}

test_probes_of_python_fire_behind_their_semaphores() {
	profile record -e sdt:/usr/bin/python3:python:gc__start -- /usr/bin/python3 -IS -c '
import gc
gc.disable()
for _ in range(25):
    gc.collect(0)'
	fold_event gc__start --native
	# The interpreter collects too, as it starts and ends.
	assert_between "$(samples .)" 25 50
	(($(samples ';_start;.*;Py_RunMain;.*;PyEval_EvalCode;')))
}

test_totals_are_exact_in_a_flood_and_with_a_period() {
	local event

	need_tripper
	profile record -c 1000 -e "syscalls:sys_enter_getppid/period=1/,kprobe:$GETPPID" \
		-e syscalls:sys_exit_getppid/period=1000000000/ -- "$TRIPPER" flood 20011
	for event in sys_enter_getppid "$GETPPID" sys_exit_getppid; do
		assert_eq "$(info '[.weight + .lost_weight, .taken - .samples - .lost]' -e "$event")" '[40022,0]'
	done
}

test_probes_in_the_scheduler_and_in_sprofs_own_path_run_under_load() {
	local name events=sched:sched_switch,sched:sched_waking,kmem:kmalloc

	need_tripper
	[[ $(uname -m) == x86_64 ]] || skip "the unwinder's functions are x86's"
	for name in down_read_trylock up_read find_vma unwind_next_frame try_to_wake_up \
		arch_irq_work_raise sprof:sprof_sample_take sprof:sprof_ring_commit; do
		events+=,kprobe:$name
	done
	undo stop_quietly default
	profile start --wall -e "$events,irq_vectors:irq_work_entry"
	"$TRIPPER" churn 200
	profile stop
	fold_event sched_switch
	assert_eq "$(samples ';__schedule_\[k\]$')" "$(samples .)"
	(($(samples ';churn;')))
	fold_event kmalloc
	assert_eq "$(samples ';(perf_trace_|__traceiter_)[^;]*$')" 0
	(($(samples ';churn;')))
}

semaphore_is() {
	local value

	echo >&"${WATCHER[1]}"
	read -r value <&"${WATCHER[0]}"
	echo "the semaphore is $value"
	((value == $1))
}

kprobes_are() {
	[[ $(grep -c sys_getppid debug/kprobes/list) == "$1" ]]
}

test_no_probe_outlives_a_killed_recorder() {
	need_tripper
	mkdir debug
	mount -t debugfs none debug
	undo umount debug
	coproc WATCHER { exec "$TRIPPER" watch; }
	semaphore_is 0
	start -p "$WATCHER_PID" -e "sdt:$TRIPPER:tripper:step,kprobe:$GETPPID"
	# One for each site.
	semaphore_is 2
	kprobes_are 1
	kill -KILL "$recorder"
	recorder=
	await semaphore_is 0
	await kprobes_are 0
}

test_what_cannot_be_probed_is_refused() {
	refused 125 "no such tracepoint; did you mean 'sched:sched_switch'" \
		profile record -e sched:sched_swtich -- true
	refused 2 'a probe has no rate' profile start -f 99 -e sched:sched_switch
	assert_eq "$(profile list 'sched_wak?ng')" sched:sched_waking
	[[ $(uname -m) == x86_64 ]] || return 0
	refused 1 'cannot probe kprobe:irq_work_queue: .*; probe a function that it calls' \
		profile start -e kprobe:irq_work_queue
	refused 1 'cannot probe that instruction' profile start -e "uprobe:$TRIPPER:halt"
}

run_tests
