#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# report, info and the folded export, on profiles that tools/mkprofile.c writes.

. "$(dirname "$0")/analysis/common.sh"

# 100 samples, and as many idle ticks.
make_machine() {
	make_profile <<-'EOF'
		describe '{"scope": "system", "recorder": ["profile", "start", "-o", "a b"]}'
		thread 10 10 db
		sample 45 main;query;scan
		thread 10 11 writer process=db
		sample 15 main;/lib/libc.so.6!write;[kernel]!vfs_write cpu=1
		segment
		thread 20 20 web
		sample 30 main;serve
		thread 10 10 db
		sample 10 main;query
		tally taken=100 idle=100 idle_weight=100000000
	EOF
}

test_report_gives_split_functions_and_processes() {
	make_machine
	run sprofalyze
	assert_eq "$status:$err" "0:"
	assert_match "$out" '^Samples: +100 in 0.10 s at 1000 Hz: 42% user, 8% kernel, 50% idle$'
	assert_match "$out" '^ 45.0%  45.0% +45 #{8} db +scan +app$'
	assert_match "$out" '^ 15.0%  15.0% +15 ### +db +vfs_write \[kernel\]$'
	assert_match "$out" '^ 10.0%  55.0% +10 ## +db +query +app$'
	assert_match "$out" '^Process: +db \(PID 10\): 70.0% of samples, 21.4% of them in'
	assert_match "$out" '^100.0% 100.0% +30 #{8} serve +app$'
	run sprofalyze info
	assert_match "$out" '^Samples: +100 in 0.10 s, by timer \(hrtimer\) at 1000 Hz$'
	assert_match "$out" '^Split: +42.5% user, 7.5% kernel, 50.0% idle$'
	assert_match "$out" '^Quality: +0.0% lost, 0.0% cut, 0.0% unnamed, 0.0% guessed$'
}

test_all_views_agree_on_totals() {
	make_machine
	assert_eq "$(sprofalyze -d | tr '\t\n' ' |')" \
		"db scan 45|web serve 30|db vfs_write 15|db query 10|"
	assert_eq "$(folded)" "db;main;query 10|db;main;query;scan 45|web;main;serve 30|writer;main;write;vfs_write_[k] 15"
	assert_eq "$(counts .samples,.taken,.idle,.duration,.complete)" "[100,100,100,0.1,true]"
	assert_eq "$(sprofalyze --json | jq '[.functions[].self_samples] | add')" 100
}

test_small_rows_fold_into_one() {
	make_machine
	run sprofalyze -p 31
	assert_match "$out" '^ 55.0% +55 +\(3 functions under 31%\)$'
	assert_match "$out" '^Others: +web: 30.0% of samples$'
	assert_lacks "$out" '%.* serve +app'
}

test_a_flat_profile_shows_its_top_rows() {
	seq -f 'sample 5 main;f%g' 300 | make_profile
	assert_eq "$(sprofalyze | grep -cE ' f[0-9]+ +app')" 10
	assert_match "$(sprofalyze)" '\(290 more functions;'
	assert_eq "$(sprofalyze -p 1 | grep_any -cE ' f[0-9]+ +app')" 0
}

test_shortened_names_stay_apart() {
	local long

	long=$(printf 'long%.0s' {1..10})
	make_profile <<-EOF
		thread 1 1 profile-digest
		sample 9 ${long}_read_$long
		sample 8 ${long}_write_$long
		sample 7 /lib/libsomething-long.so.1.2.3!+0x1a2b30
		thread 2 2 app
		sample 6 _ZNSt6vectorIS_IiSaIiEESaIS1_EE9push_backERKS1_
	EOF
	run sprofalyze
	assert_match "$out" ' profile-digest long.*read'
	assert_match "$out" ' profile-digest long.*write'
	assert_match "$out" ' profile-digest libsomething-long.so.1.2.3\+0x1a2b30$'
	assert_match "$out" ' app +std::vector<\.\.>::push_back '
}

