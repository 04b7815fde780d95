#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What other users can do to root's get and reset.

. "$(dirname "$(realpath "$0")")/calls/common.sh"

as_user() {
	setpriv --reuid "$1" --regid "$1" --clear-groups "${@:2}"
}

# count USER ARGUMENT...: leaves the calls of one process.
count() {
	as_user "$1" env LD_PRELOAD=./libcprof.so ./hooked "${@:2}"
}

share_folder() {
	((EUID == 0)) || skip "a second user needs root"
	chmod 1777 .
	cp "$HOOKED" "$LIB/libcprof.so" .
}

# plant USER NAME: a file of that user, with one call of twice(), as cprof.USER.NAME.
plant() {
	mkdir -m 777 planted
	CPROF_DIR=planted count "$1" tree 1
	mv planted/* "cprof.$1.$2"
	rmdir planted
}

# Prints "NAME PID CALLS", for the calls of twice().
processes() {
	cprofalyze -f --json | jq -r '.processes[] |
		"\(.process) \(.pid) \(.functions[] | select(.function == "twice").calls)"'
}

test_one_users_size_costs_nobody_else_their_calls() {
	share_folder
	count 4242 wide 14
	count 4343 tree 10
	count 0 tree 100
	run profile get -m 1
	assert_eq "$status" 0
	assert_match "$err" "user 4242 left out for their size: 1;.*needs 2\.0 MiB.*larger -m"
	assert_eq "$(figure_of twice calls)" 110
	profile get -m 3
	assert_eq "$(figure_of left calls)" 16384
	# The user behind sudo is no other user.
	SUDO_UID=4242 run profile get -m 1
	assert_match "$err" 'nothing was written; give -m 3M'
}

# One at a time, these locks would take five minutes.
test_one_users_locks_cost_nobody_else_their_calls() {
	local i

	share_folder
	plant 4242 1.2000000000
	for i in {2..60}; do
		cp -p cprof.4242.1.* "cprof.4242.$i.2000000000"
	done
	count 4343 tree 10
	start as_user 4242 /usr/bin/python3 -c '
import fcntl, sys
held = [open(name, "r+") for name in sys.argv[1:]]
for file in held:
    fcntl.lockf(file, fcntl.LOCK_EX)
print("locked", flush=True)
sys.stdin.read()' cprof.4242.*
	reach locked
	run profile get
	assert_eq "$status" 0
	assert_match "$err" 'user 4242 left out because reading them did not end in time'
	assert_eq "$(figure_of twice calls)" 10
}

test_one_users_rubbish_takes_few_warnings() {
	share_folder
	count 0 tree 1
	echo rubbish | as_user 4242 tee cprof.4242.{1..50}.2000000000
	run profile get
	assert_eq "$(grep -c damaged <<<"$err")" 5
	assert_match "$err" 'user 4242 also left out as unreadable: 45'
}

test_calls_cannot_be_planted_under_another_users_pid() {
	local victim

	share_folder
	start "$HOOKED" stages
	reach first
	victim=$(echo cprof.0.*)
	plant 4242 "${victim#cprof.0.}"
	run profile get
	assert_match "$err" "user 4242 shown as PID 0"
	assert_eq "$(processes | sort)" "hooked $pid 1"$'\n'"hooked [user 4242] 0 1"
	profile get -p "$pid"
	assert_eq "$(processes)" "hooked $pid 1"
}

test_ended_process_of_another_user_says_whose_it_is() {
	share_folder
	plant 4242 1.2000000001
	plant 4242 2.2000000002
	plant 4343 2.2000000002
	profile get
	assert_eq "$(processes | sort | paste -sd,)" \
		"hooked [user 4242] 0 1,hooked [user 4242] 2000000001 1,hooked [user 4343] 0 1"
}

test_running_process_of_another_user_is_as_it_says_and_can_be_reset() {
	share_folder
	start setpriv --reuid 4242 --regid 4242 --clear-groups \
		env LD_PRELOAD=./libcprof.so ./hooked stages
	reach first
	count 4343 tree 1
	profile get -p "$pid"
	assert_eq "$(processes)" "hooked $pid 1"
	assert_eq "$(profile reset)" "Processes: 1 live zeroed, 1 ended forgotten"
	profile get
	assert_paths "0 main" "0 main;waiting"
}

test_mount_over_an_entry_is_not_followed() {
	share_folder
	unshare -m true || skip "needs a mount namespace"
	count 0 tree 1
	plant 4242 1.2000000001
	mv cprof.4242.* elsewhere
	touch cprof.4242.1.2000000001
	unshare -m sh -ec 'mount --bind elsewhere cprof.4242.*; profile get'
	assert_eq "$(figure_of twice calls)" 1
}

run_tests
