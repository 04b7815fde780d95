#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The critical path through real programs, which say for themselves what took how long.
# shellcheck disable=SC2016

. "$(dirname "$(realpath "$0")")/lib.sh"

export LC_ALL=C

# on_path LABEL: the seconds that end in the processes so labelled.
on_path() {
	jq --arg name "$1" '[.ends[] | select(.label == $name).seconds] | add' path.json
}

test_serial_steps_of_a_parallel_build_come_first_by_name() {
	echo 'my $end = time + 4; 1 while time < $end' >gen.pl
	echo 1 >part.pl
	cat >Makefile <<-'EOF'
		all: a b c d e f; sleep 2
		a b c d e f: generated; perl part.pl
		generated: ; perl gen.pl
	EOF
	# Only a first run would read the programs from disk.
	make -s a -o generated
	profile record -- make -s -j4
	sprofalyze critical-path | tee text
	sprofalyze critical-path --json >path.json
	assert_match "$(grep -m1 ', which' text)" 'waiting for perl gen.pl [0-9]+, which ran'
	assert_eq "$(jq -r '.ends[:2] | map(.label | sub(" 2$"; "")) | join(",")' path.json)" 'perl gen.pl,sleep'
	assert_between "$(on_path 'perl gen.pl')" 2.9 6
	assert_between "$(jq '.ends[1].alone_seconds' path.json)" 1.9 2.2
}

# The client polls with a timeout, as curl does. The holder keeps its lock until the
# server has wanted it for 3 s.
test_a_request_leads_through_its_server_to_the_holder_of_a_lock() {
	local holder server queued

	cat >holder.pl <<-'EOF'
		open LOCK, ">lock"; flock LOCK, 2; open HELD, ">held";
		select undef, undef, undef, 0.05 until `cat /proc/locks` =~ /->/;
		sleep 3; flock LOCK, 8;
	EOF
	cat >server.pl <<-'EOF'
		socket S, 2, 1, 0; bind S, pack "S n C4 x8", 2, 8019, 127, 0, 0, 1 or die; listen S, 1;
		open READY, ">ready"; accept C, S; sysread C, $_, 1;
		open LOCK, "lock"; flock LOCK, 2; syswrite C, "!"; sysread C, $_, 1;
	EOF
	cat >client.pl <<-'EOF'
		socket S, 2, 1, 0; connect S, pack "S n C4 x8", 2, 8019, 127, 0, 0, 1 or die;
		syswrite S, "?"; vec($wanted, fileno S, 1) = 1;
		1 until select $ready = $wanted, undef, undef, 0.7;
	EOF
	perl holder.pl &
	holder=$!
	await test -e held
	perl server.pl &
	server=$!
	await test -e ready
	start --wall
	perl client.pl &
	wait "$!"
	profile stop
	sprofalyze critical-path --pid "$!" | tee text
	sprofalyze critical-path --pid "$!" --json >path.json
	assert_match "$(grep -A4 -w "waiting for perl.* $server" text)" "waiting for perl.* $holder, which slept"
	# After each timeout the client itself is the path, for as long as it waits for a CPU.
	queued=$(jq '[.ends[] | select(.cause == "runqueue").seconds] | add // 0' path.json)
	assert_between "$(jq --argjson pid "$holder" '[.ends[] |
		select(.threads[0].pid == $pid and .cause == "sleep").seconds] | add' path.json)" \
		"$(calc "2.95 - $queued")" 3.3
}

run_tests
