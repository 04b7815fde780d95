#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The verdict of the activity view, on programs that are slow for a known reason.

. "$(dirname "$0")/lib.sh"

activity() {
	sprofalyze activity --json "${@:2}" | jq -cr "$1"
}

# assert_close GOT WANT: within a tenth.
assert_close() {
	assert_between "$1" "$(calc "0.9 * $2")" "$(calc "1.1 * $2")"
}

test_busy_thread_beside_an_idle_pool_is_cpu_bound() {
	profile record -- "$WORKLOADS/slow" pool
	assert_match "$(activity .verdict.text)" '^CPU-bound: slow.* ran .*; 4 threads waited for work$'
}

test_stall_comes_before_the_heartbeat() {
	profile record -- "$WORKLOADS/slow" stall >truth
	assert_match "$(activity .verdict.text)" \
		"^Stalled: thread victim .* at slow.c:$(truth line), until slow.* woke it"
	assert_close "$(activity .lock_seconds.mutex)" "$(truth stall)"
}

test_deadlocked_threads_are_stuck() {
	local scene

	"$WORKLOADS/slow" deadlock >truth &
	scene=$!
	undo kill "$scene"
	await test -s truth
	start -p "$scene"
	sleep 2
	profile stop
	assert_eq "$(activity '[.verdict.kind, (.stuck | map(.thread) | sort)]')" '["stuck",["slow","victim"]]'
	assert_eq "$(activity '.stuck[] | select(.thread == "victim").line')" "$(truth line)"
}

test_polling_client_waits_for_its_server() {
	profile record -- "$WORKLOADS/slow" request >truth
	assert_close "$(activity '.processes[0].wakers.network[] | select(.thread == "server").seconds' \
		--comm client)" "$(truth reply)"
}

test_quota_is_told_from_a_busy_cpu() {
	local root group

	root=$(mktemp -d)
	undo rmdir "$root"
	mount -t cgroup2 none "$root"
	undo umount "$root"
	echo +cpu >"$root/cgroup.subtree_control" ||
		skip "needs the cpu controller of cgroup version 2"
	group=$root/sprof-test-$$
	mkdir "$group"
	undo rmdir "$group"
	echo 20000 100000 >"$group/cpu.max"
	# shellcheck disable=SC2016
	profile record -- sh -c 'echo $$ >"$0/cgroup.procs" && exec "$1" spin' "$group" "$WORKLOADS/slow"
	assert_match "$(activity .verdict.text)" "^Throttled: .* in cgroup /sprof-test-$$ "
	assert_close "$(activity .seconds.throttled)" \
		"$(awk '$1 == "throttled_usec" { print $2 / 1e6 }' "$group/cpu.stat")"
}

run_tests
