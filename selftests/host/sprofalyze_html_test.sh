#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The web page, used in headless Chromium. In the flame graph, row N is around
# y = 18 N + 9; in the timeline, lane N is around y = 22 N + 31.

. "$(dirname "$0")/analysis/common.sh"

FLAME="'#flame canvas'"
TIMELINE="'#timeline canvas'"
TABLE="'#table tbody tr'"
MATCH_COLOR='#e79cf0'

# browse [ARGUMENT...] <SCRIPT: makes the page, and prints what the script does.
browse() {
	sprofalyze html -o page.html "$@" </dev/null
	"$TEST_DIR/html/browse" page.html
}

# expect GOT <WANT
expect() {
	diff -u - <(echo "$1") || fail "the page differs"
}

# What $TABLE should print, by report. No function may be in two processes.
report_rows() {
	sprofalyze report --json "$@" | jq -r '.functions[] | [.self_percent,
		.total_percent, .self_samples, .function, .object] |
		map(tostring) | join("\t")' |
		LC_ALL=C awk -F'\t' '{ printf "%s|%.1f%%|%s|%s|%s\n",
			$1 ? sprintf("%.1f%%", $1) : "", $2, $3, $4, $5 }'
}

# same_rows PAGE_ROWS [REPORT_ARGUMENT...]
same_rows() {
	assert_match "$1" '%'
	report_rows "${@:2}" | sort | expect "$(sort <<<"$1")"
}

# One second. app runs for 600 ms and then waits; its helper and db run later.
make_server() {
	make_profile <<-EOF
		describe '{"wall": true}'
		thread 10 10 app
		sample 300 main;parse;scan
		sample 200 main;parse;parse;parse;scan
		sample 100 main;render;copy
		sample 1 main;render;[kernel]!read $(blocked file 400 1000)
		thread 10 11 helper process=app
		sample 150 start;work;copy time=700000000
		thread 20 20 db
		sample 50 /bin/db!serve;[kernel]!send time=900000000
	EOF
}

test_table_agrees_with_report_on_both_clocks() {
	make_server
	out=$(browse <<-EOF
		text '#selection, #summary dd'
		text $TABLE
		eval "'--'"
		click '#wall'
		text '#selection, #summary dd'
		text $TABLE
	EOF
	)
	same_rows "$(sed '/^--$/,$d' <<<"$out" | grep '|')"
	same_rows "$(sed '1,/^--$/d' <<<"$out" | grep '|')" --wall
	assert_eq "$(grep ' samples$' <<<"$out" | paste -sd';')" \
		"800.0 ms, 800 samples;1.20 s, 1,200 samples"
	assert_match "$out" "^$(sprofalyze | sed -n 's/^Samples: *//p' | sed 's/[()]/./g')$"
	assert_match "$out" "^$(sprofalyze --wall | sed -n 's/^Split: *//p')$"
}

test_overloads_have_a_row_each() {
	make_profile <<<$'sample 3 _Z5parsePKc\nsample 1 _Z5parsei'
	assert_eq "$(browse <<<"text $TABLE" | cut -d'|' -f4 | paste -sd'|')" "parse(char const*)|parse(int)"
}

test_summary_gives_the_share_of_guesses() {
	make_profile <<-EOF
		sample 2 main;plain
		sample 1 ~main;bare
		sample 1 main;plain flags=8
	EOF
	assert_match "$(browse <<<"text '#summary dd'")" ' 50.0% guessed$'
}

test_command_line_filters_and_clock_apply() {
	local filter=(--wall --comm app --ignore work --time "250ms,710ms")

	make_server
	same_rows "$(browse "${filter[@]}" <<<"text $TABLE")" "${filter[@]}"
}

test_dragging_selects_a_time_and_clips_waits() {
	local range

	make_server
	out=$(browse --wall <<-EOF
		drag $TIMELINE 60% 31 85%
		text '#selection'
		text $TABLE
		click '#time-in'
		drag $TIMELINE 80% 31 -2
		text '#selection'
		click '#clear'
		text '#selection'
	EOF
	)
	range=$(sed -nE '1s/.* in (0\.[45].*) s to (0\.[78].*) s$/\1,\2/p' <<<"$out")
	same_rows "$(grep '|' <<<"$out")" --wall --time "$range"
	assert_match "$out" '\|read\|'
	assert_match "$(tail -n2 <<<"$out" | sed -n 1p)" ' in 0\.7[0-9]* s to 0\.[78]'
	assert_eq "$(tail -n1 <<<"$out")" "1.20 s, 1,200 samples"
}

