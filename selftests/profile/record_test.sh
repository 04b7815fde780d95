#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# profile record: the command's status, streams, signals and user.

. "$(dirname "$0")/lib.sh"

assert_complete() {
	assert_match "$(info '.recordings[0].end_reason')" "^$1$"
}

test_status_is_passed_on_and_the_profile_is_complete() {
	local script want

	while IFS='|' read -r script want; do
		run profile record -f 50 -- sh -c "$script"
		assert_eq "$status" "$want"
		assert_complete "the command (ended|failed at once)"
	done <<-'EOF'
		exit 3|3
		ulimit -c 0; kill -ABRT $$|134
		kill -KILL $$|137
	EOF
}

test_command_keeps_its_streams_signals_and_descriptors() {
	local probe='cat; grep ^Sig[BI] /proc/self/status; ls /proc/self/fd; ulimit -n'

	run profile record -f 50 sh -c "$probe" <<<input
	assert_eq "$out" "$(sh -c "$probe" <<<input)"
	assert_match "$err" 'samples kept'
}

test_signal_to_the_recorder_reaches_the_command() {
	profile record -f 50 -- sh -c 'touch ready; exec sleep 300' &
	await test -e ready
	kill -TERM $!
	wait $! || status=$?
	assert_eq "$status" 143
	assert_complete "the command (ended|failed at once)"
}

test_ctrl_c_ends_the_command_and_completes_the_profile() {
	{
		await test -e ready
		printf '\3'
		await test -e ended
	} | {
		script -qec "exec env --default-signal profile record -f 50 -- \
			sh -c 'touch ready; exec sleep 300'" /dev/null || echo $? >code
		touch ended
	}
	assert_eq "$(<code)" 130
	assert_complete "the command (ended|failed at once)"
}

test_command_outlives_a_limit() {
	run profile record -f 50 --duration 1ms --name limited -- \
		sh -c 'while [ -e /run/sprof/limited.sock ]; do sleep 0.1; done; exit 7'
	assert_eq "$status" 7
	assert_complete "--duration has passed"
}

test_command_runs_as_the_user_behind_sudo() {
	# shellcheck disable=SC2016
	local who='echo $(id -u) $(id -G) $HOME'

	export SUDO_UID=65534 SUDO_GID=65534
	run profile record --delay 1h -- sh -c "$who"
	assert_eq "$out" "65534 65534 $(getent passwd 65534 | cut -d: -f6)"
	assert_eq "$(stat -c %u profile.stat.out)" 65534
	run profile record --delay 1h --user root -- id -u
	assert_eq "$out" 0
	run profile record --delay 1h --user 4242 -- id -G
	assert_eq "$out" 4242
	assert_eq "$(stat -c %u profile.stat.out)" 65534
}

test_only_the_command_is_sampled() {
	"$WORKLOADS/brief-decoy" 300 &
	record -- "$WORKLOADS/brief" 0.3 $'\xff'
	assert_eq "$(samples '^brief;')" "$(samples .)"
	assert_eq "$(described '[.scope, .command[1:]]')" $'["command",["0.3","\xef\xbf\xbd"]]'
}

test_daemon_stays_in_the_profile() {
	record -- "$WORKLOADS/shapes" daemonised 0.4
	assert_seconds ';main;daemonised;leaf' leaf
}

run_tests
