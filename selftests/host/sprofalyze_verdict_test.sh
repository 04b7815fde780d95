#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the activity view says first, and what it folds away.

. "$(dirname "$0")/analysis/common.sh"

LIBC=/usr/lib/libc.so.6
FUTEX='[kernel]!__x64_sys_futex;[kernel]!futex_wait'
MUTEX="$LIBC!pthread_mutex_lock;$FUTEX"
CONDITION="$LIBC!pthread_cond_wait;$FUTEX"
JOIN="$LIBC!pthread_join;$FUTEX"
TIMEOUT=flags=$((32 + 256))
UNFINISHED=flags=1024
TICKS='"ticks": {"seed": "1", "period": 1000000, "shift": 1, "origin": 0}'

# with_waits [MEMBERS] <SCRIPT: those are added to the description.
with_waits() {
	{
		echo "describe '{\"wall\": true${1:+, $1}}'"
		cat
	} | make_profile
}

activity() {
	sprofalyze activity --json "${@:2}" | jq -rc "$1"
}

verdict() {
	activity .verdict.text "$@"
}

# heartbeat SECONDS: thread 19 of process 10 works for 130 ms of each.
heartbeat() {
	local i

	echo 'thread 10 19 heartbeat process=app'
	for ((i = 0; i < $1; i++)); do
		echo "sample 130 beat time=$((i * 1000 + 1))000000"
		echo "sample 1 beat;nanosleep $(blocked sleep 870 $((i * 1000 + 1000))) $TIMEOUT"
	done
}

test_one_busy_thread_is_not_lumped_with_a_few_that_ran_a_little() {
	local i

	{
		echo 'thread 10 10 app'
		echo 'sample 600 main time=1000000'
		for i in 1 2 3 4; do
			echo "thread 10 1$i worker process=app"
			echo "sample 100 work time=$((501 + 100 * i))000000"
		done
	} | with_waits
	assert_match "$(verdict)" '^CPU-bound: app and 4 less busy threads ran for '
}

test_a_deadlock_comes_before_the_heartbeat() {
	build_store -g
	profile_store <<-EOF
		$(heartbeat 5)
		thread 10 11 ab process=app
		sample 1 save@after_lock;$MUTEX $(blocked lock 5000) $UNFINISHED
		thread 10 12 ba process=app
		sample 1 save@after_write;$MUTEX $(blocked lock 4000 5000) $UNFINISHED
	EOF
	run sprofalyze activity
	assert_match "${out%%$'\n'*}" '^Verdict: +Stuck: 2 threads .* 5.00 s$'
	assert_match "$(head -5 <<<"$out")" "^ *11 ab +5.000 lock +store.c:$(line 'take lock') "
	assert_eq "$(activity '[.stuck[] | [.tid, .line, .seconds]]')" \
		"[[11,$(line 'take lock'),5],[12,$(line write),4]]"
	[[ $out != *idle* ]]
}

test_a_thread_that_was_killed_in_its_wait_is_stuck_and_one_that_went_on_is_not() {
	with_waits <<-EOF
		thread 10 11 killed process=app
		sample 1 main;$MUTEX $(blocked lock 4000) $UNFINISHED
		sample 2 [kernel]!do_exit time=4001000000 flags=1
		thread 10 12 survivor process=app
		sample 1 main;$MUTEX $(blocked lock 4000) $UNFINISHED
		sample 2 main time=4001000000
	EOF
	assert_eq "$(activity '[.stuck[].thread]')" '["killed"]'
}

test_a_stall_comes_first_and_its_holder_is_shown() {
	with_waits <<-EOF
		$(heartbeat 11)
		thread 10 11 holder process=app
		sample 1 hold;nanosleep $(blocked sleep 11000) $TIMEOUT
		thread 10 12 worker process=app
		sample 1 work;$MUTEX $(blocked lock 7000 9000) waker=11
	EOF
	assert_match "$(verdict)" '^Stalled: thread worker \(12\) .* lock for 7.00 s of the 11.00 s, until thread holder \(11\)'
	assert_eq "$(activity '[.threads[] | select(.idle)]')" '[]'
}

