#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# tree, callers and threads.

. "$(dirname "$0")/analysis/common.sh"

make_calls() {
	make_profile <<-EOF
		sample 40 main;load;parse;/lib/libc.so.6!malloc
		sample 10 main;load;parse
		sample 20 main;save;/lib/libc.so.6!malloc
		sample 25 main;save
		sample 5 main
	EOF
}

make_recursion() {
	make_profile <<-EOF
		sample 50 main;expr;term;expr;term;number
		sample 30 main;expr;expr;expr
		sample 20 main;expr;term
	EOF
}

# 100 ms of work on two of three CPUs, within 130 ms, and a wait.
make_system() {
	make_profile <<-EOF
		describe '{"scope": "system", "wall": true}'
		thread 10 10 sh
		sample 5 main;[kernel]!execve
		thread 10 10 db
		sample 35 main;query
		thread 10 11 writer process=db
		sample 10 main;flush;[kernel]!write
		sample 20 main;flush;[kernel]!write cpu=1
		sample 1 main;flush;[kernel]!write $(blocked file 100) cpu=1
		thread 20 20 job born=1
		sample 20 main;work cpu=1
		thread 20 20 job born=2
		sample 10 main;work cpu=1
		tally cpu=0 since=0 time=100000000 idle_weight=50000000
		tally cpu=1 since=0 time=100000000 idle_weight=50000000
		tally cpu=2 since=0 time=100000000 idle_weight=100000000
	EOF
}

# body VIEW [ARGUMENT...]: what follows the summary.
body() {
	sprofalyze "$@" | sed '1,/^$/d'
}

# Each node as "PATH TOTAL SELF", with the path rebuilt from the parents.
paths() {
	sprofalyze tree --json "$@" | jq -r '.nodes as $all |
		def path: if .parent then ($all[.parent] | path) + ";" + .function else .process end;
		[.nodes[] | "\(path) \(.total_samples) \(.self_samples)"] | join("|")'
}

# wings NAME [ARGUMENT...]: "CALLERS > TOTAL SELF > CALLEES".
wings() {
	sprofalyze callers --json "$@" | jq -r '
		def list: map("\(.function) \(.samples)") | join(", ");
		"\(.callers | list) > \(.total_samples) \(.self_samples) > \(.callees | list)"'
}

