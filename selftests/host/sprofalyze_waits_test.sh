#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the loader makes of waits: the kinds of futexes, and repeated timeouts.

. "$(dirname "$0")/analysis/common.sh"

LIBC=/usr/lib/libc.so.6
FUTEX='[kernel]!__x64_sys_futex;[kernel]!futex_wait'
POLL="main;transfer;$LIBC!poll;[kernel]!__x64_sys_poll"
EPOLL="main;loop;$LIBC!epoll_wait;[kernel]!__x64_sys_epoll_wait"
BEAT="beat;$LIBC!pthread_cond_timedwait;$FUTEX"
TIMEOUT=flags=$((32 + 256))
UNFINISHED=flags=1024

with_ticks() {
	{
		echo "describe '{\"wall\": true, \"ticks\": {\"seed\": \"1\", \"period\": 1000000, \"shift\": 1, \"origin\": 0}}'"
		cat
	} | make_profile
}

# timeouts STACK CAUSE COUNT: of a second each, from time 0.
timeouts() {
	local i

	for ((i = 1; i <= $3; i++)); do
		echo "sample 1 $1 $(blocked "$2" 1000 "${i}000") $TIMEOUT"
	done
}

# endings TID: the milliseconds of its blocked waits, by cause and waker.
endings() {
	sprofalyze export -t jsonl --wall --tid "$1" | jq -rs '
		map(select(.waker) | [.cause, .waker.thread // .waker.kind, .span_ns / 1e6]) |
		group_by(.[:2]) | map("\(.[0][0]) \(.[0][1]) \(map(.[2]) | add)") | join("|")'
}

# kind FRAMES [KEY=VALUE...]: the marker that a futex wait below them gets.
kind() {
	with_ticks <<<"sample 1 'main;$1;$FUTEX' $(blocked lock 10) ${*:2}"
	folded --wall | sed 's/.*\[wait:\(.*\)\].*/\1/'
}

test_functions_tell_what_a_futex_is_for() {
	local want frames

	while read -r want frames; do
		assert_eq "$(kind "$frames") $frames" "$want $frames"
	done <<-'EOF'
		lock pthread_mutex_lock;+0x10
		lock __pthread_rwlock_wrlock
		lock pthread_cond_wait;__pthread_mutex_cond_lock
		condition pthread_cond_wait;+0x10
		condition pthread_once;init;sem_wait
		join _ZNSt6thread4joinEv;+0x10
		lock _ZN3std3sys4sync5mutex5futex5Mutex14lock_contended17h0123456789abcdefE;syscall
		condition runtime.stopm;runtime.notesleep;runtime.futexsleep
		lock _ZN13ObjectMonitor5enterEP10JavaThread;_ZN2os13PlatformEvent4parkEv;pthread_cond_wait
		futex Unsafe_Park;pthread_cond_wait
		condition uv_cond_wait;pthread_cond_wait
		gil take_gil;pthread_cond_timedwait
		gil /usr/bin/python3.11!+0x10;pthread_cond_timedwait
		futex PyThread_acquire_lock_timed;sem_wait
		futex syscall
	EOF
}

test_flags_tell_only_where_functions_do_not() {
	assert_eq "$(kind syscall flags=8192)" lock
	assert_eq "$(kind syscall flags=16384)" join
	assert_eq "$(kind syscall flags=4096)" join
	assert_eq "$(kind pthread_cond_wait flags=8192)" condition
}

test_timeouts_belong_to_the_wake_up_that_ends_them() {
	with_ticks <<-EOF
		thread 5 5 server born=1
		thread 10 10 curl born=2
		$(timeouts "$POLL" poll 6)
		sample 1 $POLL $(blocked network 500 6500) waker=5
	EOF
	assert_eq "$(endings 10)" 'network server 6500'
	assert_match "$(folded --wall)" '^[^|]*\[wait:network\] 6500$'
}

test_an_alarm_does_not_end_a_wait_for_a_row_lock() {
	with_ticks <<-EOF
		thread 11 11 holder born=2
		thread 10 10 postgres born=1
		$(timeouts "$EPOLL" poll 1)
		sample 1 $EPOLL $(blocked poll 5000 6000) waker=11
		sample 1 main;read_command $(blocked network 100 6100) $UNFINISHED
	EOF
	assert_eq "$(endings 10)" 'network nobody 100|poll holder 6000'
}

test_a_heartbeat_keeps_its_timeouts() {
	with_ticks <<-EOF
		thread 10 10 app
		thread 10 11 stopped process=app
		$(timeouts "$BEAT" lock 5)
		sample 1 $BEAT $(blocked lock 500 5500) waker=10
		thread 10 12 sleeper process=app
		$(timeouts 'beat;nanosleep' sleep 5)
		sample 1 beat;nanosleep $(blocked sleep 500 5500) waker=10
		sample 1 elsewhere $(blocked pipe 100 5600)
	EOF
	assert_eq "$(endings 11)" 'lock app 500|lock interrupt 5000'
	assert_eq "$(endings 12)" 'pipe nobody 100|sleep app 500|sleep interrupt 5000'
}

test_a_timeout_that_led_to_work_stays_one() {
	with_ticks <<-EOF
		thread 5 5 server
		thread 10 10 works
		$(timeouts "$POLL" poll 2)
		sample 100 main;work
		sample 1 $POLL $(blocked network 500 2600) waker=5
		thread 11 11 wakes
		$(timeouts "$POLL" poll 2)
		sample 1 $POLL $(blocked network 500 2600) waker=5
		thread 12 12 woken
		sample 1 main $(blocked pipe 2050) waker=11
	EOF
	assert_eq "$(endings 10)" 'network server 500|poll interrupt 2000'
	assert_eq "$(endings 11)" 'network server 500|poll interrupt 2000'
}

test_an_idle_server_did_not_wait_for_its_one_client() {
	local tid

	with_ticks <<-EOF
		thread 5 5 client born=5
		thread 10 10 older born=1
		$(timeouts "$POLL" poll 60)
		sample 1 $POLL $(blocked network 500 60500) waker=5
		thread 11 11 event-loop born=9
		$(timeouts "$EPOLL" poll 60)
		sample 1 $EPOLL $(blocked network 500 60500) waker=5
		thread 12 12 idles-again born=9
		$(timeouts "$POLL" poll 60)
		sample 1 $POLL $(blocked network 500 60500) waker=5
		sample 1 $POLL $(blocked poll 100 60600) $UNFINISHED
	EOF
	for tid in 10 11 12; do
		assert_match "$(endings "$tid")" '^network client 500\|poll interrupt 60000'
	done
}

test_an_event_loop_that_sent_a_request_waits_for_the_reply() {
	with_ticks <<-EOF
		thread 10 10 node born=1
		thread 11 11 backend born=2
		sample 1 main;recv $(blocked network 1) waker=10 time=0
		thread 10 10 node born=1
		$(timeouts "$EPOLL" poll 3)
		sample 1 $EPOLL $(blocked network 500 3500) waker=11
	EOF
	assert_eq "$(endings 10)" 'network backend 3500'
}

run_tests