test_clicking_names_selects_threads() {
	make_server
	out=$(browse <<-EOF
		click $TIMELINE 80 75
		text '#selection'
		ctrl-click $TIMELINE 80 97
		text '#selection'
		text $TABLE
		hover $FLAME 5 27
		text '#tip'
		click $TIMELINE 80 31
		text '#selection'
		click $TIMELINE 80 31
		text '#selection'
	EOF
	)
	same_rows "$(grep '%|' <<<"$out")" --tid 11 --tid 20
	expect "$(grep -v '%|' <<<"$out")" <<-EOF
		150.0 ms, 150 samples in helper (11)
		200.0 ms, 200 samples in 2 threads
		app||75.0%, 150.0 ms, 150 samples
		750.0 ms, 750 samples in 2 threads
		800.0 ms, 800 samples
	EOF
}

test_timeline_shows_what_each_thread_did_when() {
	make_server
	expect "$(browse --wall <<-EOF
		hover $TIMELINE 40% 53
		text '#tip :last-child'
		pixel $TIMELINE 40% 53
		hover $TIMELINE 90% 53
		text '#tip :last-child'
		pixel $TIMELINE 90% 53
		pixel $TIMELINE 40% 75
	EOF
	)" <<-EOF
		100.0% user
		#ee9440
		100.0% file
		#3aa568
		#000000
	EOF
}

test_activity_bar_leaves_idle_threads_out() {
	make_profile <<-EOF
		describe '{"wall": true}'
		sample 300 main
		sample 1 main $(blocked file 700 1000)
		thread 100 101 parked process=app
		sample 1 park $(blocked lock 1000)
	EOF
	expect "$(browse <<<"text '#activity-note, #activity-key'")" <<-EOF
		By wall-clock, without 1 idle thread
		70.0% file|30.0% user
	EOF
}

test_marks_are_shown_and_select_their_stretch() {
	make_profile <<-EOF
		sample 100 main;load
		mark '<b>warm</b>'
		sample 300 main;serve
		mark drain
		sample 100 main;drain
	EOF
	out=$(browse <<-EOF
		hover $TIMELINE 60% 30
		text '#tip :first-child'
		click $TIMELINE 60% 30
		text $TABLE
	EOF
	)
	assert_eq "$(head -n1 <<<"$out")" '<b>warm</b>'
	same_rows "$(tail -n+2 <<<"$out")" --time '<b>warm</b>,drain'
}

# As for --time: in the other recording, the same stretch was another phase.
test_marks_apply_to_a_series_but_not_to_a_sum() {
	local series script

	script=$(printf '%s\n' "hover $TIMELINE 70% 30" "text '#tip :first-child'")
	for series in one other; do
		make_profile "$series.out" <<-EOF
			describe '{"series": "$series", "started": 1000000000}'
			sample 100 main;load
			mark warm
			sample 300 main;serve
		EOF
	done
	make_profile next.out <<-EOF
		describe '{"series": "one", "started": 1400000000}'
		sample 100 main;serve
	EOF
	assert_eq "$(browse one.out next.out <<<"$script")" warm
	assert_match "$(browse one.out other.out <<<"$script")" '^app .* at 0\.2'
}

test_page_that_opens_on_cpu_time_warns_of_missing_waits() {
	make_profile <<-EOF
		describe '{"wall": true, "snapshot": true}'
		sample 10 main
		sample 1 main;read state=2 cause=2 time=110000000 span=100000000 weight=80000000
	EOF
	assert_match "$(browse <<<"text '#warnings li'")" 'waits still in progress .* are missing'
}

test_flame_graph_zooms_and_inverts() {
	make_server
	expect "$(browse <<-EOF
		hover $FLAME 5 63
		text '#tip'
		click $FLAME 70% 63
		text '#zoomed'
		hover $FLAME 5 81
		text '#tip'
		click '#wall'
		hover $FLAME 5 81
		text '#tip'
		press Escape
		click '#cpu'
		hover $FLAME 6 63
		text '#tip'
		click '#invert'
		hover $FLAME 70% 27
		text '#tip'
		hover $FLAME 70% 45
		text '#tip'
	EOF
	)" <<-EOF
		parse|app|62.5%, 500.0 ms, 500 samples
		Zoomed to 12.5%: render
		copy|app|12.5%, 100.0 ms, 100 samples
		read|[kernel]|33.3%, 400.0 ms, 400 samples
		parse|app|62.5%, 500.0 ms, 500 samples
		copy|app|31.2%, 250.0 ms, 250 samples
		work|app|18.8%, 150.0 ms, 150 samples
	EOF
}

