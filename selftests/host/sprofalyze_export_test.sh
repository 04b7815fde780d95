#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The exports, as their real readers see them.

# shellcheck source=selftests/host/export/common.sh
. "$(dirname "$0")/export/common.sh"

FORMATS=(pprof callgrind speedscope firefox jsonl svg)

# Prints each box: its depth, left, width, colour and title, between tabs.
svg_boxes() {
	/usr/bin/python3 - "$1" <<-'EOF'
		import sys, xml.etree.ElementTree as tree
		boxes = tree.parse(sys.argv[1]).findall("{*}g")
		rows = sorted({int(g[1].get("y")) for g in boxes})
		for g in boxes:
		    print(rows.index(int(g[1].get("y"))), *map(g[1].get, ("x", "width", "fill")), g[0].text, sep="\t")
	EOF
}

annotate() {
	callgrind_annotate --threshold=100 --show-percs=no "$@" 2>complaints
	assert_eq "$(<complaints)" ""
}

# read_FORMAT FILE prints the total, and then "NANOSECONDS NAME" for self times.
read_pprof() {
	pprof -top "$1" | sed -nE 's/^Showing.* of ([0-9]+)(ns)? total/\1/p
		s/^ *([0-9]+)ns +([^ ]+ +){4}/\1 /p'
}

read_callgrind() {
	annotate --auto=no "$1" | sed -nE ':a; s/^( *[0-9]+),/\1/; ta
		s/^ *([0-9]+) +PROGRAM TOTALS.*/\1/p
		s/^ *([1-9][0-9]*) +[^:]*:(.*) \[(\?\?\?|\[kernel\]|\[jit\]|\/[^]]*)\]$/\1 \2/p'
}

read_speedscope() {
	/usr/bin/python3 -m jsonschema -i "$1" "$("$TEST_DIR/analysis/fetch_schema")"
	jq -r '([.profiles[].endValue] | add // 0), (.shared.frames as $frames |
		.profiles[] | [.weights, .samples] | transpose[] |
		"\(.[0]) \($frames[.[1][-1]].name)")' "$1"
}

read_firefox() {
	# shellcheck disable=SC2016
	in_firefox "$1" '[.threads[].samples | rows] | (map(.weight | nanoseconds) | add),
		(.[] | "\(.weight | nanoseconds) \(.stack | leaf($p) | function_name($p))")'
}

read_jsonl() {
	assert_eq "$(jq -s length "$1")" "$(wc -l <"$1")"
	jq -rs '(map(.weight) | add // 0), (.[] | "\(.weight) \(.stack[-1].function)")' "$1"
}