test_the_tree_indents_at_forks_heaviest_first() {
	make_calls
	assert_eq "$(body tree)" " total   self function, then what it calls
100.0%        Process app
100.0%   5.0% main  [app]
 50.0%        |-load
 50.0%  10.0% | parse
 40.0%  40.0% | malloc  [libc.so.6]
 45.0%  25.0% \`-save
 20.0%  20.0%   malloc  [libc.so.6]"
}

test_the_reversed_tree_divides_self_time_among_callers() {
	make_calls
	assert_eq "$(body tree --reverse -p 12)" "  self function, then its callers
100.0% Process app
 60.0% |-malloc  [libc.so.6]
 40.0% | |-parse  [app]
 40.0% | | load
 40.0% | | main
 20.0% | \`-save  [app]
 20.0% |   main
 25.0% |-save  [app]
 25.0% | main
 15.0% \`-(2 under 12%)"
}

test_folding_erases_loops_and_keeps_self_time() {
	make_recursion
	assert_match "$(sprofalyze tree)" '^Hint: .*--fold-recursion'
	assert_eq "$(paths --fold-recursion)" \
		"app 100 0|app;main 100 0|app;main;expr 100 30|app;main;expr;term 70 20|app;main;expr;term;number 50 50"
	assert_eq "$(paths --fold-recursion --reverse -p 40)" \
		"app 100 0|app;number 50 50|app;number;term 50 0|app;number;term;expr 50 0|app;number;term;expr;main 50 0"
}

test_a_deep_and_bushy_tree_stays_readable() {
	local stack=main i

	for i in {1..60}; do
		stack+=";level_$i"
		echo "sample 1 $stack;leaf"
	done | make_profile
	sprofalyze tree -p 0 >shown
	assert_between "$(wc -L <shown)" 1 80
	assert_eq "$(grep -c ' +[0-9]* .*level_[56][0-9]$' shown)" 11

	make_profile <<<"sample 3 main$(printf ';f%.0s' {1..10000})"
	assert_eq "$(sprofalyze tree --json --reverse | jq '.nodes[-1].depth')" 10001
	assert_eq "$(paths --fold-recursion)" "app 3 0|app;main 3 0|app;main;f 3 3"
	assert_eq "$(wings f)" "main 3, f 3 > 3 3 > f 3"
}

test_callers_come_from_stacks_and_not_from_proportions() {
	make_calls
	assert_eq "$(wings malloc)" "parse 40, save 20 > 60 60 > "
	assert_eq "$(wings main)" "null 100 > 100 5 > load 50, save 45"
	assert_eq "$(wings malloc --ignore load)" "save 20 > 20 20 > "
	assert_eq "$(body callers parse)" "        of all  of it samples function object
Callers  50.0% 100.0%      50 load     app

======>  50.0% 100.0%      50 parse    app
         10.0%  20.0%      10 (self)

Callees  40.0%  80.0%      40 malloc   libc.so.6"
}

test_a_recursive_call_counts_once_a_sample() {
	make_recursion
	assert_eq "$(wings expr)" "main 100, term 50, expr 30 > 100 30 > term 70, expr 30"
	assert_match "$(sprofalyze callers expr)" '^Overlap: +80.0%'
}

test_a_function_and_its_clones_are_one() {
	make_profile <<-EOF
		sample 7 main;f;f.cold;abort
		sample 3 main;f
	EOF
	assert_eq "$(wings f)" "main 10 > 10 3 > abort 7"
	assert_match "$(sprofalyze callers f)" '^Matches: +2 functions'
}

test_callers_of_a_line_leave_out_the_rest_of_its_function() {
	build_store -O2
	profile_store <<-EOF
		sample 50 main@after_first;lookup@in_mix
		sample 20 main@after_first;lookup@in_lookup
		sample 30 main@after_second;save@in_save
	EOF
	assert_eq "$(wings "store.c:$(line 'first call')")" "null 70 > 70 0 > lookup 70"
	assert_eq "$(wings "src/store.c:$(line mix)")" "main 50 > 50 50 > "
	assert_eq "$(wings "store.c:$(line 'call mix')" --inline)" "lookup 50 > 50 0 > mix (inlined) 50"
	assert_eq "$(wings hash --inline)" "lookup 50 > 50 0 > mix (inlined) 50"
	assert_match "$(paths --inline)" 'lookup;hash \(inlined\);mix \(inlined\) 50 50'
	assert_match "$(sprofalyze callers "store.c:$(line mix)")" '^Line: .*LABEL\(in_mix\)'

	refused 1 "nearest are $(line mix) and $(line 'call mix')" callers "store.c:$(($(line mix) + 1))"
	refused 1 "did you mean 'store.c'" callers "tore.c:$(line mix)"
}

test_callers_says_what_is_wrong_with_a_name() {
	make_calls
	refused 1 "did you mean 'malloc'" callers maloc
	refused 1 "'parse' is in no selected sample" callers parse --focus save
	refused 2 'name a FUNCTION' callers
	refused 2 'takes one function' callers malloc parse
}

# rows KEY FIELDS [ARGUMENT...]
rows() {
	sprofalyze threads --json "${@:3}" | jq -c "[.$1[] | [$2]]" | tr -d '"'
}

test_threads_follows_exec_and_tells_reused_pids_apart() {
	make_system
	assert_eq "$(rows processes '.pid, .process, .thread_count, .samples')" \
		"[[10,db,2,70],[20,job,1,20],[20,job,1,10]]"
	assert_eq "$(rows threads '.tid, .thread, .kernel_weight / 1e6, .cpus' --pid 10)" \
		"[[10,db,5,[0]],[11,writer,30,[0,1]]]"
	assert_match "$(sprofalyze threads)" '^ 30.0% 30.0 ms +0 30.0 ms +23% +10 +11 writer +0-1$'
}

test_cpus_have_idle_time_and_no_waits() {
	make_system
	assert_eq "$(rows cpus '.cpu, .samples, .idle_weight / 1e6')" "[[0,50,50],[1,50,50],[2,0,100]]"
	assert_eq "$(rows cpus '.cpu, .idle_weight / 1e6' --cpu 2 --time ,40ms)" "[[2,40]]"
	assert_eq "$(rows cpus '.samples, .idle_weight' --wall)" "[[50,null],[50,null]]"
	assert_eq "$(rows threads '.samples, .wait_weight / 1e6' --wall --tid 11)" "[[130,100]]"
}

# sum VIEW EXPRESSION [ARGUMENT...]
sum() {
	sprofalyze "$1" --json "${@:3}" | jq "[$2] | add"
}

test_all_views_agree_with_report_under_any_filter() {
	local filter want

	make_system
	while read -ra filter; do
		want=$(sum report '.functions[].self_samples' "${filter[@]}")
		assert_eq "$(sum tree '.nodes[].self_samples' "${filter[@]}")" "$want"
		assert_eq "$(sum tree '.nodes[].self_samples' --reverse --fold-recursion "${filter[@]}")" "$want"
		assert_eq "$(sum callers '.self_samples, .callees[].samples' main "${filter[@]}")" "$want"
		assert_eq "$(sum threads '.processes[].samples' "${filter[@]}")" "$want"
		assert_eq "$(sum threads '.threads[].samples' "${filter[@]}")" "$want"
		assert_eq "$(sum diff '.functions[].after_weight / 1e6' profile.stat.out{,} "${filter[@]}")" "$want"
	done <<-EOF

		--wall
		--wall --time 20ms,60ms
		--cpu 1
		--comm db --mode kernel
		--focus flush
	EOF
}

test_hostile_names_stay_text_and_fit() {
	local view

	make_profile <<-EOF
		describe '{"wall": true}'
		thread 4000000 4000001 'a\\033[2Jb\\nc;d <&>'
		sample 5 'main;$(printf 'long%.0s' {1..1250});e\\033]0' weight=900000000000
	EOF
	for view in tree 'tree --reverse' 'callers long*' 'threads --wall' \
		'diff profile.stat.out profile.stat.out'; do
		read -ra view <<<"$view"
		sprofalyze "${view[@]}" >shown
		assert_between "$(wc -L <shown)" 1 80
		assert_eq "$(tr -dc '\033' <shown)" ""
		sprofalyze "${view[@]}" --json | jq -e .samples
	done
}

test_an_empty_selection_gives_empty_views() {
	make_calls
	assert_eq "$(paths --pid 1)" ""
	assert_eq "$(rows threads .tid --pid 1)" "[]"
	sprofalyze diff profile.stat.out{,} --pid 1
}

run_tests