test_search_marks_boxes_and_counts_a_stack_once() {
	make_server
	expect "$(browse <<-EOF
		press /
		type PARS
		text '#matched, #table td.name'
		pixel $FLAME 50% 56
		pixel $FLAME 70% 56
		click '#title'
		press /
		type '/^(scan|parse|copy)$/'
		text '#matched'
		click '#title'
		press /
		type '/(/'
		text '#matched'
	EOF
	)" <<-EOF
		Matched 62.5%
		parse
		$MATCH_COLOR
		#eceef1
		Matched 93.8%
		Not a valid regular expression
	EOF
}

test_table_sorts_and_opens_the_butterfly() {
	make_server
	expect "$(browse <<-EOF
		click '[data-key=name]'
		text '#table tbody tr:first-child .name'
		click '[data-key=name]'
		text '#table tbody tr:first-child .name'
		click '[data-key=total]'
		text '#table tbody tr:first-child .name'
		click '#callers tr'
		text '#butterfly tr'
	EOF
	)" <<-EOF
		copy
		work
		main
		caller|25.0%|parse|app
		caller|62.5%|main|app
		|62.5%|parse|app
		callee|62.5%|scan|app
		callee|25.0%|parse|app
	EOF
}

test_butterfly_unfolds_its_small_rows() {
	seq 25 | sed 's/.*/sample & from&;hot/' | make_profile
	expect "$(browse <<-EOF
		text '#callers tr:nth-child(-n+2)'
		click '#callers button'
		text '#callers tr:first-child'
	EOF
	)" <<-EOF
		Show 5 more callers
		caller|1.8%|from6|app
		caller|0.3%|from1|app
	EOF
}

make_store() {
	build_store -gdwarf-5
	profile_store <<-EOF
		sample 50 main@after_first;lookup@in_mix
		sample 20 main@after_first;lookup@after_lookup;lookup@after_lookup;lookup@in_lookup
		sample 30 main@after_second;save@in_save
	EOF
}

test_source_has_the_shares_of_the_selection() {
	make_store
	out=$(browse <<-EOF
		text '#source tbody tr'
		drag $TIMELINE 300 31 40%
		text '#source tbody tr'
	EOF
	)
	assert_match "$out" "^$PWD/src/store.c$"
	assert_match "$out" '\|__attribute__\(\(noinline\)\) void lookup'
	expect "$(grep % <<<"$out" | sed 's/ .*\/\* / /')" <<-EOF
		50.0%|50.0%|$(line 'call hash')| call hash */
		|20.0%|$(line recurse)| recurse */
		20.0%|20.0%|$(line lookup)| lookup */
		100.0%|100.0%|$(line 'call hash')| call hash */
	EOF
}

test_inlined_calls_have_their_own_source_on_request() {
	make_store
	out=$(browse --inline <<<"text '#chosen .name, #source tbody tr'")
	assert_match "$out" '^mix \(inlined\)$'
	assert_match "$out" "^50.0%\|50.0%\|$(line mix)\|"
}

# As distributions build: the paths are relative, so each build has its own files.
test_source_keeps_the_lines_of_two_builds() {
	build_store -fdebug-prefix-map="$PWD=." -Wl,--build-id=0xaaaaaaaa
	profile_store <<<"sample 30 save@in_save"
	mkdir old
	mv store profile.stat.out old
	build_store -fdebug-prefix-map="$PWD=." -Wl,--build-id=0xbbbbbbbb
	profile_store <<<"sample 10 save@in_save"
	out=$(browse -b old old/profile.stat.out profile.stat.out \
		<<<"text '#source-note, #source tbody tr'")
	expect "$(grep % <<<"$out" | cut -d'|' -f1-3)" <<-EOF
		75.0%|75.0%|$(line save)
		25.0%|25.0%|$(line save)
	EOF
}