# A box's own time is its width less that of the boxes that hang from it.
read_svg() {
	svg_boxes "$1" | awk -F'\t' '
		{ left[NR] = $2; right[NR] = $2 + $3; depth[NR] = $1; name[NR] = $5
		  sub(/ \([^(]*$/, "", name[NR])
		  ms[NR] = substr($5, length(name[NR]) + 3) + 0
		  for (i = 1; i < NR; i++)
			if (depth[i] == $1 - 1 && left[i] <= $2 + $3 / 2 && $2 + $3 / 2 < right[i])
				inner[i] += ms[NR] }
		END { print ms[1] * 1000000
		      for (i = 1; i <= NR; i++)
			if (ms[i] > inner[i])
				print (ms[i] - inner[i]) * 1000000, name[i] }'
}

# Sums what a reader printed by name, heaviest first, and keeps the total on top.
summed() {
	local total

	read -r total
	echo "$total"
	awk '{ sum[substr($0, length($1) + 2)] += $1 }
	     END { for (name in sum) print sum[name], name }' | LC_ALL=C sort -k1,1nr -k2
}

# exported FORMAT [ARGUMENT...]
exported() {
	sprofalyze export -t "$1" -o "out.$1" "${@:2}" 2>warnings
	"read_$1" "out.$1" | summed
}

# The same from report, whose samples are milliseconds here.
reported() {
	sprofalyze report -d "$@" 2>warnings | awk -F'\t' '$3 > 0 { print $3 "000000", $2 }' >rows
	{ awk '{ sum += $1 } END { print sum + 0 }' rows; cat rows; } | summed
}

# agree [ARGUMENT...]: every reader sees what report shows.
agree() {
	local format want

	want=$(reported "$@")
	for format in "${FORMATS[@]}"; do
		assert_eq "$format $(exported "$format" "$@")" "$format $want"
	done
}

test_readers_show_the_functions_and_total_of_report() {
	make_machine
	assert_eq "$(reported | sed -n 1,2p | xargs)" "100000000 45000000 scan"
	agree
	assert_eq "$(reported --wall | sed -n 1,2p | xargs)" "300000000 200000000 [wait:network]"
	agree --wall
}

test_readers_agree_with_report_on_python_and_generated_code() {
	local file format want

	for file in "$TEST_DIR"/data/{python,node}.out; do
		want=$(exported jsonl "$file" | sed -n 1,3p)
		assert_eq "$(sed '1d; s/^[0-9]* //' <<<"$want")" \
			"$(reported "$file" | sed -n '2,3s/^[0-9]* //p')"
		for format in pprof callgrind speedscope firefox; do
			assert_eq "$format $(exported "$format" "$file" | sed -n 1,3p)" "$format $want"
		done
	done
}

test_a_python_frame_has_a_line_and_no_address() {
	cp "$TEST_DIR/../workloads/python/rivals.py" .
	make_profile <<-EOF
		object $PWD/rivals.py kind=5
		sample 3 $PWD/rivals.py!compute:12
		sample 1 $PWD/rivals.py!<module>:20
	EOF
	sprofalyze export -t pprof -o cpu
	assert_match "$(pprof -raw cpu)" "^ *1: 0x0 M=1 compute $PWD/rivals.py:12 "
	assert_match "$(pprof -raw cpu)" "^ *2: 0x0 M=1 <module> $PWD/rivals.py:20 "
	sprofalyze export -t callgrind -o costs
	assert_eq "$(annotate --context=0 costs | sed -n 's/^3,000,000  \(    \)/\1/p')" "$(sed -n 12p rivals.py)"
}

# A JIT may give a function the lines of those that it inlined, which may come first.
test_generated_code_is_in_the_file_that_declares_it() {
	make_profile <<-'EOF'
		object [anon] kind=2 pid=1
		code 'JS:*hot /app.js:2:1' pid=1 start=4096 size=16 rank=1 'lines=0 7 /lib.js\n8 3 /app.js'
		thread 1 1 node
		sample 1 [anon]!?:4096
		sample 2 [anon]!?:4104
	EOF
	assert_eq "$(sprofalyze export -t speedscope | jq -c '.shared.frames[-1]')" '{"file":"/app.js","name":"hot"}'
	sprofalyze export -t firefox -o out.json
	assert_eq "$(in_firefox out.json '.shared | [.stringArray[.sources.filename[]], (.frameTable.line[] | values)]')" \
		'["/app.js",3]'
	sprofalyze export -t pprof -o cpu
	assert_match "$(pprof -top -lines cpu | xargs)" '2000000ns .* hot /app.js:3 .*1000000ns .* hot /lib.js:7'
}

test_every_format_honours_the_filters() {
	make_machine
	agree --pid 20
	agree --mode kernel
	agree --focus query --ignore plan
	assert_eq "$(reported --wall --time 150ms,200ms | xargs)" "50000000 50000000 [wait:network]"
	agree --wall --time 150ms,200ms
}

test_an_empty_selection_gives_a_valid_file() {
	local format

	make_machine
	for format in speedscope jsonl svg; do
		assert_eq "$(exported "$format" --pid 99)" 0
	done
	sprofalyze export -t pprof --pid 99 -o empty
	assert_match "$(pprof -raw empty)" 'cpu/nanoseconds'
	sprofalyze export -t callgrind --pid 99 -o empty
	assert_match "$(callgrind_annotate empty)" 'PROGRAM TOTALS'
}

test_hostile_names_stay_text() {
	local names=('[net 0]' 'a;b 12' '<&">' 'a\nb' '\033[2J' 'cut\345\220' '(1) x'
		'</svg>]]>' 'fn=(2)' 'caf\303\251' "$(printf 'x%.0s' {1..5000})")
	local i format

	for i in "${!names[@]}"; do
		echo "thread $((i + 1)) $((i + 1)) '${names[i]}'"
		printf '%s\n' "sample $((i + 5)) 'main;/a b/\\033c!${names[i]//;/\\073}'"
	done | make_profile
	assert_eq "$(reported | wc -l)" $((${#names[@]} + 1))
	agree
	for format in callgrind speedscope firefox jsonl svg; do
		assert_eq "$(iconv -f utf8 -t utf8 "out.$format" | tr -d '\n -~é…')" ""
	done
	assert_eq "$(svg_boxes out.svg | cut -f1 | uniq -c | xargs)" "1 0 11 1 11 2 11 3"
	assert_eq "$(jq -c '[.profiles[].samples[] | length] | unique' out.speedscope)" "[2]"
	sprofalyze --json | jq -r '.processes[].process' | sort >threads
	assert_eq "$(jq -r .thread out.jsonl | sort -u)" "$(<threads)"
	assert_eq "$(pprof -tags out.pprof | sed -n '/^ thread:/,/^$/s/^[^%]*%): //p' | sort)" \
		"$(<threads)"
}

test_pprof_has_build_ids_times_and_thread_labels() {
	make_machine
	sprofalyze export -t pprof >cpu
	gzip -t cpu
	run pprof -raw cpu
	assert_match "$out" ' /bin/app 0123abcd '
	assert_match "$out" '^Period: 1000000$'
	assert_match "$out" '^Time: 2023-11-1'
	assert_match "$(pprof -top -sample_index=samples -unit=minimum cpu)" 'of 100 total'
	assert_match "$(pprof -top -tagfocus=thread=writer cpu)" 'accounting for 15000000ns'
	assert_match "$(pprof -top -tagfocus=process=db cpu)" 'accounting for 65000000ns'
	assert_match "$(pprof -tags -unit=minimum cpu | xargs)" 'tid: .*\(15.00%\): 11$'
	assert_match "$(pprof -traces cpu | xargs)" '45000000ns scan query main -'
}

test_pprof_is_named_for_the_busiest_program() {
	make_profile <<-'EOF'
		sample 2 /bin/brief!main
		sample 3 /bin/busy!main;[kernel]!read
	EOF
	sprofalyze export -t pprof -o cpu
	assert_match "$(pprof -top cpu)" '^File: busy$'
}

test_pprof_has_lines_and_inlined_calls() {
	make_lines
	sprofalyze export -t pprof -o plain
	assert_match "$(pprof -top -lines plain)" "^ *7000000ns .* lookup $PWD/src/store.c:$(line 'call hash')$"
	assert_match "$(pprof -top -lines plain)" " 3000000ns .* main $PWD/src/store.c:$(line 'second call')$"
	sprofalyze export -t pprof --inline -o inlined
	assert_match "$(pprof -traces inlined | xargs)" 'mix \(inline\) hash \(inline\) lookup main -'
	assert_match "$(pprof -top -lines inlined)" "^ *7000000ns .* mix .*store.c:$(line mix) \(inline\)"
}

test_callgrind_puts_costs_on_source_lines() {
	make_lines
	sprofalyze export -t callgrind -o costs
	run annotate costs
	assert_match "$out" '^7,000,000 .*/\* call hash \*/'
	assert_match "$(grep -A1 'second call' <<<"$out")" '^3,000,000  => src/store.c:save'
}

test_callgrind_counts_recursion_once_and_keeps_namesakes_apart() {
	make_machine
	sprofalyze export -t callgrind -o costs
	run annotate --inclusive=yes costs
	assert_match "$out" '^ *50,000,000  \[app\]:query '
	assert_match "$out" '^ *95,000,000  \[app\]:main '
	assert_match "$out" '^ *15,000,000  \[libc.so.6\]:write '
	assert_match "$out" '^ *15,000,000  \[kernel\]:write '
	assert_match "$out" '^ *35,000,000  \?\?\?:\[thread:web\] '
}

make_unordered() {
	make_profile <<-'EOF'
		thread 1 1 light
		sample 1 main;third time=3000000
		thread 1 2 heavy process=light
		sample 1 main;fourth time=4000000
		sample 1 main;second time=2000000
		sample 1 main;first time=1000000
	EOF
}

test_speedscope_has_each_thread_in_time_order_heaviest_first() {
	make_unordered
	assert_eq "$(sprofalyze export -t speedscope | jq -r '.shared.frames as $frames |
		.profiles[] | .name, ([$frames[.samples[][]].name] | join(" "))' | paste -sd'|')" \
		"heavy (TID 2) of light (PID 1)|main first main second main fourth|light (TID 1) of light (PID 1)|main third"
}

test_jsonl_is_in_time_order() {
	make_unordered
	assert_eq "$(sprofalyze export -t jsonl | jq -r '.time_ns, .stack[1].function' | xargs)" \
		"1000000 first 2000000 second 3000000 third 4000000 fourth"
}

test_jsonl_describes_waits_and_frames() {
	make_machine
	assert_eq "$(sprofalyze export -t jsonl --wall | jq -c 'select(.state != "running") |
		[.time_ns, .span_ns, .state, .cause, .tid, .waker.thread, .stack[2]]')" \
		'[300000000,200000000,"blocked","network",20,"web",{"function":"read","kernel":true,"object":"[kernel]"}]'
	make_lines
	assert_eq "$(sprofalyze export -t jsonl --inline | jq -cs '.[0].stack[-1] |
		[.function, .inlined, .line, .address]')" \
		"[\"mix\",true,$(line mix),\"$(printf %#x "0x$(nm store | sed -n 's/ . in_mix//p')")\"]"
}

test_jsonl_says_what_ended_each_wait() {
	make_profile <<-EOF
		describe '{"wall": true}'
		thread 20 20 web
		sample 1 main $(blocked lock 1) waker=20
		sample 1 main $(blocked file 1 2) flags=32
		sample 1 main $(blocked pipe 1 3)
		sample 1 main $(blocked runqueue 1 4)
	EOF
	assert_eq "$(sprofalyze export -t jsonl --wall | jq -r .waker.kind | xargs)" \
		"thread interrupt nobody null"
}

test_svg_boxes_are_as_wide_as_their_share_in_order_of_name() {
	make_profile <<-'EOF'
		sample 75 main;zip
		sample 25 main;add
	EOF
	sprofalyze export -t svg -o flame.svg
	assert_eq "$(svg_boxes flame.svg | tail -n2 | cut -f1-3,5 | xargs)" \
		"3 10.00 295.00 add (25.0 ms, 25.00%) 3 305.00 885.00 zip (75.0 ms, 75.00%)"
}

# tint TITLE: of the box in change.svg.
tint() {
	local colour

	colour=$(svg_boxes change.svg | grep -F "	$1" | cut -f4)
	echo $((16#${colour:1:2} - 16#${colour:5:2})) | sed 's/^-.*/blue/; s/^0/grey/; s/^[0-9].*/red/'
}

test_svg_of_two_builds_shows_what_grew_shrank_came_and_went() {
	make_profile before.out <<-'EOF'
		object /bin/app build_id=aa
		sample 40 main;same
		sample 20 main;grew
		sample 30 main;shrank
		sample 10 main;went
	EOF
	make_profile after.out <<-'EOF'
		object /bin/app build_id=bb
		sample 50 main;came
		sample 15 main;shrank
		sample 95 main;grew
		sample 40 main;same
	EOF
	sprofalyze export -t svg -o change.svg before.out after.out
	assert_eq "$(tint 'grew (+375.0%; before 20.0 ms, 20.00%; after 95.0 ms, 47.50%)')" red
	assert_eq "$(tint 'came (new; after 50.0 ms')" red
	assert_eq "$(tint 'shrank (-50.0%')" blue
	assert_eq "$(tint 'went (-100.0%')" blue
	assert_eq "$(tint 'same (+0.0%')" grey

	sprofalyze export -t svg -o change.svg before.out before.out
	assert_eq "$(svg_boxes change.svg | cut -f4 | uniq | wc -l)" 1
	assert_eq "$(exported svg --sum before.out after.out)" "$(reported before.out after.out)"
	assert_eq "$(exported pprof before.out after.out)" "$(reported before.out after.out)"
}

test_binary_output_is_refused_on_a_terminal() {
	make_machine
	run script -qec 'sprofalyze export -t pprof' /dev/null
	assert_eq "$status" 1
	assert_match "$out" '^sprofalyze: pprof is a binary format.*-o FILE.*.$'
	assert_eq "$(wc -l <<<"$out")" 1
	script -qec 'sprofalyze export -t pprof -o cpu' /dev/null
	gzip -t cpu
}

test_a_full_disk_is_an_error() {
	local format

	make_machine
	for format in "${FORMATS[@]}"; do
		refused 1 'incomplete: No space left' export -t "$format" -o /dev/full
	done
}

test_lost_samples_get_a_warning() {
	make_profile <<-'EOF'
		sample 3 main
		tally taken=10 lost=7
	EOF
	run sprofalyze export -t pprof -o cpu
	assert_match "$err" 'warning: 7 samples were lost'
}

test_pprof_labels_hosts_and_cgroups() {
	make_profile a.out <<-EOF
		describe '{"host": "a"}'
		thread 10 10 app cgroup=/pod
		sample 3 main;scan
	EOF
	make_profile b.out <<<'sample 2 main;sort'
	sprofalyze export -t pprof -o out.pprof a.out b.out
	assert_match "$(pprof -top -tagfocus=host=synthetic out.pprof)" 'accounting for 2000000ns'
	assert_match "$(pprof -top -tagfocus=cgroup=/pod out.pprof)" 'accounting for 3000000ns'
}

test_callgrind_counts_overloads_that_call_each_other_once() {
	make_profile <<<'sample 10 main;_Z1fi;_Z1fl'
	sprofalyze export -t callgrind -o costs
	assert_eq "$(annotate --inclusive=yes costs | grep -cE '^ *10,000,000  \[app\]:f\((int|long)\) ')" 2
}

run_tests
