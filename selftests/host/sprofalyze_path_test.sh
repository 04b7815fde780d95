#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The critical path, on profiles whose every moment is known. Times are in ms.

. "$(dirname "$0")/analysis/common.sh"
. "$(dirname "$0")/analysis/path.sh"

# ends [ARGUMENT...]: "LABEL STEP CAUSE MS" for each end, in order, with | between them.
ends() {
	sprofalyze critical-path --json "$@" | jq -r '[.ends[] |
		"\(.label) \(.step) \(.cause // "-") \(.seconds * 1000 | round)"] | join("|")'
}

unfollowed() {
	sprofalyze critical-path --json | jq -r '.critical_path.unfollowed_by_reason |
		to_entries | map(select(.value > 0) | "\(.key) \(.value | round)") | join("|")'
}

# The text, with its wrapped lines joined.
prose() {
	sprofalyze critical-path --width 1000 "$@"
}

test_chain_leads_to_the_sleeper_and_not_to_the_bystander() {
	make_request
	diff -u - <(sprofalyze critical-path | sed '/^$/,$d') <<-EOF
		curl 10 took 1.00 s; it waited at fetch, in main
		  70.0% waiting for server 20 (recv, in handle)
		    70.0% waiting for db 30 (XactLockTableWait, in update)
		      70.0% waiting for db 31, which slept (pg_sleep, in run)
		  20.0% waiting for server 20, which ran (render)
		  10.0% it ran (parse)
	EOF
}

test_every_view_counts_only_the_path() {
	make_request
	assert_eq "$(folded --critical-path)" \
		'curl;main;parse 100|db;run;pg_sleep;WaitLatch;[wait:sleep] 700|server;handle;render 200'
	assert_eq "$(folded --critical-path --comm server --time 100ms,)" \
		'db;run;pg_sleep;WaitLatch;[wait:sleep] 700|server;handle;render 200'
	assert_eq "$(folded --critical-path --focus render)" 'server;handle;render 200'
	assert_eq "$(folded --critical-path --time 50ms,150ms)" \
		'curl;main;parse 50|db;run;pg_sleep;WaitLatch;[wait:sleep] 50'
	for view in report activity lines stacks tree threads info; do
		sprofalyze "$view" --critical-path >/dev/null
		assert_eq "$(sprofalyze "$view" --critical-path --json | jq .weight)" 1000000000
	done
	assert_match "$(sprofalyze callers render --critical-path)" '20.0%.* handle'
	for type in svg pprof speedscope firefox callgrind jsonl; do
		sprofalyze export -t "$type" --critical-path -o "export.$type"
	done
	assert_eq "$(jq -s 'map(.weight) | add' export.jsonl)" 1000000000
	sprofalyze diff --critical-path --fail-above 0 profile.stat.out profile.stat.out
	assert_match "$(sprofalyze --critical-path)" '^Path: .* 1.00 s of curl 10$'
	refused 2 'only once the waits have ended' top --critical-path
}

test_start_must_be_named_unless_a_command_was_recorded() {
	make_request '"scope": "system", "pids": []'
	refused 1 'name the thread that was slow with --comm' critical-path
	refused 1 'no thread that was sampled fits' critical-path --pid 99
	assert_eq "$(ends --pid 10)" 'db ended sleep 700|server ended - 200|curl ended - 100'
	assert_match "$(prose --comm db)" '^2 threads took 1.60 s in all'
	make_profile <<<'sample 1 main'
	refused 1 'waits were not recorded' critical-path
}

test_a_process_starts_at_its_main_thread() {
	make_ticked <<-EOF
		thread 10 11 worker process=app
		$(ran 0 80 work)
		thread 10 10 app
		$(waited 0 80 main\;join lock 11)
		$(ran 80 100 main)
	EOF
	assert_eq "$(folded --critical-path --comm app)" 'app;main 20|worker;work 80'
	assert_eq "$(folded --critical-path --comm worker)" 'worker;work 80'
	assert_match "$(prose)" ' 80.0% waiting for worker 11 of app, which ran \(work\)'
}

test_an_unborn_waker_gives_way_to_its_creator() {
	make_ticked <<-EOF
		thread 20 20 launcher
		$(ran 0 30 prepare)
		thread 30 30 worker
		birth 30000000 20
		$(ran 30 100 work)
		thread 10 10 app
		$(waited 0 100 main pipe 30)
	EOF
	assert_eq "$(ends)" 'worker ended - 70|launcher ended - 30'
	assert_match "$(prose)" '30.0% waiting for worker 30, which had not started'
}