test_source_can_be_left_out() {
	make_store
	assert_eq "$(browse --no-source <<<"text '#source-note, #source tbody tr'")" \
		"Left out by --no-source"
}

test_hostile_names_stay_text() {
	local name names=('[net 0]' 'a;b 12' '<&">' 'new\nline' '\033[31mred' 'cut\303'
		'</script><script>alert(1)</script>' '<img src=x onerror=alert(1)>'
		'{{script}}' '__proto__' "$(printf 'long%.0s' {1..1250})")
	local tid=0

	{
		echo "describe '{\"command\": [\"app\", \"<i>x</i>\"], \"host\": \"<!--\"}'"
		for name in "${names[@]}"; do
			tid=$((tid + 1))
			echo "thread $tid $tid '$name'"
			echo "sample 10 '/a path/<u>!${name//;/\\073}'"
		done
		echo "warn '<h1>careful'"
	} | make_profile
	out=$(browse <<-EOF
		text $TABLE
		click '#table tbody tr:last-child'
		hover $FLAME 95% 45
		eval "document.querySelectorAll('img, i, u, script, h1').length"
		eval document.title
		text '#warnings li:first-child'
		eval "document.documentElement.scrollWidth <= innerWidth"
		$(for ((tid = 0; tid < 10; tid++)); do
			echo "hover $TIMELINE 80 $((22 * tid + 31))"
			echo "text '#tip :first-child'"
		done)
	EOF
	)
	same_rows "$(grep '|' <<<"$out")"
	assert_eq "$(grep -c '^9.1%|9.1%|10|.*|<u>$' <<<"$out")" ${#names[@]}
	expect "$(grep -v '|' <<<"$out")" <<-EOF
		2
		app <i>x</i> - sprof
		profile.stat.out: <h1>careful
		True
		$(sprofalyze --json | jq -r '.processes[:10][].process')
	EOF
}

test_deep_recursion_scrolls_to_its_leaf() {
	make_profile <<<"sample 5 $(printf 'down;%.0s' {1..10000})leaf"
	expect "$(browse <<-EOF
		text $TABLE
		eval "void (document.querySelector('#flame').scrollTop = 1e6)"
		hover $FLAME 50% -5
		text '#tip :first-child'
	EOF
	)" <<-EOF
		100.0%|100.0%|5|leaf|app
		|100.0%|0|down|app
		None
		leaf
	EOF
}

test_theme_follows_the_system_and_the_button() {
	make_server
	expect "$(browse <<-EOF
		pixel $FLAME 50% 45
		prefer dark
		pixel $FLAME 50% 45
		eval 'getComputedStyle(document.body).backgroundColor'
		click '#theme'
		pixel $FLAME 50% 45
	EOF
	)" <<-EOF
		#f8b878
		#96531d
		rgb(21, 24, 28)
		#f8b878
	EOF
}

test_policy_refuses_a_script_that_was_not_built_in() {
	make_server
	sprofalyze html -o page.html
	sed -i 's|</body>|<script>document.title = 1</script>&|' page.html
	run "$TEST_DIR/html/browse" page.html
	assert_match "$status:$err" '^1:.*Content Security Policy'
}

test_page_without_samples_says_so() {
	make_server
	assert_eq "$(browse --pid 999 <<-EOF
		click '#invert'
		drag $TIMELINE 40% 10 60%
		click '#clear'
		text '#selection, #table tbody tr'
	EOF
	)" "0.0 µs, 0 samples"
}

test_page_is_not_written_to_a_terminal() {
	make_server
	run script -qec 'sprofalyze html' /dev/null
	assert_match "$status:$out" '^2:.*-o profile.html'
}

test_choosing_a_host_counts_only_its_threads() {
	make_profile a.out <<-EOF
		describe '{"host": "<b>a"}'
		sample 30 main;scan
	EOF
	make_profile b.out <<-EOF
		describe '{"host": "b"}'
		sample 20 main;sort
	EOF
	out=$(browse a.out b.out <<-EOF
		text '#host option'
		eval "host.selectedIndex = 2, host.dispatchEvent(new Event('change')), '--'"
		text $TABLE
	EOF
	)
	assert_eq "$(head -n3 <<<"$out" | paste -sd,)" "All hosts,<b>a,b"
	same_rows "${out#*--$'\n'}" b.out
}

run_tests
