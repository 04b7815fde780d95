#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Cgroups: recording one, and telling them apart afterwards.

. "$(dirname "$0")/lib.sh"

# within CGROUP COMMAND...: in a cgroup that is gone as soon as the command is.
within() {
	mkdir "$group/$1"
	(echo "$BASHPID" >"$group/$1/cgroup.procs" && exec "${@:2}")
	rmdir "$group/$1"
}

test_subtree_alone_is_recorded_and_ended_cgroups_keep_their_names() {
	local name=sprof-test-$$

	mkdir hierarchy
	mount -t cgroup2 none hierarchy
	undo umount "$PWD/hierarchy"
	group=$PWD/hierarchy/$name
	mkdir -p "$group/pod"
	undo rmdir "$group/pod" "$group"

	start --cgroup "$group/pod" --wall
	kill -STOP "$recorder"
	within 'pod/web 1' "$WORKLOADS/brief" 0.3 >truth
	within pod/db sleep 0.3
	within other "$WORKLOADS/brief-decoy" 0.2
	kill -CONT "$recorder"
	stop

	assert_seconds ';main;brief' brief
	assert_eq "$(samples '^brief-decoy')" 0
	assert_eq "$(sprofalyze threads --wall --json | jq -c '[.cgroups[].cgroup] | sort')" \
		"[\"/$name/pod/db\",\"/$name/pod/web 1\"]"
	sprofalyze export -t folded --wall --cgroup "$name/pod/db" >stacks
	assert_eq "$(samples ';main;brief')" 0
	(($(samples '^sleep;.*\[wait:sleep\]') > 0)) || fail "the sleep is missing"

	refused 2 "'/tmp' is no cgroup" profile start --cgroup /tmp
}

run_tests
