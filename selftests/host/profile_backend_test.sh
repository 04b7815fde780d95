#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The choice of a back end, and how the file and the reports show it.

. "$(dirname "$0")/recorder/common.sh"

test_the_module_is_used_in_silence_if_it_is_there() {
	run profile record -- true
	assert_lacks "$err" 'perf events'
	assert_eq "$(described .backend) $(info .backend)" 'module module'
	assert_lacks "$(sprofalyze)" '^Backend'
}

test_without_the_module_one_line_and_every_report_name_perf_events() {
	local view

	need_perf_events
	REPLAY_MODULE=absent run profile record -- "$WORKLOADS/brief" 0.2
	assert_match "$(grep 'using perf' <<<"$err")" \
		$'^profile: using perf events, which lack [^\n]*wakers[^\n]* \\(no module here\\)$'
	assert_eq "$(described .backend)" perf
	for view in report activity lines stacks tree 'callers brief' threads 'annotate brief' info \
		'diff profile.stat.out profile.stat.out'; do
		# shellcheck disable=SC2086
		set -- sprofalyze $view
		assert_match "$("$@")" '^Backend: +perf events, without '
		assert_eq "$("$@" --json | jq -r .backend)" perf
	done
}

test_the_readmes_first_commands_profile_a_command() {
	need_perf_events
	mkdir build
	ln -s "$(dirname "$(command -v sprofalyze)")" build/bin
	# shellcheck disable=SC2016
	SPROF_BACKEND=perf eval "$(sed -n 's|^ *\(build/bin/profile record .*\)YOUR COMMAND|\1"$WORKLOADS/brief" 0.2|p' \
		"$TEST_DIR/../../README")" >printed
	assert_match "$(sed -n '/^ *self  *total / { n; p; q }' printed)" '% .* brief +brief$'
}

test_the_flag_overrides_the_environment_and_both_are_checked() {
	SPROF_BACKEND=perf profile record --backend module -- true
	assert_eq "$(described .backend)" module
	refused 2 "'ebpf' is not a back end.*module, perf or auto" profile start --backend ebpf
	SPROF_BACKEND=ebpf refused 2 'SPROF_BACKEND names no back end' profile start
	REPLAY_MODULE=absent refused 125 'no module here; get one' \
		profile record --backend module -- touch ran
}

test_an_option_of_the_modules_gets_the_modules_reason() {
	export REPLAY_MODULE=absent
	refused 125 '--nmi needs the module: no module here; get one' profile record --nmi touch ran
	refused 125 '--cover needs the module: no module' profile record --cover 'pipe_*' touch ran
	refused 125 'kprobe:vfs_read needs the module: no module' \
		profile record -e timer,kprobe:vfs_read touch ran
}

test_a_module_that_is_there_but_unfit_is_not_passed_over() {
	REPLAY_MODULE=unfit refused 125 'from another release; or give --backend perf' \
		profile record -- touch ran
}

test_files_of_two_back_ends_are_not_mixed_in_silence() {
	printf '%s\n' 'sample 50 main' | "$TOOLS/mkprofile" old.out
	printf '%s\n' "describe '{\"backend\": \"perf\", \"lacks\": \"wakers\"}'" 'sample 50 main' |
		"$TOOLS/mkprofile" new.out
	assert_eq "$(info .backend old.out) $(info .backend old.out new.out)" 'module mixed'
	assert_match "$(sprofalyze old.out new.out)" \
		'^Backend: +these files differ: module; perf events, without wakers$'
	run sprofalyze diff old.out new.out
	assert_match "$err" 'old.out and new.out differ in their back end'
}

# lock_wait BACKEND [FLAGS]: a thread's last deed is to wait for a lock, and no waker is told.
lock_wait() {
	"$TOOLS/mkprofile" profile.stat.out <<-EOF
		describe '{"backend": "$1", "wall": true, "scope": "command", "pids": [10]}'
		thread 10 10 app
		sample 100 main;work
		sample 1 main;pthread_mutex_lock state=2 cause=4 weight=3000000000 span=3000000000 time=3100000000 ${2-}
	EOF
}

test_a_wait_that_ended_unseen_is_no_hang_and_has_no_critical_path() {
	lock_wait perf
	assert_lacks "$(sprofalyze activity)" 'Stuck|nothing while recorded'
	assert_eq "$(sprofalyze activity --json | jq -r '.processes[0].wakers.lock[0].kind')" unknown
	refused 1 'perf events do not tell who woke whom.*module' sprofalyze critical-path
	sprofalyze html -o page.html

	lock_wait perf flags=1024
	assert_match "$(sprofalyze activity)" 'Stuck'
}

run_tests
