# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Profiles with shared ticks, after common.sh. Times are in ms.

# The flags of a wait that a timer ended.
TIMEOUT=288

# make_ticked [JSON_MEMBERS] <SCRIPT: of the command with PID 10, into $OUTPUT.
make_ticked() {
	local ticks='"ticks": {"seed": "5eed", "period": 1000000, "shift": 1, "origin": 0}'

	{
		echo "describe '{\"wall\": true, \"pids\": [10], $ticks${1:+, $1}}'"
		cat
	} | make_profile "${OUTPUT-profile.stat.out}"
}

# ran FROM UNTIL STACK
ran() {
	echo "sample $(($2 - $1)) $3 time=$((($1 + 1) * 1000000 - 1))"
}

# waited FROM UNTIL STACK CAUSE [WAKER]
waited() {
	echo "sample 1 $3 $(blocked "$4" $(($2 - $1)) "$2")${5:+ waker=$5}"
}

# make_request [JSON_MEMBERS]: curl asks a server, whose query waits for a sleeper's lock.
make_request() {
	make_ticked "$@" <<-EOF
		thread 40 40 bystander
		$(ran 0 1000 spin)
		thread 31 31 db
		$(waited 0 800 'run;pg_sleep;WaitLatch' sleep) flags=$TIMEOUT
		thread 30 30 db
		$(waited 0 800 'update;XactLockTableWait;LockAcquire;+0x40;WaitLatch;epoll_wait' poll 31)
		thread 20 20 server
		$(waited 0 800 'handle;recv' network 30)
		$(ran 800 1000 'handle;render')
		thread 10 10 curl
		$(ran 0 100 'main;parse')
		$(waited 100 1000 'main;fetch' network 20)
	EOF
}