# two_children BIRTH: the shell collects one after 60 ms, and the other after 100.
two_children() {
	make_ticked <<-EOF
		thread 10 10 sh
		thread 20 20 quick
		birth 1 10
		$(ran 0 60 work)
		thread 30 30 slow
		birth $(($1 * 1000000 + 1)) 10
		$(ran "$1" 100 work)
		thread 10 10 sh
		$(waited 1 60 main child 20)
		$(waited 61 100 main child 30)
	EOF
}

test_waiting_for_all_children_is_waiting_for_the_last() {
	two_children 0
	[[ $(ends) == slow* && $(ends) != *quick* ]] || fail "$(ends)"
	two_children 60
	assert_match "$(ends)" '^quick ended - 59\|slow '
}

test_what_cannot_be_followed_is_counted_by_reason() {
	make_ticked <<-EOF
		thread 20 20 server
		thread 30 30 ghost
		$(ran 0 2 main)
		thread 40 40 liar
		$(waited 700 900 main pipe 30)
		thread 10 10 app
		$(waited 0 400 main network 20)
		$(waited 400 700 main pipe 30)
		$(waited 700 800 main pipe 40)
		$(waited 800 1000 main lock) flags=1024
	EOF
	assert_eq "$(unfollowed)" 'contradicted 10|outside 40|unfinished 20|unsampled 30'
	assert_match "$(folded --critical-path)" 'app;main;\[wait:network\] 400.*ghost;\[no sample\] 300'
	assert_match "$(prose)" '40.0% waiting for server 20, which was not recorded'
	assert_match "$(prose)" '^Why: +40.0% of the path leaves .* the whole system'
	assert_match "$(sprofalyze --critical-path)" '^Unknown: +100.0% of the path'
	run sprofalyze export -t folded --critical-path
	assert_match "$err" '20.0% of the path ends in a wait that nothing ended'
}

test_a_lost_wait_is_not_taken_for_running() {
	local script

	script="thread 10 10 app"$'\n'"$(ran 0 30 main; ran 70 100 main)"
	make_ticked <<<"$script"
	assert_eq "$(unfollowed)" ''
	assert_between "$(counts .critical_path.borrowed_percent --critical-path | tr -d '[]')" 36 42
	make_ticked <<<"$script"$'\ntally since=65000000 waits_lost=1 waits_lost_weight=40000000'
	assert_match "$(unfollowed)" '^lost (3[6-9]|40)$'
}

test_a_cycle_ends() {
	make_ticked <<-EOF
		thread 10 10 app
		thread 20 20 other
		$(waited 0 100 main lock 10)
		thread 10 10 app
		$(waited 0 100 main lock 20)
	EOF
	assert_eq "$(unfollowed)" 'contradicted 100'
}

test_repeated_timeouts_lead_to_the_final_waker() {
	make_ticked <<-EOF
		thread 20 20 server
		$(ran 0 250 work)
		thread 10 10 app
		$(waited 0 100 main\;poll poll) flags=$TIMEOUT
		$(waited 100 200 main\;poll poll) flags=$TIMEOUT
		$(waited 200 250 main\;poll network 20)
		$(waited 250 300 main\;retry poll) flags=$TIMEOUT
	EOF
	assert_eq "$(ends)" 'server ended - 250|app ended poll 50'
}

test_a_device_is_not_blamed_on_what_its_kernel_thread_waited_for() {
	make_ticked <<-EOF
		thread 30 30 bystander
		$(ran 0 100 spin)
		thread 20 20 kworker/0:1
		$(waited 0 90 '[kernel]!worker_thread' other 30) end=1
		$(ran 90 100 '[kernel]!end_io')
		thread 10 10 app
		$(waited 0 100 main\;fsync file 20)
	EOF
	assert_eq "$(ends)" 'app ended file 90|kworker/0:1 ended - 10'
}

test_a_queue_for_a_lock_is_one_hop() {
	local i

	make_ticked < <(
		echo "thread 10 100 worker process=app"
		ran 0 10 work
		for ((i = 1; i < 50; i++)); do
			echo "thread 10 $((100 + i)) worker process=app"
			waited 0 $((10 * i)) take lock $((99 + i))
			ran $((10 * i)) $((10 * i + 10)) work
		done
		echo "thread 10 10 app"
		waited 0 500 take lock 149
	)
	assert_match "$(prose)" '^ 100.0% waiting for 50 worker threads of app 10, which ran \(work\)$'
}

