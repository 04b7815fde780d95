#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The activity view, on waits that tools/mkprofile.c writes.

. "$(dirname "$0")/analysis/common.sh"

LIBC=/usr/lib/libc.so.6
IRQ=flags=32

# activity QUERY [ARGUMENT...]
activity() {
	sprofalyze activity --json "${@:2}" | jq -c "$1"
}

with_waits() {
	{
		echo "describe '{\"wall\": true}'"
		cat
	} | make_profile
}

# pool COUNT MS: threads of process 10 that wait throughout.
pool() {
	seq -f "thread 10 %g pool process=store"$'\n'"sample 1 worker;$LIBC!pthread_cond_wait $(blocked lock "$2")" \
		1001 $((1000 + $1))
}

# The main thread's second: 50% user, 10% kernel, 25% file and 15% lock.
make_store() {
	build_store "$@"
	profile_store <<-EOF
		thread 20 21 flusher process=disk
		thread 10 10 store
		sample 400 main@after_first;lookup@in_mix
		sample 100 main@after_first;lookup@in_lookup
		sample 100 main@after_second;save@after_write;$LIBC!write;[kernel]!vfs_write
		sample 1 main@after_second;save@after_write;$LIBC!write;[kernel]!schedule $(blocked file 200 800) $IRQ
		sample 1 main@after_second;save@after_write;$LIBC!write;[kernel]!schedule $(blocked file 50 850) waker=21
		sample 1 main@after_second;save@after_lock;$LIBC!lock $(blocked lock 150 1000)
		$(pool 50 1000 | sed 's/ worker/ main@after_first/')
	EOF
}

test_every_cause_has_its_key_and_its_seconds() {
	local cause ms=0

	{
		echo 'sample 1 main'
		echo 'sample 2 main;[kernel]!read'
		for cause in runqueue file network lock pipe child sleep poll paging other; do
			ms=$((ms + 10))
			echo "sample 1 main $(blocked "$cause" "$ms")"
		done
		echo 'thread 7 8 worker'
		echo 'sample 1 main'
	} | with_waits
	assert_eq "$(activity '.threads[0] | [.tid, .thread, .seconds]')" \
		'[100,"app",{"child":0.06,"file":0.02,"kernel":0.002,"lock":0.04,"network":0.03,"other":0.1,"paging":0.09,"pipe":0.05,"poll":0.08,"runqueue":0.01,"sleep":0.07,"throttled":0,"unknown":0,"user":0.001}]'
	assert_eq "$(activity '.threads[1].seconds | [length, add]')" "[14,0.001]"
}

test_the_breakdown_reads_at_a_glance() {
	make_store
	run sprofalyze activity
	assert_eq "$status:$err" "0:"
	assert_match "$out" '^Time: +50% user, 25% file, 15% lock, 10% kernel$'
	assert_match "$out" '^Process: +store \(PID 10\): 1.000 s in 1 active thread$'
	assert_match "$out" '^file +0.250 +25.0% #+$'
	assert_match "$out" "^ +at +40.0% store.c:$(line mix) +mix +LABEL"
	assert_match "$out" '^ +ended by +20.0% an interrupt$'
	assert_match "$out" '^ +5.0% flusher \(TID 21\) of disk$'
	assert_match "$out" '^ +ended by +15.0% nothing while recorded$'
	assert_match "$out" "^ +\(50 idle\) +50.000 100% condition; 100% at store.c:$(line 'first call')$"
	[[ $out != *pool* ]]
}

test_the_line_is_the_users_own() {
	local inline query='.processes[0].lines | [.user[0, 1], .kernel[], .file[], .lock[] | .line]'

	make_store
	for inline in --inline --no-inline; do
		assert_eq "$(activity "$query" "$inline")" \
			"[$(line mix),$(line lookup),$(line write),$(line write),$(line 'take lock')]"
	done
}

test_without_lines_the_function_stands_in() {
	make_store -g0
	assert_eq "$(activity '.processes[0].lines | [.user[], .file[] | [.function, .line, .seconds]]')" \
		'[["lookup",null,0.5],["save",null,0.25]]'
	run sprofalyze activity
	assert_match "$out" '^ +at +25.0% store save$'
	assert_match "$err" 'no source lines for store: .*build it with -g'
	assert_eq "$(wc -l <<<"$err")" 1
}

