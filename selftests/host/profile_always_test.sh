#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# --rotate, --keep, profile snapshot and the service. sinks_test.c has the finer points.

. "$(dirname "$0")/recorder/common.sh"

UNIT=$(dirname "$(realpath "$0")")/../../userspace/packaging/sprof.service

# The unit's ExecStop, as systemd would run it. A failure makes it restart the service.
stop_service() {
	local line

	line=$(sed -n 's/^ExecStop=//p' "$UNIT")
	line=${line//\$\$/\$}
	eval "${line//@BINDIR@\//}"
}

test_service_fails_only_if_its_recording_did() {
	start --name service -f 99 -p $$
	MAINPID=$recorder stop_service
	await has_ended "$recorder"

	start --name service -f 99 -p $$
	profile stop --name service
	run stop_service
	assert_eq "$status $err" '0 '

	small_disk
	start --name service -f 99 -p $$ --rotate 1s -o disk/out
	cat /dev/zero >disk/filler || true
	await has_ended "$recorder"
	run stop_service
	assert_match "$status $err" '^1 .*ended early: the disk is full'
}

test_rotated_files_have_every_period_once_and_each_goes_to_the_program() {
	# shellcheck disable=SC2016
	printf '#!/bin/sh\necho "$1" >>handed\n' >hook
	chmod +x hook
	start -f 100 --rotate 1s --on-rotate ./hook -o part
	await status_shows ': [3-9] files'
	profile stop
	assert_eq "$(<handed)" "$(printf '%s\n' "$PWD"/part-*)"
	assert_eq "$(info '.samples - ([.recordings[].duration] | add * 100 | floor)' part-*)" 0
}

test_snapshot_has_every_period_so_far_and_the_recording_goes_on() {
	start -f 100 --keep 1h
	await status_shows ' [1-9][0-9]+ samples kept'
	profile snapshot -o early.out
	status_shows '^default: recording'
	assert_eq "$(info '.samples - (.recordings[0].duration * 100 | floor)' early.out)" 0
	profile stop
	assert_between "$(info .samples)" "$(info .samples early.out)" 1000000
}

test_snapshot_needs_a_flight_recording_that_has_begun() {
	start
	run profile snapshot --name default -o snapshot.out
	assert_match "$status $err" '^1 .*without --keep'
	start --name later --keep 1m --delay 1h -o later.out
	run profile snapshot -o snapshot.out
	assert_match "$status $err" '^1 .*--delay has not passed'
}

run_tests
