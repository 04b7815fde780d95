#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The pprof export, against the rules and limits of Parca and Pyroscope.

# shellcheck source=selftests/host/export/common.sh
. "$(dirname "$0")/export/common.sh"

# broken STORE: the rules that ./out breaks.
broken() {
	/usr/bin/python3 "$TEST_DIR/export/store_rules.py" "$1" out | paste -sd'|'
}

# rows FILTER: of jq, on the array of the rows in ./out.
rows() {
	/usr/bin/python3 "$TEST_DIR/export/store_rules.py" rows out | jq -scr "
		def sums(key): group_by(key) | map([(.[0] | key), (map(.weight) | add / 1e6)]); $1"
}

# export_out [ARGUMENT...]: leaves the warnings in $err.
export_out() {
	run sprofalyze export -t pprof -o out "$@"
	assert_eq "$status" 0
}

test_parca_accepts_every_kind_of_profile() {
	local file

	make_machine
	export_out --pid 20 --wall
	assert_eq "$(broken parca)" ""
	make_lines
	export_out --inline
	assert_eq "$(broken parca)" ""
	for file in "$TEST_DIR"/data/{timer,calls,counter,probe,node,python}.out; do
		export_out "$file"
		assert_eq "${file##*/}: $(broken parca)$(broken pyroscope)" "${file##*/}: "
	done
}

test_an_events_name_is_one_word() {
	make_profile <<-'EOF'
		describe '{"events": [{"name": "page-faults", "unit": "count", "period": 1}, {"name": "block:block_rq_issue", "unit": "count", "period": 1}]}'
		sample 3 main weight=1
		sample 2 main weight=1 event=1
	EOF
	export_out
	assert_eq "$(broken pyroscope)" ""
	assert_match "$(pprof -top -unit=minimum -sample_index=page_faults out)" 'of 3 total'
	export_out -e block:block_rq_issue
	assert_match "$(pprof -top out)" '^Type: block_block_rq_issue$'
}

# 18,000 stacks of 1 ms each, in 6,000 threads. A third are under "left". They end in
# ten functions equally often. One more stack has 500 ms.
make_busy_machine() {
	awk 'BEGIN {
		print "thread 1 1 web"
		print "sample 500 main;hot"
		for (i = 0; i < 18000; i++) {
			if (i % 3 == 0)
				print "thread", i / 3 + 2, i / 3 + 2, (i % 2 ? "web" : "db")
			printf "sample 1 main;%s;a%d;b%d;leaf%d\n", (i % 3 ? "right" : "left"),
				i / 130, i % 130, i % 10
		}
	}' | make_profile
}

test_a_busy_machine_fits_pyroscope_with_its_totals() {
	make_busy_machine
	export_out
	assert_eq "$(broken pyroscope)" "at most 16,000 rows|at most 5,000 series"
	export_out --fit
	assert_eq "$(broken pyroscope)$(broken parca)" ""
	assert_match "$err" 'rare call stacks, which are thinned .* rows stand for 18001$'
	assert_match "$(pprof -comments out)" 'rows stand for 18001$'
	assert_match "$(pprof -top out)" 'of 18500000000ns total'
	assert_eq "$(rows '(map(.count) | add), sums(.labels.process), (map(.labels | keys) | unique),
		sums(.stack[-1])[:2], (sums(.stack[-1])[1:] | map(.[1]) | unique)' | paste -sd' ')" \
		'18500 [["db",9000],["web",9500]] [["host","process"]] [["hot",500],["leaf0",1800]] [1800]'
}

# Neighbours in the tree are drawn from, so each of the 20 lists of a process and a
# function has one group that is partly left and partly right.
test_thinning_keeps_the_shares_of_callers() {
	make_busy_machine
	export_out --max-rows 500
	assert_between "$(rows length)" 400 500
	assert_between "$(rows 'map(select(.stack[1] == "left").weight) | add / 1e6')" 5700 6300
	mv out first
	export_out --max-rows 500
	cmp first out
}

