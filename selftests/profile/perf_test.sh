#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The perf back end, where it needs a machine of its own. host/perf_events has the rest.

. "$(dirname "$0")/lib.sh"

test_whole_system_has_old_and_new_processes_and_idle_time() {
	mkfifo go
	# shellcheck disable=SC2016
	bash -c 'read -r <go; for ((i = 0; i < 30000; i++)); do :; done' &
	start --backend perf -f 199
	echo >go
	wait $!
	"$WORKLOADS/split" 1 >truth
	stop
	assert_seconds ';alpha;major_part;work' major_part 1 199
	assert_seconds ';beta;minor_part;work' minor_part 1 199
	assert_share '^bash;.*;main;.*execute_command' '^bash;.*execute_command' 95
	assert_between "$(info .idle)" 1 1000000
	assert_balanced
}

test_cgroup_has_only_its_own_processes_and_their_waits() {
	if [[ ! -e /sys/fs/cgroup/cgroup.procs ]]; then
		mount -t cgroup2 none /sys/fs/cgroup
		undo umount /sys/fs/cgroup
	fi
	# The kernel gives cgroups their perf state only once some controller is in use.
	echo +pids >/sys/fs/cgroup/cgroup.subtree_control
	mkdir /sys/fs/cgroup/perf-test
	undo rmdir /sys/fs/cgroup/perf-test
	start --backend perf --cgroup /perf-test --wall -f 199
	"$WORKLOADS/brief-decoy" 0.3 >/dev/null
	(echo 0 >/sys/fs/cgroup/perf-test/cgroup.procs && sleep 1 &&
		exec "$WORKLOADS/brief" 0.5) >truth
	stop
	assert_seconds ';main;brief' brief 1 199
	sprofalyze export -t folded --wall >stacks
	assert_eq "$(samples decoy)" 0
	assert_match "$(sprofalyze threads --json)" '"/perf-test"'
	assert_between "$(sprofalyze activity --comm sleep --json | jq '[.threads[].seconds.sleep] | add')" \
		0.95 1.3
}

test_cpu_that_comes_online_is_reported() {
	local switch=/sys/devices/system/cpu/cpu1/online

	[[ -w $switch ]] || skip "needs a second CPU"
	echo 0 >"$switch"
	undo sh -c "echo 1 >$switch"
	start --backend perf
	echo 1 >"$switch"
	run profile stop
	assert_match "$out$err" 'a CPU came online'
}

run_tests
