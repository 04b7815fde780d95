#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Sums of files from several hosts, and of the files of one series.

. "$(dirname "$0")/analysis/common.sh"

# PID 10 is on both hosts, whose kernels and builds differ. The one address in
# the program is scan() on db1, and sort() on db2.
make_fleet() {
	make_profile db1.out <<-EOF
		describe '{"host": "db1", "kernel": "6.1.0", "cpus": 2, "scope": "system"}'
		object /bin/app build_id=aa
		object [kernel] build_id=01
		function /bin/app scan start=4096 size=16
		function [kernel] read size=100
		thread 10 10 app
		sample 30 main;scan:4100
		sample 10 main;[kernel]!read
		tally idle=60 idle_weight=60000000 time=100000000
	EOF
	make_profile db2.out <<-EOF
		describe '{"host": "db2", "kernel": "6.12.0", "cpus": 4, "scope": "system"}'
		object /bin/app build_id=bb
		object [kernel] build_id=02
		function /bin/app sort start=4096 size=16
		function [kernel] read size=120
		thread 10 10 app
		sample 20 main;sort:4100
		sample 25 main;[kernel]!read
		warn 'the disk is slow'
		tally idle=5 idle_weight=5000000 time=50000000
	EOF
}

# shown VIEW FILTER [ARGUMENT...]: the view's JSON, through jq and without quotes.
shown() {
	sprofalyze "$1" --json "${@:3}" | jq -c "$2" | tr -d '"'
}

test_one_pid_on_two_hosts_is_two_processes() {
	make_fleet
	assert_eq "$(shown threads '[.processes[] | [.host, .pid, .samples]]' db?.out)" \
		"[[db2,10,45],[db1,10,40]]"
	assert_eq "$(shown threads '[.threads[].host]' db?.out)" "[db2,db1]"
	assert_eq "$(shown threads '[.cpus[] | [.host, .cpu]]' db?.out)" "[[db1,0],[db2,0]]"
	assert_match "$(sprofalyze db?.out)" '^Process: +app \(2 processes on 2 hosts\)'
	assert_eq "$(sprofalyze export -t speedscope db?.out | jq -r '.profiles[].name')" \
		"$(printf 'app (TID 10) of app (PID 10) on %s\n' db2 db1)"
	assert_eq "$(shown threads '[.processes[].samples]' db1.out db1.out)" "[80]"
}

test_hosts_have_their_own_time_and_kernel() {
	make_fleet
	assert_eq "$(shown threads '[.hosts[] | [.host, .release, .cpu_count, .samples, .idle_weight / 1e6]]' db?.out)" \
		"[[db2,6.12.0,4,45,5],[db1,6.1.0,2,40,60]]"
	run sprofalyze threads db?.out
	assert_match "$out" '^Hosts: +db1, db2;'
	assert_match "$out" ' 45\.0 ms .* 90% +5\.0+ ms +4 db2 +6\.12\.0$'
	assert_match "$out" ' 40\.0 ms .* 40% +db1 +10 app +1$'
}

test_each_build_has_its_own_names_and_like_functions_are_one_row() {
	make_fleet
	assert_eq "$(sprofalyze -d db?.out | tr '\t\n' ' |')" "app read 35|app scan 30|app sort 20|"
	assert_eq "$(shown callers '[.callers[], .functions[] | [.function, .samples]]' read -i db1.out -i db2.out)" \
		"[[main,35],[read,35]]"
	assert_eq "$(shown info '[.objects[].build_id] | sort' db?.out)" "[01,02,aa,bb]"
}

test_unnamed_functions_of_two_builds_stay_apart() {
	local build

	for build in aa bb; do
		make_profile "$build.out" <<-EOF
			object /bin/app build_id=$build
			sample 5 main;+4096
		EOF
	done
	assert_eq "$(shown report '[.functions[].total_samples]' aa.out bb.out)" "[5,5,10]"
}

test_namesakes_in_one_build_stay_apart() {
	make_profile old.out <<-EOF
		object /bin/app build_id=aa
		function /bin/app init start=4096 size=16
		sample 7 init:4096
	EOF
	make_profile new.out <<-EOF
		object /bin/app build_id=bb
		function /bin/app init start=4096 size=16
		sample 5 init:4096
		segment
		object /bin/app build_id=bb
		function /bin/app init start=8192 size=16
		sample 3 init:8192
	EOF
	assert_eq "$(shown report '[.functions[].self_samples]' old.out new.out)" "[7,5,3]"
	assert_eq "$(folded old.out new.out)" \
		"app;init (0x1000, build aa) 7|app;init (0x1000, build bb) 5|app;init (0x2000) 3"
}

test_host_filter_gives_what_those_files_alone_give() {
	local view

	make_fleet
	cat db2.out db1.out >both.out
	for view in report tree threads; do
		assert_eq "$(sprofalyze "$view" --json --host db1 db2.out db1.out)" \
			"$(sprofalyze "$view" --json db1.out)"
	done
	assert_eq "$(counts .samples,.idle --host '*2' both.out)" "[45,5]"
	assert_eq "$(counts .samples,.idle --host db1 --host db2 db?.out)" "[85,65]"
}

test_a_host_that_is_not_there_is_named_with_those_that_are() {
	make_fleet
	refused 1 "no recording is from 'web', only from: db1, db2" --host web db?.out
	run sprofalyze --host web --host db1 db?.out
	assert_match "$status:$err" "^0:.*warning: .*no recording is from 'web'"
	refused 1 "no recording after the change" diff --host db1 db1.out db2.out
	refused 1 "no recording before the change" export -t svg --host db2 db1.out db2.out
	refused 2 "leave --host out" top --host db1 db1.out
}