test_a_linked_in_library_is_not_the_users_own() {
	build_store
	profile_store <<<"sample 1 main@after_second;$PWD/store!read:0x1 $(blocked file 10)"
	assert_eq "$(activity '.processes[0].lines.file[].line')" "$(line 'second call')"
}

test_wakers_are_given_by_share() {
	with_waits <<-EOF
		thread 10 11 worker process=app
		thread 10 12 worker process=app
		thread 10 10 app
		sample 1 main $(blocked lock 30) waker=11
		sample 1 main $(blocked lock 40) waker=12
		sample 1 main;timed $(blocked lock 20) $IRQ
		sample 1 main $(blocked lock 10)
		sample 1 main $(blocked runqueue 10)
	EOF
	assert_eq "$(activity '.processes[0].wakers | [.lock[], .runqueue[] | [.kind, .tids, .seconds]]')" \
		'[["thread",[11,12],0.07],["interrupt",null,0.02],["nobody",null,0.01]]'
}

test_a_renamed_thread_is_one_thread() {
	with_waits <<-EOF
		thread 10 10 sh
		sample 1 main
		thread 10 10 busy
		sample 2 main
		segment
		thread 10 10 app
		sample 4 main
		thread 10 10 busy
		sample 8 main
		thread 10 10 other born=5
		sample 3 main
	EOF
	assert_eq "$(activity '[.threads[] | [.thread, .process, .seconds.user]]')" \
		'[["busy","busy",0.015],["other","other",0.003]]'
}

test_waits_count_by_weight_and_are_never_rescaled() {
	with_waits <<-EOF
		sample 10 main
		sample 5 main state=2 cause=5 span=20000 weight=1000000
		tally time=1000000000 taken=10 waits_taken=8 waits_lost=3 waits_lost_weight=500000000
	EOF
	assert_eq "$(activity '.threads[].seconds | [.user, .pipe, add]')" "[0.01,0.005,0.015]"
	assert_match "$(sprofalyze activity)" '^Lost: +3 of 8 waits, worth 0.50 s'
	assert_eq "$(counts .samples,.taken,.lost,.wait_samples,.waits_taken,.waits_lost)" "[10,10,0,5,8,3]"
	[[ $(sprofalyze) != *'waits'* ]]
}

test_a_thread_that_is_held_up_is_not_idle() {
	with_waits <<-EOF
		thread 10 10 store
		sample 1000 main
		thread 10 11 disk
		sample 1 main $(blocked file 1000) $IRQ
		thread 10 12 client
		sample 20 main $(blocked network 50) $IRQ
		thread 10 13 starved
		sample 20 main $(blocked lock 50) waker=10
		thread 10 14 ticker
		sample 20 main $(blocked sleep 50) $IRQ
		thread 10 15 spare
		sample 1 main
		sample 1 main;sem_wait $(blocked lock 999) waker=10
	EOF
	assert_eq "$(activity '[.threads[] | select(.idle).thread]')" '["ticker","spare"]'
	assert_eq "$(activity '.processes[] | [.seconds.lock, .idle_seconds.lock]')" "[1,0.999]"
}

test_a_program_that_only_waits_is_still_explained() {
	with_waits <<-EOF
		thread 10 10 store
		sample 1 main $(blocked sleep 1000) $IRQ
		$(pool 5 1000)
	EOF
	assert_match "$(sprofalyze activity)" '^Time: +100% sleep$'
	assert_match "$(sprofalyze activity --tid 1001)" '^Time: +100% condition$'
}

test_many_threads_and_processes_fold() {
	with_waits <<-EOF
		$(seq -f $'thread 10 %g worker process=server\nsample 10 main' 100 199)
		thread 20 20 cron
		sample 1 main $(blocked sleep 1000)
		thread 30 30 ls
		sample 1 main
	EOF
	run sprofalyze activity
	assert_match "$out" '^ +\(88 more\) +0.880 100% user$'
	assert_match "$out" '^Others: +ls: 0.001 s, 100% user$'
	assert_match "$out" '^Idle: +cron: 1.000 s, 100% sleep$'
	assert_eq "$(sprofalyze activity -p 0 | grep -c ' worker ')" 100
	assert_eq "$(activity '.threads | length')" 102
}

