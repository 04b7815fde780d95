#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Large, small, isolated and real-time machines, and hosts of virtual machines.

. "$(dirname "$0")/lib.sh"

CPUS=/sys/devices/system/cpu

# set_until_the_end FILE VALUE
set_until_the_end() {
	undo write_to "$1" "$(<"$1")"
	write_to "$@"
}

write_to() {
	echo "$2" >"$1"
}

# pretend FILE TEXT
pretend() {
	echo "$2" >"${1##*/}"
	mount --bind "${1##*/}" "$1"
	undo umount "$1"
}

# A timer is not listed while it fires.
has_timer() {
	awk -v cpu="$1" '$1 == "cpu:" { here = $2 == cpu } here && /\[sprof\]/ { found = 1 }
		END { exit !found }' /proc/timer_list
}

# assert_timer_only_on CPU OTHER
assert_timer_only_on() {
	await has_timer "$1"
	! holds has_timer "$2" || fail "CPU $2 has a timer"
}

# hold_cpu CPU OTHER: nothing that is not real-time runs there until the case ends.
hold_cpu() {
	local reserve=/sys/kernel/debug/sched/fair_server/cpu$1/runtime

	taskset -pc "$2" "$BASHPID" >/dev/null
	set_until_the_end /proc/sys/kernel/sched_rt_runtime_us -1
	[[ ! -e $reserve ]] || set_until_the_end "$reserve" 0
	# Before 6.5 this thread, once woken, holds up every grace period of RCU.
	if [[ $(uname -r) =~ ^6\.[1-4]\. ]]; then
		chrt -f -p 51 "$(pgrep -x "ksoftirqd/$1")"
		undo chrt -o -p 0 "$(pgrep -x "ksoftirqd/$1")"
	fi
	taskset -c "$1" chrt -f 50 sh -c ': >held; while :; do :; done' &
	await test -e held
}

# A wait for the CPU would never end, so the limit only keeps a hang readable.
starts_and_stops() {
	local options began

	undo stop_quietly default
	for options in '' "-C $1" --wall "-p $BASHPID" '-e page-faults'; do
		began=$EPOCHREALTIME
		# shellcheck disable=SC2086
		timeout $((30 * ${PATIENCE:-1})) profile start $options
		note "start $options: $(calc "$EPOCHREALTIME - $began") s"
		began=$EPOCHREALTIME
		timeout $((30 * ${PATIENCE:-1})) profile stop
		note "stop: $(calc "$EPOCHREALTIME - $began") s"
	done
}

test_start_and_stop_beside_a_real_time_thread_on_the_second_cpu() {
	need_second_cpu
	hold_cpu 1 0
	starts_and_stops 0
}

# The kernel does some of its own work on the boot CPU only.
test_start_and_stop_beside_a_real_time_thread_on_the_first_cpu() {
	need_second_cpu
	hold_cpu 0 1
	starts_and_stops 1
}

test_an_isolated_cpu_is_left_alone_unless_it_is_named() {
	local resident

	need_second_cpu
	pretend "$CPUS/isolated" 1
	# This script sleeps too, on any CPU, whenever it awaits something.
	ln -s "$(command -v sleep)" doze
	taskset -c 1 sh -c 'while :; do ./doze 0.1; done' &
	resident=$!
	await grep -qE '^Cpus_allowed_list:\s+1$' "/proc/$resident/status"
	start --wall 2>told
	assert_match "$(<told)" 'CPUs \(1\) are not sampled; -C 0-[0-9]+ includes them'
	assert_timer_only_on 0 1
	taskset -c 0 "$WORKLOADS/brief" 0.2 >truth
	stop
	assert_seconds ';main;brief' brief
	# The isolation is only pretended, so a wait that was listed on CPU 0 can end on CPU 1.
	sprofalyze export -t jsonl --wall >rows
	assert_eq "$(jq -cs 'map(select(.state == "running").cpu) | unique' rows)" '[0]'
	assert_eq "$(jq -s "map(select(.pid == $resident or .process == \"doze\")) | length" rows)" 0
	assert_match "$(sprofalyze 2>&1)" 'are not sampled'
	start -C 1
	assert_timer_only_on 1 0
}

# stolen_during BUSY STOLEN: what a recording says if /proc/stat grows by so many ticks.
stolen_during() {
	echo 'cpu  1000 0 1000 9000 0 0 0 7000 0 0' >stat
	profile record -- sh -c "echo cpu $((1000 + $1)) 0 1000 99000 0 0 0 $((7000 + $2)) 0 0 >stat" 2>&1
}

test_much_steal_time_is_warned_of() {
	pretend /proc/stat ''
	assert_match "$(stolen_during 800 100)" 'warning: .*steal time'
	assert_match "$(sprofalyze info 2>&1)" 'steal time'
	[[ $(stolen_during 1000 100) != *steal* ]] || fail "it warns of under a tenth"
	[[ $(stolen_during 0 40) != *steal* ]] || fail "it warns of a moment"
}

test_nmi_says_when_it_needs_a_cpu_that_is_not_sampled() {
	need_second_cpu
	[[ $(profile list) == *'CPUs interrupt each other'* ]] ||
		skip "needs two CPUs that can send each other NMIs"
	start --nmi -C 1 2>told
	assert_match "$(<told)" 'also runs a timer on one that is not sampled'
	profile stop
	start --nmi -C 0,1 2>told
	assert_eq "$(<told)" ''
}

test_the_services_options_start_on_1024_cpus() {
	local options

	options=$(sed -n 's/^Environment="SPROF_OPTIONS=\(.*\)"$/\1/p' \
		"$TEST_DIR/../../userspace/packaging/sprof.service")
	pretend "$CPUS/online" 0-1023
	# shellcheck disable=SC2086
	start $options
	assert_match "$(profile status)" 'recording, 99 Hz'
}

test_the_default_buffer_shrinks_to_fit_a_small_cgroup() {
	mkdir groups
	mount -t cgroup2 none groups
	undo umount groups
	echo +memory >groups/cgroup.subtree_control
	mkdir groups/small
	undo await rmdir groups/small
	echo 100M >groups/small/memory.max
	sh -c 'echo $$ >groups/small/cgroup.procs; exec profile record -- true'
	assert_eq "$(described .memory)" $((32 << 20))
}

test_time_in_a_virtual_machine_is_shown_as_that() {
	insmod "$KMODS/sprof_busy.ko"
	undo rmmod sprof_busy
	record --no-wall -- sh -c 'cd /sys/module/sprof_busy/parameters; echo 300 >guest'
	assert_between "$(samples ';sprof_busy_spin_\[k\];\[guest\]$')" 100 400
	# A softirq that comes meanwhile is the host's.
	assert_eq "$(samples ';sprof_busy_spin_\[k\]$') $(samples 'softirq.*guest\]')" '0 0'
	assert_match "$(sprofalyze)" '% guest'
	sprofalyze export -t folded --mode kernel >stacks
	assert_eq "$(samples 'guest\]')" 0
	record --no-wall -- sh -c 'cd /sys/module/sprof_busy/parameters; echo 100 >task'
	assert_eq "$(samples 'guest\]')" 0
}

run_tests