test_a_serial_step_comes_before_the_many_small_ones() {
	local i

	make_ticked '"cpus": 4' < <(
		echo "thread 11 11 perl args=gen.pl"
		ran 0 300 generate
		echo "thread 12 12 perl args=doc.pl"
		ran 300 400 document
		echo "thread 13 13 ld"
		ran 400 1000 beside
		for ((i = 400; i < 1000; i += 20)); do
			echo "thread $i $i cc1 args=$i.c"
			ran "$i" $((i + 20)) compile
		done
		echo "thread 10 10 make"
		waited 0 300 reap child 11
		waited 300 400 reap child 12
		for ((i = 400; i < 1000; i += 20)); do
			waited "$i" $((i + 20)) jobserver poll "$i"
		done
	)
	diff -u - <(sprofalyze critical-path | sed '/^Unknown/,$d') <<-EOF
		make 10 took 1.00 s
		  40.0% it waited for a child process (reap)
		    30.0% waiting for perl gen.pl 11, which ran (generate)
		    10.0% waiting for perl doc.pl 12, which ran (document)
		  60.0% it waited for events (jobserver)
		    60.0% waiting for 30 cc1 processes, which ran (compile)

		Parallelism: 1.6 of 4 CPUs were used; for 40% of the time, little else ran
		 On path  Alone CPUs Where the path ends
		300.0 ms 100.0%  1.0 perl gen.pl 11 ran
		100.0 ms 100.0%  1.0 perl doc.pl 12 ran
		600.0 ms   0.0%  2.0 30 cc1 processes ran

	EOF
}

# make_hops ORIGIN SHIFT...
make_hops() {
	/usr/bin/python3 "$TEST_DIR/analysis/hops.py" "$@" | make_profile
}

assert_true_shares() {
	local shares

	read -ra shares < <(sprofalyze critical-path --json |
		jq -r '.ends | sort_by(.label) | map(.percent | tostring) | join(" ")')
	assert_eq "${#shares[@]}" 3
	assert_between "${shares[0]}" 7 13
	assert_between "${shares[1]}" 52 58
	assert_between "${shares[2]}" 32 38
}

test_hops_far_shorter_than_the_period_have_their_true_shares() {
	make_hops 0 1 1 1 1
	assert_true_shares
}

test_ticks_count_from_the_origin_and_thin_out_under_back_off() {
	make_hops 123456789 1 3 2 1
	assert_true_shares
}

test_a_series_is_one_path_and_other_recordings_add_up() {
	local part

	for part in 0 1; do
		OUTPUT=part$part make_ticked "\"series\": \"s\", \"part\": $part, \"offset\": $((part * 100000000))" <<-EOF
			thread 20 20 server
			$(ran 0 100 "work$part")
			thread 10 10 app
			$(waited 0 100 main pipe 20)
		EOF
	done
	assert_eq "$(folded --critical-path part1 part0 --time 50ms,)" 'server;work0 50|server;work1 100'
	OUTPUT=other make_ticked <<-EOF
		thread 20 20 server
		$(waited 0 100 nap sleep) flags=$TIMEOUT
		thread 10 10 app
		$(waited 0 100 main pipe 20)
	EOF
	assert_eq "$(ends part0 other)" 'server ended - 100|server ended sleep 100'
}

test_an_old_file_follows_long_waits_only_and_says_so() {
	local i

	make_profile < <(
		echo "describe '{\"wall\": true, \"pids\": [10]}'"
		echo "thread 20 20 server"
		ran 0 1000 work
		echo "thread 10 10 app"
		waited 0 600 main pipe 20
		for ((i = 601; i < 1000; i += 4)); do
			ran $((i - 1)) "$i" main
			echo "sample 1 main state=2 cause=5 waker=20 span=50000 weight=3000000 time=$((i + 3))000000"
		done
	)
	assert_match "$(ends)" '^server ended - 600\|app short_wait pipe (2[7-9]|3[0-2]).\|app ended'
	assert_match "$(prose)" '^Old file: .* no shared ticks'
	assert_eq "$(counts .critical_path.approximate --critical-path)" '[true]'
}

test_a_lifetime_of_centuries_is_thinned() {
	make_ticked <<<"thread 10 10 app"$'\n'"$(waited 0 4000000000000 main sleep) flags=$TIMEOUT"
	assert_between "$(counts .critical_path.ticks --critical-path | tr -d '[]')" 2000000 4000001
}

run_tests