pool() {
	local tid

	echo 'thread 10 10 app'
	echo 'sample 3000 main'
	for tid in 11 12 13 14; do
		echo "thread 10 $tid app"
		echo 'sample 50 worker time=1000000'
		echo "sample 1 worker;$CONDITION $(blocked lock 2950 3000) waker=10"
	done
}

test_a_busy_thread_beside_an_idle_pool_is_cpu_bound() {
	local ticks

	for ticks in '' "$TICKS"; do
		pool | with_waits "$ticks"
		assert_eq "$(verdict)" 'CPU-bound: app ran for 100% of the 3.00 s; 4 threads waited for work'
	done
	assert_eq "$(activity '.threads[1] | [.seconds.lock, .lock_seconds.condition, .lock_seconds.mutex]')" \
		'[2.95,2.95,0]'
}

test_no_view_calls_an_idle_pool_a_lock() {
	pool | with_waits
	{
		sprofalyze
		sprofalyze activity
		sprofalyze tree --wall
		sprofalyze stacks --wall -n 20
		sprofalyze diff --wall profile.stat.out profile.stat.out
		folded --wall
	} >shown 2>/dev/null
	assert_eq "$(grep_any -wE 'lock|Waiting' shown | grep_any -v wall-clock)" ''
	assert_match "$(<shown)" '\[wait:condition\]'
}

test_contention_is_named_though_one_thread_always_runs() {
	local i

	for ((i = 0; i < 20; i++)); do
		echo "thread 10 $((11 + i % 2)) app"
		echo "sample 50 work time=$((i * 50 + 1))000000"
		echo "thread 10 $((12 - i % 2)) app"
		echo "sample 1 work;$MUTEX $(blocked lock 50 $((i * 50 + 50))) waker=$((11 + i % 2))"
	done | with_waits
	assert_match "$(verdict)" '^CPU-bound: 2 threads of app ran for 100% .* waited for a lock for 1.00 s in all$'
}

test_a_command_divides_its_elapsed_time() {
	local ticks

	for ticks in '' "$TICKS"; do
		with_waits "$ticks" <<-EOF
			thread 11 11 perl args=tools/gen.pl
			sample 3000 main
			thread 12 12 perl args=small.pl
			sample 100 main time=1000000
			thread 13 13 sleep
			sample 1 main $(blocked sleep 2000 5000) $TIMEOUT
			thread 14 14 cat
			sample 20 main $(blocked pipe 1)
			sample 1 main $(blocked pipe 4900 5000) waker=13
			thread 10 10 make
			sample 1 main $(blocked child 3000) waker=11
			sample 1 main $(blocked child 2000 5000) waker=13
			thread 15 15 logger
			sample 10 main time=1000000
			sample 1 main $(blocked pipe 100 110) waker=11
		EOF
		assert_eq "$(activity '[.elapsed[] | [.cause, (.seconds * 100 | round)]]')" \
			'[["running",300],["sleep",200]]'
		assert_eq "$(verdict)" 'CPU-bound: perl gen.pl ran for 60% of the 5.00 s; sleep slept for 40%'
	done
	assert_match "$(verdict --time 3s,5s)" '^Sleeping: sleep slept for 100% of the 2.00 s$'
	assert_match "$(sprofalyze activity)" '^ *12 perl small.pl +0.100 '
	assert_match "$(sprofalyze threads)" ' 11 perl gen.pl +1$'
}

test_a_quota_is_named_with_its_cgroup() {
	with_waits <<-EOF
		thread 10 10 spin cgroup=/slow
		sample 200 main
		sample 1 main $(blocked throttled 800 1000)
	EOF
	assert_match "$(verdict)" '^Throttled: spin waited for CPU quota in cgroup /slow for 80% of'
}

test_a_timeout_is_told_from_a_wake_up() {
	with_waits "$TICKS" <<-EOF
		sample 1 main;a $(blocked poll 700) $TIMEOUT
		sample 1 main;b $(blocked poll 300 1000) flags=32
	EOF
	run sprofalyze activity
	assert_match "$out" '^ +ended by +70.0% a timeout$'
	assert_match "$out" '^ +30.0% an interrupt$'
	assert_eq "$(activity '[.processes[0].wakers.poll[] | [.kind, .seconds, .timeout_seconds]]')" \
		'[["interrupt",1,0.7]]'
}