test_missing_waits_are_explained() {
	make_profile <<<'sample 1 main'
	refused 1 "waits were not recorded.*record with --wall" activity
	printf 'sample 1 main\ncut\n' | with_waits
	run sprofalyze activity
	assert_match "$status:$err" '^0:.*waits still in progress .* are missing'
	run sprofalyze
	[[ $err != *waits* ]]
}

test_the_timer_is_counted_whichever_event_is_first() {
	make_profile <<-'EOF'
		describe '{"wall": true, "events": [{"name": "faults"}, {"name": "timer", "unit": "ns"}]}'
		sample 1 main
		sample 2 main event=1
	EOF
	assert_eq "$(activity .seconds.user)" 0.002
	refused 1 "'faults' does not measure time" activity -e faults
}

test_views_of_code_say_when_they_leave_most_of_the_time_out() {
	local view

	for view in lines callers annotate; do
		set -- "$view"
		[[ $view == lines ]] || set -- "$view" main
		with_waits <<-EOF
			sample 100 main
			sample 1 main $(blocked file 900 1000)
		EOF
		assert_match "$(sprofalyze "$@")" '^Waiting: +90% .* --wall$'
		assert_lacks "$(sprofalyze "$@" --wall)" '^Waiting'
		with_waits <<-EOF
			sample 900 main
			sample 1 main $(blocked file 100 1000)
		EOF
		assert_lacks "$(sprofalyze "$@")" '^Waiting'
	done
}

test_annotate_suggests_only_what_could_find_the_function() {
	with_waits <<-EOF
		thread 10 10 store
		sample 100 main
		sample 1 main;save $(blocked file 900 1000)
		thread 11 11 other
		sample 1 main;load
	EOF
	refused 1 "called 'save'; --wall counts waits too$" annotate save
	refused 1 "called 'load'; try without filters$" annotate load --wall --pid 10
}

test_report_points_here_only_if_the_program_mostly_waited() {
	with_waits <<-EOF
		sample 100 main
		sample 1 main $(blocked file 900 1000)
	EOF
	assert_match "$(sprofalyze)" '^Waiting: +90% .* --wall$'
	assert_match "$(sprofalyze)" '^Next: +sprofalyze activity$'
	with_waits <<<"sample 1 main $(blocked sleep 1000)"
	assert_match "$(sprofalyze)" '^Waiting: +100% '
	with_waits <<-EOF
		thread 10 10 store
		sample 1000 main
		$(pool 50 1000)
		$(seq -f $'thread %g 5 make\nsample 50 main time=1\nsample 1 main '"$(blocked child 950)" 3)
	EOF
	[[ $(sprofalyze) != *activity* ]]
}

test_the_new_views_fit_and_stay_text() {
	local long view

	long=$(printf 'long%.0s' {1..40})
	build_store
	profile_store <<-EOF
		thread 4000000 4000001 '\033\033\033\033\033\033\033\033\033\033\033' process=名前名前名
		sample 30 main@after_first;lookup@in_mix
		thread 4000000 4000000 名前名前名
		sample 1 '/opt/lib$long.so!\033$long' $(blocked file 40) waker=4000001
		sample 1 '/opt/lib$long.so!名$long' $(blocked runqueue 40)
	EOF
	for view in activity lines 'stacks -n 50'; do
		# shellcheck disable=SC2086
		sprofalyze $view --wall
		# shellcheck disable=SC2086
		sprofalyze $view --help
	done >shown
	assert_eq "$(LC_ALL=C.UTF-8 wc -L <shown)" 80
	assert_eq "$(tr -cd '\033' <shown)" ""
	iconv -f utf8 -t utf8 shown >/dev/null
}

test_waits_do_not_hide_unnamed_code() {
	with_waits <<-EOF
		sample 10 main;+0x100
		sample 90 main $(blocked sleep 1)
	EOF
	assert_match "$(sprofalyze --wall)" ' 100.0% unnamed'
}

test_pids_may_be_as_pidof_and_pgrep_print_them() {
	with_waits <<-EOF
		$(for pid in 1 2 3 4; do echo "thread $pid $pid app"$'\n'"sample $pid main"; done)
	EOF
	assert_eq "$(counts .samples --pid $'1 2\n4')" '[7]'
}

run_tests
