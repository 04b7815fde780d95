#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What profile prints at the end of a recording, and the spellings that users bring along.

. "$(dirname "$0")/recorder/common.sh"

# on_terminal COMMAND: sets $status and $out.
on_terminal() {
	run script -qec "stty cols 80; $1" /dev/null
	out=${out//$'\r'/}
}

# with_analyser <C_STATEMENTS: ./bin/profile finds a sprofalyze that does that.
with_analyser() {
	mkdir -p bin
	cp "$(command -v profile)" bin
	printf '#include <stdio.h>\n#include <unistd.h>\nint main(void) { %s }\n' "$(cat)" |
		gcc -x c - -o bin/sprofalyze
}

has_samples() {
	[[ $(profile status) =~ \ [1-9][0-9]*\ samples\ kept ]]
}

test_record_and_stop_end_with_the_findings_only_on_a_terminal() {
	need_perf_events
	on_terminal "profile record --backend perf -o 'my run.out' -- sh -c '$WORKLOADS/brief 0.2; exit 3'"
	assert_eq "$status" 3
	assert_match "$out" '^Where: +[0-9]+% of '
	assert_match "${out##*$'\n'}" "^Next: +sprofalyze .* 'my run.out'$"
	eval "${out##*Next:}"

	run profile record --backend perf -- "$WORKLOADS/brief" 0.1
	assert_lacks "$out$err" 'Where|Next'

	while :; do :; done &
	start --backend perf -p $!
	await has_samples
	on_terminal 'profile stop'
	assert_eq "$status" 0
	assert_match "$out" '^Verdict: '
	assert_match "$out" '^Next: +sprofalyze [a-z]'
}

test_the_analyser_has_no_privileges_and_no_terminal() {
	need_perf_events
	with_analyser <<<'printf("Next: %d %d %d -\n", getuid(), geteuid(), fopen("/dev/tty", "r") || isatty(2));'
	on_terminal "bin/profile record --backend perf -- $WORKLOADS/brief 0.1"
	assert_match "$out" '^Next: 65533 65533 0$'
	chmod a+rwx .
	on_terminal "SUDO_UID=4242 SUDO_GID=4242 bin/profile record --backend perf --user root -o user.out -- $WORKLOADS/brief 0.1"
	assert_match "$out" '^Next: 4242 4242 0 user.out$'
}

test_an_analyser_that_fails_changes_nothing_but_the_findings() {
	local fault

	need_perf_events
	for fault in 'for (;;);' 'puts("Where"); return 1;' 'puts("\033[2JWhere -");'; do
		with_analyser <<<"$fault"
		on_terminal "bin/profile record --backend perf -- $WORKLOADS/brief 0.1"
		assert_eq "$status:${out##*$'\n'}" '0:Next:     sprofalyze'
		assert_lacks "$out" Where
	done
}

test_an_analyser_that_has_closed_its_output_may_finish() {
	need_perf_events
	with_analyser <<<'puts("Next: -"); fclose(stdout); usleep(200000); fopen("finished", "w");'
	chmod a+rwx .
	on_terminal "bin/profile record --backend perf -- $WORKLOADS/brief 0.1"
	assert_eq "$status $(echo finish*)" '0 finished'
}

is_called() {
	[[ $(<"/proc/$1/comm") == "$2" ]]
}

# nap_as NAME: starts a process of that name, which is $!.
nap_as() {
	[[ -e $1 ]] || cp "$(command -v sleep)" "$1"
	"./$1" 600 &
	until is_called $! "${1:0:15}"; do
		sleep 0.05
	done
}

test_p_takes_a_name_that_one_process_has() {
	local name=$BASHPID-has-a-very-long-name first

	nap_as "$name"
	first=$!
	run profile start -p "$name"
	undo stop_quietly default
	assert_eq "$status $err" "0 profile: '$name' is process $first"
	profile stop
	assert_eq "$(described .pids)" "[$first]"
	refused 2 "no process is called '$name-2'" profile start -p "$name-2"
	nap_as "$name"
	refused 2 "2 unrelated processes are called '$name';.* -p ($first,$!|$!,$first)$" profile start -p "$name"
}

test_p_takes_a_server_and_its_workers_as_one() {
	local name=sh$BASHPID server

	cp "$BASH" "$name"
	mkfifo never
	"./$name" -c '{ : >ready; read -r -t 600; } <>never & wait' &
	server=$!
	until [[ -e ready ]]; do
		sleep 0.05
	done
	undo kill "$(pgrep -P "$server")"
	run profile start -p "$name"
	undo stop_quietly default
	assert_eq "$status $err" "0 profile: '$name' is process $server, with 1 more of that name below it"
}

test_perfs_rate_and_call_graph_flags_are_accepted() {
	profile record -F 123 -g --delay 1h -- true
	assert_eq "$(described '.events[0].frequency')" 123
	refused 2 "unknown option '-g'" profile stop -g
}

run_tests