test_a_stripped_program_is_explained_by_its_neighbours() {
	with_waits <<-EOF
		sample 1 /bin/db!+0x20080;/usr/lib/libdb.so!db_step;$LIBC!fsync;[kernel]!__x64_sys_fsync;[kernel]!schedule $(blocked file 900) flags=32
		sample 100 /bin/db!db_sort;/bin/db!+0x300
	EOF
	run sprofalyze activity
	assert_match "$out" ' 90.0% db\+0x20080 > db_step, in fsync\(\)$'
	assert_match "$out" ' 10.0% db_sort > db\+0x300$'
	assert_eq "$(activity '.processes[0] | [.lines.file[].function, (.places[1] | .callee, .system_call)]')" \
		'["db+0x20080","db_step","fsync"]'
}

test_the_whole_system_is_about_programs() {
	with_waits '"scope": "system"' <<-EOF
		$(for tid in 2 3 4; do
			echo "thread $tid $tid kworker/$tid"
			echo "sample 100 [kernel]!worker_thread end=1 time=1000000"
			echo "sample 1 [kernel]!worker_thread end=1 $(blocked file 6900 7000)"
		done)
		thread 5 5 profile
		sample 500 main time=1000000
		thread 6 6 profile-digest
		sample 500 main time=1000000
		thread 7 7 cron
		sample 1 main $(blocked sleep 7000) $UNFINISHED
		thread 8 8 mysqld
		sample 1 main;[kernel]!read_events $(blocked file 1000 7000) $UNFINISHED
		thread 20 20 holder
		sample 1 main $(blocked sleep 6300) $TIMEOUT
		thread 21 21 database
		sample 1 main $(blocked poll 6400) waker=20
		thread 22 22 curl
		sample 1 main $(blocked network 6000 6500) waker=21
	EOF
	run sprofalyze activity
	assert_match "$(verdict)" '^Whole system: curl waited on a socket for 6.00 s .* until database woke it'
	assert_eq "$(awk '/^Process/ { print $2 }' <<<"$out" | sort | xargs)" 'curl database holder mysqld'
	assert_match "$out" '^Kernel: +3 threads ran for 0.300 s'
	assert_match "$out" '^sprof: +2 threads ran for 1.000 s'
	assert_match "$(sprofalyze activity --comm profile)" '^Process: +profile '
}

test_a_file_that_cannot_show_throttling_does_not_rule_it_out() {
	local queued='sample 1 main state=1 cause=1 time=2000000000 span=2000000000 weight=2000000000'

	with_waits <<<"$queued"
	assert_match "$(verdict)" '^Short of CPUs, or throttled by a cgroup: '
	with_waits "$TICKS" <<<"$queued"
	assert_match "$(verdict)" '^Short of CPUs: '
}

test_a_thread_that_joins_is_not_stuck() {
	with_waits <<-EOF
		thread 10 11 app
		sample 2000 work
		thread 10 10 app
		sample 1 main;$JOIN $(blocked lock 2000) $UNFINISHED
	EOF
	assert_eq "$(verdict)" 'CPU-bound: thread 11 of app ran for 100% of the 2.00 s'
}

# advice MEMBERS REGEX
advice() {
	make_profile <<<"describe '{$1}'"$'\nsample 1 main'
	refused 1 "waits were not recorded[^;]*; $2" activity
}

test_advice_names_why_waits_are_missing() {
	advice '"recorder": ["profile", "record", "--no-wall"]' 'record without --no-wall$'
	advice '"recorder": ["profile", "record", "-C0"]' '-C leaves them out'
	advice '"events": [{"name": "page-faults", "unit": "count"}]' '-e chose only'
	advice '"scope": "system"' 'a recording of the system .* only with --wall$'
	advice '"command": ["ls", "-C"], "recorder": ["profile", "record", "ls", "-C"], "events": [{"name": "page-faults", "unit": "count"}]' '-e chose only'
}

run_tests