test_a_row_is_drawn_in_proportion_to_its_weight() {
	awk 'BEGIN { for (i = 0; i < 1000; i++)
		printf "sample 1 rare;f%d\nsample 3 common;f%d\n", i, i }' | make_profile
	export_out --max-rows 1000
	assert_eq "$(rows '[length, (map(.weight) | unique)]')" '[1000,[4000000]]'
	# 250, within four standard deviations. The draws are the same in every run.
	assert_between "$(rows 'map(select(.stack[0] == "rare")) | length')" 195 305
}

test_rare_functions_are_thinned_last_and_that_is_said() {
	{
		echo 'sample 100 main;hot'
		seq -f 'sample 1 main;f%g' 100
	} | make_profile
	export_out --max-rows 20
	assert_match "$err" ' (49[.0-9]*|50)% of the total is in rare functions'
	assert_eq "$(rows '[length <= 20, (map(.weight) | add / 1e6), sums(.stack[-1])[-1]]')" \
		'[true,200,["hot",100]]'
}

test_the_size_is_limited_before_compression() {
	seq -f "sample 1 main;$(printf 'x%.0s' {1..1000})%g" 5000 | make_profile
	export_out
	assert_eq "$(broken pyroscope)" "at most 4 MiB|within one burst of 2 MiB"
	export_out --fit
	assert_eq "$(broken pyroscope) $(rows 'map(.weight) | add / 1e6')" " 5000"
	export_out --max-size 20K
	assert_between "$(zcat out | wc -c)" 10240 20480
	refused 1 'with one row for each series, .* raise --max-size' export -t pprof --max-size 1K
}

test_the_lightest_series_become_one() {
	make_profile <<-EOF
		thread 1 1 cron
		sample 1 main
		thread 2 2 db cgroup=/$(printf 'é%.0s' {1..1500})
		sample 5 main
		thread 3 3 sh cgroup=/user
		sample 2 main
		thread 4 4 web
		sample 6 main
		thread 4 5 worker process=web
		sample 6 main
	EOF
	export_out --max-series 3
	assert_match "$err" ' 15% of the total is in the 2 lightest series'
	assert_eq "$(broken pyroscope)" ""
	assert_eq "$(rows 'sums(.labels | [.host, .process, .cgroup[:2]])')" \
		'[[["synthetic","[other]",null],3],[["synthetic","db","/é"],5],[["synthetic","web",null],12]]'
}

test_a_stack_that_is_too_deep_keeps_both_ends() {
	make_profile <<<"sample 1 main;$(printf 'again;%.0s' {1..1200})leaf"
	export_out --fit
	assert_match "$err" '100% of the total is on stacks of over 1000 frames'
	assert_eq "$(rows '.[0].stack | [length, .[0], .[-1], (. - ["again"])[1]]')" \
		'[1000,"main","leaf","[elided]"]'
}

test_what_fits_keeps_its_addresses_and_what_does_not_its_lines() {
	build_store -O2
	profile_store <<-EOF
		sample 7 main@after_first;lookup@in_mix
		sample 3 main@after_second;lookup@in_mix
		sample 1 main@after_second;save@in_save
	EOF
	export_out --fit --inline
	assert_eq "$err" ""
	assert_match "$(pprof -raw out)" " 0x$(nm store | sed -n 's/^0*\(.*\) . in_mix/\1/p') "
	export_out --max-rows 2 --inline
	assert_eq "$(broken parca)" ""
	assert_match "$(pprof -top -lines out)" "^ *10000000ns .* mix .*store.c:$(line mix) \(inline\)"
}

test_limits_are_checked() {
	make_machine
	refused 2 '--max-rows takes a whole number, from 1' export -t pprof --max-rows 0
	refused 2 '--max-series takes a whole number' export -t pprof --max-series many
	refused 2 '--max-size: ' export -t pprof --max-size big
	refused 2 'only for -t pprof' export -t folded --fit
	export_out --fit --pid 99
	assert_eq "$(broken parca)$(rows length)" 0
}

run_tests