test_recursion_counts_once() {
	make_profile <<-EOF
		sample 3 main;$(printf 'even;odd;%.0s' {1..5000})even
		sample 1 main;other
	EOF
	assert_eq "$(sprofalyze --json --sort total |
		jq -c '[.functions[] | [.function, .self_percent, .total_percent]]')" \
		'[["main",0,100],["even",75,75],["odd",0,75],["other",25,25]]'
}

test_processes_of_one_name_share_rows_but_are_counted() {
	make_profile <<-'EOF'
		thread 5 5 cc1 born=1
		sample 1 main
		thread 5 5 cc1 born=2
		sample 1 main
		thread 6 6 cc1
		sample 1 main
		thread 7 7 cc1
		sample 1 main
	EOF
	assert_eq "$(sprofalyze -d)" $'cc1\tmain\t4'
	assert_match "$(sprofalyze)" 'cc1 \(4 processes\)'
}

test_files_are_summed_by_weight() {
	make_profile fast <<<'sample 100 main;a'
	make_profile slow <<-'EOF'
		describe '{"events": [{"name": "timer", "unit": "ns", "period": 10000000}]}'
		sample 10 main;a weight=10000000
		sample 20 main;b weight=10000000
	EOF
	assert_eq "$(folded slow -i fast)" "app;main;a 200|app;main;b 200"
	assert_eq "$(counts .samples,.nominal_samples fast slow)" "[130,400]"
	assert_eq "$(cat fast slow | folded /dev/stdin)" "$(folded fast slow)"
}

test_two_builds_at_one_path_stay_apart() {
	printf 'object /bin/app build_id=aa\nsample 1 +0x10\n' | make_profile a
	printf 'object /bin/app build_id=bb\nsample 2 +0x10\n' | make_profile b
	assert_eq "$(sprofalyze -d a b a | cut -f3 | xargs)" "2 2"
}

test_lost_samples_and_back_off_are_shown() {
	make_profile <<-'EOF'
		describe '{"scope": "system"}'
		sample 10 main;a
		sample 5 main;b weight=4000000
		tally taken=20 lost=5 lost_weight=20000000 slowed=10 idle=50 idle_weight=50000000
		warn 'sampling took too much of a CPU and was slowed down'
	EOF
	assert_match "$(sprofalyze info 2>&1)" 'warning: .* slowed down'
	run sprofalyze
	assert_eq "$err" ''
	assert_match "$out" '30% user, 0% kernel, 20% lost, 50% idle'
	assert_match "$out" '^Quality: +40.0% lost'
	assert_lacks "$out" '^(Back-off|Weights)'
	assert_match "$(sprofalyze info)" '^Back-off: 10 ticks'
	assert_match "$(sprofalyze info)" '^Weights: +the samples stand for 30 '
	assert_eq "$(folded)" "app;main;a 10|app;main;b 20"
	assert_eq "$(counts .samples,.lost,.slowed)" "[15,5,10]"
}

test_idle_is_shown_only_for_a_whole_system() {
	make_machine
	assert_match "$(sprofalyze --pid 20)" '^Samples: .*: 100% user, 0% kernel$'
	printf 'sample 1 main\ntally idle=9 idle_weight=9000000\n' | make_profile
	assert_match "$(sprofalyze)" '^Samples: .*: 100% user, 0% kernel$'
}

test_cut_stacks_are_marked_and_counted() {
	make_profile <<-'EOF'
		sample 1 a;b
		sample 2 a;b end=2
		sample 3 a;c end=3
		sample 4 [kernel]!kthread end=1
		sample 5 a;[kernel]!deep flags=5
		sample 6 '' end=200
	EOF
	assert_eq "$(folded)" "app;[cut];[unknown] 6|app;[cut];a;b 2|app;[cut];a;c 3|app;a;[cut];deep_[k] 5|app;a;b 1|app;kthread_[k] 4"
	assert_eq "$(counts .whole,.truncated,.no_user_stack,.kernel_truncated,.truncated_by_reason)" \
		'[6,11,4,5,{"depth":2,"no_rule":3,"other":6}]'
	assert_match "$(sprofalyze info)" '^Cut: +2 at the depth limit'
}