test_diff_compares_one_hosts_runs() {
	make_fleet
	cp db1.out later1.out
	cp db2.out later2.out
	assert_eq "$(shown diff '[.before, .after | map(.file)]' --host db2 db?.out -r later?.out)" \
		"[[db2.out],[later2.out]]"
}

test_exports_label_samples_with_their_host() {
	make_fleet
	assert_eq "$(sprofalyze export -t jsonl db?.out | jq -r .host | uniq -c | xargs)" "40 db1 45 db2"
}

test_a_host_without_the_event_gets_a_warning() {
	make_fleet
	make_profile odd.out <<-EOF
		describe '{"host": "odd", "events": [{"name": "faults", "period": 1}]}'
		sample 9 main weight=1
	EOF
	run sprofalyze -d db1.out odd.out
	assert_match "$err" "'timer' is missing from 1 of the 2 recordings, such as odd.out on odd"
}

test_a_hosts_name_stays_text() {
	make_fleet
	make_profile odd.out <<-'EOF'
		describe '{"host": "\u001b[2J%s", "kernel": "\u001b[1m"}'
		sample 9 main
	EOF
	run sprofalyze threads db1.out odd.out
	assert_match "$out" '\\x1b\[2J%s +\\x1b\[1m$'
	[[ $out != *$'\e'* ]]
}

# Three files of 100 ms each, in which first(), second() and third() run. A mark
# has the time of the sample before it.
make_series() {
	local names=(first second third) i

	for i in 0 1 2; do
		make_profile "part$i.out" <<-EOF
			describe '{"series": "${1-s}", "started": $((10 ** 18 + i * 10 ** 8))}'
			thread 10 10 app
			sample 50 main;${names[i]}
			mark half$i
			sample 50 main;${names[i]}
		EOF
	done
}

test_a_series_in_any_order_has_one_clock() {
	local files=(part2.out part0.out part1.out)

	make_series
	assert_eq "$(counts '.samples,.duration,.warnings' "${files[@]}")" "[300,0.3,[]]"
	assert_eq "$(folded --time 180.5ms,230.5ms "${files[@]}")" "app;main;second 20|app;main;third 30"
	assert_eq "$(folded --time half0,half1 "${files[@]}")" "app;main;first 51|app;main;second 49"
	assert_eq "$(sprofalyze export -t jsonl "${files[@]}" | jq -s 'map(.time_ns / 1e6) == [range(1; 301)]')" true
	assert_eq "$(folded --time ,30.5ms part2.out part1.out)" "app;main;second 30"
	assert_match "$(sprofalyze info part?.out)" '^Files: +3 of a series, from part0.out to part2.out$'
}

# make_stepped_series [KEY]: five parts of 100 ms. The wall clock goes back an hour
# before the third, and forward two before the fifth. KEY gets their true offsets.
make_stepped_series() {
	local steps=(0 0 -1 -1 1) i step

	for i in 0 1 2 3 4; do
		step=${steps[i]}
		make_profile "$((step + 1))-$i.out" <<-EOF
			describe '{"series": "s", "part": $((i + 1)), "${1-unused}": $((i * 10 ** 8))}'
			describe '{"started": $((10 ** 18 + i * 10 ** 8 + step * 3600 * 10 ** 9))}'
			sample 100 part$((i + 1))
		EOF
	done
}

test_a_series_keeps_its_order_when_the_wall_clock_steps() {
	local key

	for key in offset unused; do
		make_stepped_series "$key"
		assert_eq "$(counts '.warnings[], (.recordings[] | .description.part, .time)' ./*.out)" \
			"[1,0,2,0.1,3,0.2,4,0.3,5,0.4]"
		assert_eq "$(folded --time 180.5ms,230.5ms ./*.out)" "app;part2 20|app;part3 30"
		assert_match "$(sprofalyze info ./*.out)" '^Files: +5 of a series, from ./1-0.out to ./2-4.out$'
	done
}

test_offsets_bridge_a_missing_part_across_a_step() {
	make_stepped_series offset
	assert_eq "$(counts '.warnings[], .recordings[].time' 2-4.out 0-2.out 1-0.out)" "[0,0.2,0.4]"
	make_stepped_series
	assert_match "$(counts '.warnings[], .recordings[].time' 0-2.out 1-0.out)" 'clock was set back.*",0,0.1]$'
}

test_other_series_and_compared_files_keep_their_own_clocks() {
	make_series other
	mv part1.out other.out
	make_series
	assert_eq "$(folded --time ,30.5ms part0.out other.out)" "app;main;first 30|app;main;second 30"
	assert_eq "$(shown diff '[.before[], .after[] | .duration]' --time ,30ms part0.out part1.out)" "[0.03,0.03]"
}

test_a_stretch_given_twice_gets_a_warning() {
	make_series
	cp part1.out copy.out
	run sprofalyze part?.out copy.out
	assert_match "$err" 'part1.out and copy.out overlap in time'
}

test_a_wait_reaches_back_into_earlier_files_of_its_series() {
	make_profile part0.out <<-EOF
		describe '{"wall": true, "series": "s", "started": $((10 ** 18))}'
		sample 100 main;work
	EOF
	make_profile part1.out <<-EOF
		describe '{"wall": true, "series": "s", "started": $((10 ** 18 + 10 ** 8))}'
		thread 10 11 app
		sample 1 main;nap $(blocked sleep 90 10)
	EOF
	assert_eq "$(counts .weight --wall --tid 11 --time ,50ms part?.out)" '[30000000]'
	assert_eq "$(counts .weight --wall --tid 11 --time 100ms, part?.out)" '[10000000]'
	assert_eq "$(counts .weight --wall part1.out)" '[90000000]'
}

run_tests
