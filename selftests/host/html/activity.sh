# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The activity bar and the lines of a cause, against sprofalyze activity.

BAR="'#activity-note, #activity-key button'"

# activity_bar [ARGUMENT...]: what $BAR should print, sorted.
activity_bar() {
	sprofalyze activity --json "$@" | jq -r '.threads |
		(map(select(.idle)) | length) as $idle | map(select(.idle | not) |
			.seconds + .lock_seconds | .lock = .mutex | del(.mutex) | to_entries[]) |
		(map(.value) | add) as $total |
		"idle \($idle)", (group_by(.key)[] | "\(.[0].key) \(100 * (map(.value) | add) / $total)")' |
		LC_ALL=C awk '$1 == "idle" {
			print "By wall-clock" ($2 ? ", without " $2 " idle thread" ($2 > 1 ? "s" : "") : "")
			next
		}
		$2 > 0 {
			printf "|%s%% %s\n", $2 < 0.05 ? "<0.1" : sprintf("%.1f", $2),
				$1 == "runqueue" ? "waiting for a CPU" : $1
		}' | sort
}

# activity_lines CAUSE [ARGUMENT...]: each place's share of its process, time and line.
activity_lines() {
	sprofalyze activity --json "${@:2}" | jq -r --arg cause "$1" '.processes[] |
		(.seconds | add) as $total | .places[] | select(.cause == $cause) |
		"\(100 * .seconds / $total) \(1000 * .seconds) \(.line) \(.function)"' |
		LC_ALL=C awk '{ printf "%.1f%%|%.1f ms|store.c:%s|%s\n", $1, $2, $3, $4 }'
}

# The worker waits for work, and for a lock only briefly.
test_activity_bar_judges_idle_threads_in_the_selection() {
	make_ticked <<-EOF
		thread 10 12 heartbeat process=app
		$(waited 0 9000 'beat;nanosleep' sleep)
		$(ran 9000 10000 beat)
		thread 10 11 worker process=app
		$(waited 0 4000 'work;pthread_cond_wait' lock)
		$(waited 4000 4500 'work;pthread_mutex_lock' lock)
		$(waited 4500 10000 'work;pthread_cond_wait' lock)
	EOF
	out=$(browse <<-EOF
		text $BAR
		edit-link '#time=4,4.5'
		text $BAR
	EOF
	)
	expect "$out" <<-EOF
		By wall-clock, without 1 idle thread
		|90.0% sleep
		|10.0% user
		By wall-clock, without 1 idle thread
		|100.0% lock
	EOF
	activity_bar --time 4s,4.5s | expect "$(tail -n2 <<<"$out" | sort)"
}

# actor TID [PID]: the thread of the samples that follow.
actor() {
	echo "thread ${2-$1} $1 t$1 process=p${2-$1}"
}

# Each second is a scene, whose threads lie on either side of some rule for idle ones.
# shellcheck disable=SC2046
make_scenes() {
	local at

	{
		echo "# How busy a thread is, and whether it is a spare worker or only joins."
		actor 100; ran 0 1000 spin
		actor 101; ran 0 15 poll; waited 15 1000 nanosleep sleep
		actor 102; ran 0 5 poll; waited 5 1000 nanosleep sleep
		actor 103; waited 0 15 poll runqueue; waited 15 1000 nanosleep sleep
		actor 104 100; ran 0 90 job; waited 90 1000 pthread_cond_wait lock
		actor 105 100; ran 0 110 job; waited 110 1000 pthread_cond_wait lock
		actor 106 100; ran 0 50 job; waited 50 210 nanosleep sleep; waited 210 1000 epoll_wait poll
		actor 107; ran 0 190 make; waited 190 1000 wait4 child
		actor 108; ran 0 210 make; waited 210 1000 wait4 child

		echo "# Waits that are work."
		actor 200; ran 1000 2000 spin
		actor 201; waited 1000 1110 read file; waited 1110 2000 nanosleep sleep
		actor 202; waited 1000 1090 read file; waited 1090 2000 nanosleep sleep
		actor 203; waited 1001 2000 recv network 200
		actor 204; waited 1001 2000 'serve;[kernel]!__x64_sys_accept4' network 200
		actor 205; for at in 1000 1090; do waited $at $((at + 90)) read pipe 200; done
		waited 1180 2000 nanosleep sleep
		actor 206; for at in 1000 1110; do waited $at $((at + 110)) read pipe 200; done
		waited 1220 2000 nanosleep sleep

		echo "# Chains of wakers, and a shell in one."
		actor 304; waited 2000 3000 nanosleep sleep
		actor 303; waited 2000 3000 wait4 child
		actor 302; waited 2000 3000 nanosleep sleep
		actor 301; waited 2000 3000 read pipe 302
		actor 300; ran 2000 2700 spin; waited 2700 2810 read pipe 301
		waited 2810 2900 write pipe 304; waited 2900 3000 send pipe 303

		echo "# The command waits for a peer, and then through a shell."
		actor 401; waited 4000 5000 nanosleep sleep
		actor 400; waited 4000 5000 read pipe 401
		actor 402; waited 4000 4800 wait4 child 400; waited 4800 5000 nanosleep sleep
		actor 10; waited 3000 4000 connect network; waited 4000 5000 wait4 child 402
		actor 403; ran 3000 5000 spin

		echo "# Nothing runs: parked helpers stay idle, unless there are only those."
		actor 500; waited 5000 6000 nanosleep sleep
		actor 501 500; waited 5000 7000 pthread_cond_wait lock
		actor 502 500; for at in 5000 5400 5800; do waited $at $((at + 200)) nanosleep sleep; done

		echo "# A stall that begins in this scene, with a timeout."
		actor 700; ran 7000 9000 spin
		actor 701; waited 7000 7890 nanosleep sleep
		echo "$(waited 7890 7980 'get;pthread_mutex_timedlock' lock) flags=$TIMEOUT"
		waited 7980 8800 'get;pthread_mutex_timedlock' lock 700

		echo "# Stuck at the end of a long scene, though one then dies."
		actor 900; echo "sample 1 spin time=29000000000 weight=20000000000"
		actor 901; waited 9000 28500 nanosleep sleep
		echo "$(waited 28500 29000 read file) flags=$UNFINISHED"
		actor 902; waited 9000 27500 nanosleep sleep
		echo "$(waited 27500 28990 read file) flags=$UNFINISHED"
		echo "sample 1 [kernel]!do_exit time=28995000000"
	} | grep -v '^#' | make_ticked
}