test_a_stack_that_moved_is_cut() {
	make_profile <<<'sample 1 [kernel]!schedule end=10'
	assert_eq "$(counts .truncated_by_reason)" '[{"moved":1}]'
	assert_match "$(sprofalyze info)" '^Cut: +1 as the thread ran on'
}

test_code_without_a_name_borrows_none() {
	make_profile <<-'EOF'
		sample 1 main;/lib/libz.so.1!+0x1a0:0x1a4
		sample 1 main;/lib/libz.so.1!+0x1a0:0x1b8
		sample 3 main;/lib/libz.so.1!?:0x900
		sample 4 main;/lib/libc.so.6!<signal>;handler
	EOF
	assert_eq "$(folded)" "app;main;<signal frame>;handler 4|app;main;[libz.so.1] 3|app;main;libz.so.1+0x1a0 2"
	assert_eq "$(counts .unnamed)" "[5]"
}

test_cxx_and_rust_names_are_demangled() {
	local long

	long=$(printf 'x%.0s' {1..5000})
	make_profile <<-EOF
		sample 6 _ZNSt6vectorIiSaIiEE9push_backERKi
		sample 5 _ZN3app4workEi.constprop.0
		sample 4 _ZN3app4workEi@plt
		sample 3 _ZN4core3fmt5write17h0123456789abcdefE
		sample 2 _RNvNtCs1234_7mycrate3foo3bar
		sample 1 _ZN3app5000${long}Ev
	EOF
	assert_eq "$(sprofalyze -d | cut -f2 | paste -sd'|')" \
		"std::vector<int, std::allocator<int> >::push_back|app::work.constprop.0|app::work@plt|core::fmt::write|mycrate::foo::bar|app::$long"
}

test_hostile_names_stay_text() {
	local names=('[net 0]' 'a;b 12' 'a\\x3bb 12' 'a:b 12' '<&">' 'a\nb' 'a\tb' 'a b'
		'\033[2J' 'cut\345\220' 'cut\345' '\342\200\256x' '#1' ' ' '' 'f_[k]')
	local i view

	for i in "${!names[@]}"; do
		echo "thread $i $i '${names[i]}'"
		printf '%s\n' "sample 5 'main;/a b/\\033c!f\\073g\\n 7'"
	done | make_profile
	sprofalyze export -t folded >lines
	assert_eq "$(grep -cE '^[^;# ][^;]*;main;f\\x3bg\\x0a\\x207 5$' lines)" ${#names[@]}
	assert_eq "$(sort -u lines | wc -l)" ${#names[@]}
	assert_eq "$(grep_any -c '_\[k\]' lines)" 0
	assert_eq "$(sprofalyze -d | awk -F'\t' 'NF == 3 && $3 == 5' | wc -l)" ${#names[@]}
	assert_eq "$(sprofalyze --json | jq '.processes | length')" ${#names[@]}
	for view in report 'report -d' 'export -t folded'; do
		# shellcheck disable=SC2086
		sprofalyze $view | iconv -f utf8 -t ascii >shown
		assert_eq "$(tr -d '\t\n -~' <shown)" ""
	done
}

test_a_hostile_description_stays_text() {
	make_profile <<-'EOF'
		describe '{"host": "\u001b[2J", "command": ["\u202e", {}], "cpus": [], "events": [7]}'
		warn 'bad\033[2J'
		sample 1 main
	EOF
	sprofalyze info >shown 2>&1
	sprofalyze info --json >>shown 2>&1
	assert_eq "$(tr -d '\n -~' <shown)" ""
	assert_match "$(<shown)" 'warning: profile.stat.out: bad\\x1b'
}

test_output_fits_80_columns() {
	local long view

	long=$(printf 'long%.0s' {1..40})
	make_profile <<-EOF
		thread 4000000 1 fifteen-letters
		sample 3 /lib/lib$long.so!$long
		thread 2 2 名前名前名
		sample 1 名前$long weight=9000000
		tally taken=9 lost=5 slowed=1
	EOF
	for view in report info; do
		sprofalyze "$view"
		sprofalyze "$view" --help
	done >shown
	sprofalyze --help >>shown
	assert_eq "$(LC_ALL=C.UTF-8 wc -L <shown)" 80
	assert_match "$(sprofalyze --width 500)" " $long +lib$long.so$"
}

test_filters_choose_samples() {
	make_machine
	assert_eq "$(counts .samples --pid 10)" "[70]"
	assert_eq "$(counts .samples --tid 11,20)" "[45]"
	assert_eq "$(counts .samples --comm db)" "[70]"
	assert_eq "$(counts .samples --comm 'wri*' --comm web)" "[45]"
	assert_eq "$(counts .samples,.idle --cpu 1)" "[15,0]"
	assert_eq "$(counts .samples --mode user --pid 10)" "[55]"
	assert_eq "$(counts .samples,.idle,.duration --time 40ms,60ms)" "[20,20,0.02]"
	run sprofalyze --comm nobody
	assert_match "$status:$err" '^0:.*no sample passes'
}

test_focus_and_ignore_choose_by_what_is_on_the_stack() {
	make_machine
	assert_eq "$(counts .samples --focus query)" "[55]"
	assert_eq "$(counts .samples --focus query --ignore scan)" "[10]"
	assert_eq "$(counts .samples --focus 's*' --focus libc.so.6)" "[90]"
	make_profile <<-'EOF'
		sample 1 _ZNSt6vectorIiSaIiEE9push_backERKi
		sample 2 work.cold
		sample 4 work
		sample 8 worker
		sample 16 _ZN3app4workEi
	EOF
	assert_eq "$(counts .samples --focus push_back)" "[1]"
	assert_eq "$(counts .samples --focus work)" "[6]"
	assert_eq "$(counts .samples --focus _ZN3app4workEi)" "[16]"
}

test_a_name_that_matches_nothing_suggests_near_ones() {
	make_machine
	run sprofalyze --focus qeury --ignore vfs --comm wirter
	assert_match "$err" "focus: no sampled function is called 'qeury'; did you mean 'query'\\?$"
	assert_match "$err" "ignore: .* did you mean 'vfs_write'\\?$"
	assert_match "$err" "comm: .* did you mean 'writer'\\?$"
}

# on_terminal ROWS PAGER ARGUMENT...
on_terminal() {
	TERM=xterm PAGER=$2 script -qec "stty rows $1 cols 80; sprofalyze ${*:3}" /dev/null
}

test_only_long_output_to_a_terminal_is_paged() {
	make_machine
	assert_match "$(on_terminal 5 'sed s/^/paged/')" '^pagedSamples'
	assert_match "$(on_terminal 50 'sed s/^/paged/')" '^Samples'
	assert_match "$(on_terminal 5 'sed s/^/paged/' --no-pager)" '^Samples'
	assert_match "$(on_terminal 5 no-such-pager)" '^Samples'
	assert_match "$(PAGER=false sprofalyze)" '^Samples'
}

test_events_are_never_mixed() {
	make_profile <<-'EOF'
		describe '{"events": [{"name": "timer", "period": 1000000}, {"name": "faults", "period": 10}]}'
		sample 2 main;a
		sample 3 main;b event=1 weight=10
	EOF
	assert_eq "$(folded)" "app;main;a 2"
	assert_eq "$(folded -e faults)" "app;main;b 3"
	refused 1 'only: timer, faults' -e cycles
}

test_waits_count_only_with_wall_and_are_clipped() {
	make_profile <<-'EOF'
		describe '{"wall": true}'
		sample 10 main;work
		sample 1 main;read state=2 cause=2 time=110000000 span=100000000 weight=80000000
		sample 1 main;work state=1 time=115000000 span=5000000 weight=5000000
	EOF
	assert_eq "$(folded)" "app;main;work 10"
	assert_eq "$(counts .samples)" "[10]"
	assert_eq "$(folded --wall)" "app;main;read;[wait:file] 80|app;main;work 10|app;main;work;[wait:runqueue] 5"
	assert_eq "$(folded --wall --time 35ms,60ms)" "app;main;read;[wait:file] 20"
	make_machine
	refused 1 'waits were not recorded' --wall
}

test_info_says_how_it_was_recorded() {
	make_machine
	run sprofalyze info
	assert_match "$out" "^Recorder: profile start -o 'a b'$"
	assert_match "$out" '^Host: +synthetic$'
	assert_match "$out" '^Ended: +after 0.10 s: the script ended$'
}

test_a_cut_file_gives_its_data_and_a_warning() {
	printf 'sample 7 main\ncut\n' | make_profile
	run sprofalyze -d
	assert_eq "$status:$out" $'0:app\tmain\t7'
	assert_match "$err" 'warning: profile.stat.out: .*cut short'
	assert_eq "$(counts .complete,.duration)" "[false,0.007]"
}

test_other_files_are_named_for_what_they_are() {
	printf 'PERFILE2h\0\0\0\0\0\0\0' >perf.data
	printf 'stat\n4 8 16\n' >minix.out
	echo hello >text
	: >empty
	make_profile future <<<"describe '{\"kind\": \"future\"}'"
	refused 1 "perf.data: .*cut within its header" perf.data
	refused 1 'a MINIX profile' minix.out
	refused 1 'not a sprof profile' text
	refused 1 'is empty' empty
	refused 1 'a folder' .
	refused 1 'a program' "$BASH"
	refused 1 "kind 'future'" future
	refused 1 'profile.stat.out: .*No such file'
}

test_usage_errors_exit_2() {
	refused 2 'Unknown option' --bogus
	refused 2 'Unknown option' export -t folded --json
	refused 2 'neither a view nor a file' reprot
	refused 2 'view comes first' --json info
	refused 2 'with -t: .*folded' export
	refused 2 "no format 'png'" export -t png
	refused 2 'from 0 to 100' -p 1234
	refused 2 'from 0 to 100' -p nan
	refused 2 'takes numbers' --pid 1,,2
	refused 2 'must end after' --time 2,1
	refused 2 'either' -d --json
}

test_output_never_replaces_good_data_with_bad() {
	make_machine
	echo kept >old
	refused 1 'No such file' export -t folded -o old missing.out
	assert_eq "$(<old)" kept
	refused 1 'is the profile being read' export -t folded -o ./profile.stat.out
	refused 1 'No space left' export -t folded -o /dev/full
	sprofalyze export -t folded -o old
	assert_eq "$(<old)" "$(sprofalyze export -t folded)"
}

test_a_closed_pipe_ends_it_quietly() {
	seq -f 'sample 1 main;function_%g' 20000 | make_profile
	status=0
	(trap '' PIPE && sprofalyze -d 2>errors | head -n1 >first) || status=$?
	assert_eq "$status:$(wc -l <first):$(<errors)" "$((128 + $(kill -l PIPE))):1:"
}

# Files outlive releases: what data/format-1.out shows may never change.
test_a_stored_format_1_file_reads_as_it_did() {
	local file=$TEST_DIR/data/format-1.out

	assert_eq "$(folded --wall "$file")" "$(grep -v "^#" "${file%.out}.folded" | paste -sd"|")"
	assert_eq "$(counts .samples,.lost,.truncated,.unnamed,.complete "$file")" "[20,2,3,4,true]"
}

run_tests