UNFINISHED=1024

test_activity_bar_agrees_with_activity_on_every_rule() {
	local time i=0 times=('0,1' '1,2' '2,3' '3,4' '4,5' '5,6' '6,7' '7,7.98' '9,29.1' '0,30')

	make_scenes
	out=$(browse <<-EOF
		$(for time in "${times[@]}"; do
			printf '%s\n' "edit-link '#time=$time'" "text $BAR" 'say --'
		done)
		edit-link '#time=0,1&thread=102&thread=104'
		text $BAR
	EOF
	)
	for time in "${times[@]}"; do
		i=$((i + 1))
		echo "From and to $time"
		activity_bar --time "$time" | expect "$(part "$i" | sort)"
	done
	activity_bar --time 0,1 --tid 102,104 | expect "$(part $((i + 1)) | sort)"
}

test_activity_bar_leaves_out_the_kernel_and_sprof() {
	make_profile <<-EOF
		describe '{"wall": true, "scope": "system"}'
		thread 10 10 app
		$(ran 0 250 main)
		$(waited 250 1000 'main;read' file)
		thread 2 2 kworker
		$(ran 0 1000 '[kernel]!work') end=1
		thread 3 3 profile
		$(ran 0 1000 drain)
	EOF
	assert_match "$(sprofalyze activity)" '75% file, 25% user'
	expect "$(browse <<<"text $BAR")" <<-EOF
		By wall-clock, without 2 threads of the kernel or sprof
		|75.0% file
		|25.0% user
	EOF
}

# Two threads wait for files on two lines; a third is idle on one of them.
make_saver() {
	build_store -gdwarf-5
	profile_store <<-EOF
		thread 10 10 store
		sample 200 main@after_first;lookup@in_mix
		sample 1 main@after_second;save@after_write;[kernel]!write $(blocked file 500 700)
		thread 10 11 second process=store
		sample 1 main@after_first;[kernel]!read $(blocked file 300 700)
		thread 10 12 idle process=store
		sample 1 main@after_first;[kernel]!read $(blocked file 10)
		sample 1 main@after_first;nanosleep $(blocked sleep 690 700)
	EOF
}

test_clicking_a_cause_leads_to_its_lines() {
	make_saver
	out=$(browse <<-EOF
		click '#activity-bar' 10% 50%
		text '#cause h2, #places .break'
		say --
		text '#places [data-item]'
		say --
		edit-link '#cause=file&time=0.3,0.6'
		text '#places [data-item]'
		say --
		click '#places [data-item]'
		text '#clock [aria-pressed=true], #chosen tr:first-child .name, #source .chosen .count'
		reload
		text '#source .chosen .count'
		click '#close-cause'
		text '#cause:not([hidden])'
	EOF
	)
	part 1 | expect $'Lines: file\nstore: 800.0 ms, 80.0% of its 1.00 s'
	activity_lines file | expect "$(part 2 | cut -d'|' -f1-4)"
	assert_match "$(part 2)" "^50.0%\|500.0 ms\|store.c:$(line write)\|save\|CALL\(write\);"
	activity_lines file --time 0.3,0.6 | expect "$(part 3 | cut -d'|' -f1-4)"
	part 4 | expect "$(printf '%s\n' Wall-clock save "$(line write)" "$(line write)")"
}

test_source_is_left_out_of_a_causes_lines_too() {
	make_saver
	expect "$(browse --no-source <<-EOF
		click '#activity-key button'
		text '#places [data-item]'
	EOF
	)" <<-EOF
		50.0%|500.0 ms|store|save|
		30.0%|300.0 ms|store|main|
	EOF
}
