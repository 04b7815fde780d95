#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The web page, used in headless Chromium. The files in html/ have more cases.

. "$(dirname "$0")/analysis/common.sh"
. "$(dirname "$0")/analysis/path.sh"
. "$(dirname "$0")/html/common.sh"
. "$(dirname "$0")/html/activity.sh"
. "$(dirname "$0")/html/address.sh"
. "$(dirname "$0")/html/flame.sh"
. "$(dirname "$0")/html/keyboard.sh"

test_table_agrees_with_report_on_both_clocks() {
	make_server
	out=$(browse <<-EOF
		text '#total, #summary dd'
		text $TABLE
		say --
		click '#wall'
		text '#total, #summary dd'
		text $TABLE
	EOF
	)
	same_rows "$(sed '/^--$/,$d' <<<"$out" | grep '|')"
	same_rows "$(sed '1,/^--$/d' <<<"$out" | grep '|')" --wall
	assert_eq "$(grep ' samples$' <<<"$out" | paste -sd';')" \
		"800.0 ms of CPU time, 800 samples;1.20 s of wall-clock time, 1,200 samples"
	assert_match "$out" "^$(sprofalyze info | sed -n 's/^Samples: *//p' | sed 's/[()]/./g')$"
	assert_match "$out" "^$(sprofalyze info --wall | sed -n 's/^Split: *//p')$"
}

test_critical_path_is_a_third_clock() {
	make_request ''
	out=$(browse <<-EOF
		eval "document.querySelector('#chains').hidden"
		click '#path'
		text '#total, #chains pre'
		text $TABLE
		say --
		click '#wall'
		text $SELECTION
	EOF
	)
	assert_match "${out%%$'\n'*}" '^true$'
	same_rows "$(grep '|.*|.*|' <<<"$out")" --critical-path
	assert_match "$out" 'waiting for db 31, which slept'
	assert_eq "$(grep ' samples$' <<<"$out" | paste -sd';')" \
		"1.00 s on the critical path, 1,000 samples;4.60 s of wall-clock time, 4,600 samples"
	same_rows "$(browse --critical-path --comm server <<<"text $TABLE")" --critical-path --comm server
	same_rows "$(browse --critical-path --time 50ms,900ms <<<"text $TABLE")" --critical-path --time 50ms,900ms
	# A page that leaves processes out does not get them back by the path.
	assert_match "$(browse --comm curl <<<"eval \"document.querySelector('#path').disabled\"")" '^true$'
}

test_total_of_a_counter_names_its_event() {
	make_profile <<-EOF
		describe '{"events": [{"name": "page-faults", "source": "software", "unit": "count", "period": 10}]}'
		sample 3 main weight=10
	EOF
	assert_eq "$(browse <<<"text '#total'")" '30 page-faults, 3 samples'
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

test_page_names_its_filters_and_each_can_be_removed() {
	make_server
	expect "$(browse --pid 10,20 --comm 'a*' --ignore '<b>' --cpu 0-2,5 --time 1ms,2s --mode user <<-EOF
		text '#made-with'
		edit-link '#time=0.1,0.8&process=app&root=(app)&root=main&search=a'
		text $SELECTION
		click '#filters button:nth-child(3)'
		text $SELECTION
		click '#clear'
		text '#filters button, #clear:not([hidden])'
	EOF
	)" <<-EOF
		Only --pid 10,20 --comm a* --ignore <b> --cpu 0-2,5 --time 0.001s,2s --mode user
		501.0 ms of CPU time, 501 samples
		Time: 0.1000 s to 0.8000 s
		Threads: app (2 threads)
		Zoom: main
		Search: a
		601.0 ms of CPU time, 601 samples
		Time: 0.1000 s to 0.8000 s
		Threads: app (2 threads)
		Search: a
	EOF
}

test_times_and_names_can_be_read_at_1024_pixels() {
	local map='std::map<std::pair<int, int>, std::vector<long, std::allocator<long> > >'

	sed 's/::/\\072\\072/g' <<-EOF | make_profile
		describe '{"wall": true, "command": ["$(printf 'server --option %.0s' {1..12})"]}'
		thread 10 10 a-long-comm-name
		sample 300 'main;$map::insert_or_assign(int)'
		sample 200 'main;shop::inventory::warehouse::ReservationLedger::is_blocked'
		sample 100 main;_raw_spin_unlock_irqrestore
	EOF
	expect "$(browse --focus main --comm 'a-long*' <<-EOF
		size 1024 768
		edit-link '#time=0.0105,0.5905&thread=10&root=(a-long-comm-name)&search=_'
		clipped 'main, #total, #made-with, #filters button, td.name, header button'
		text '#filters :first-child > span, #table td.name, #chosen tr:first-child .name'
		eval "document.querySelector('#table tbody tr:last-child').offsetHeight < 30"
		edit-link '#search=allocator'
		text '#table td.name'
	EOF
	)" <<-EOF
		Time: 0.0105 s to 0.5905 s
		std::map<..>::insert_or_assign(int)
		shop::inventory::warehouse::ReservationLedger::is_blocked
		_raw_spin_unlock_irqrestore
		$map::insert_or_assign(int)
		true
		$map::insert_or_assign(int)
	EOF
}

test_table_scrolls_to_the_top_when_it_changes() {
	local change top="eval \"document.querySelector('#table-pane').scrollTop > 0\""

	seq 90 | sed 's/.*/sample & main;f&/' | make_profile
	expect "$(browse <<-EOF
		$(for change in "click '[data-key=name]'" "click $FLAME 5 45" "drag $TIMELINE 300 31 99%" \
			$'press /\ntype f'; do
			printf '%s\n' "click '#table tbody tr:nth-child(60)'" "$top" "$change" "$top"
		done)
	EOF
	)" < <(printf 'true\nfalse\n%.0s' 1 2 3 4)
}

# A shell forks, and the child runs for a while before it executes cc1.
test_lane_has_the_samples_of_its_process_in_the_flame_graph() {
	local both="hover $TIMELINE 80 31
		text '#tip'
		hover $TIMELINE 80 53
		text '#tip'
		hover $FLAME 5% 27
		text '#tip'
		hover $FLAME 95% 27
		text '#tip'"

	make_profile <<-EOF
		thread 10 10 sh
		sample 100 /bin/sh!run
		thread 11 11 sh
		sample 98 /bin/sh!exec
		thread 11 11 cc1
		sample 302 compile
	EOF
	out=$(browse <<-EOF
		$both
		edit-link '#time=0.1505,0.4005'
		$both
		say --
		edit-link '#process=sh'
		text $TABLE
	EOF
	)
	expect "$(part 1)" <<-EOF
		cc1|TID 11 of cc1, PID 11|302.0 ms, 302 samples
		sh (2 processes)|198.0 ms, 198 samples
		cc1||60.4%, 302.0 ms, 302 samples
		sh||39.6%, 198.0 ms, 198 samples
		cc1|TID 11 of cc1, PID 11|202.0 ms, 202 samples
		sh (2 processes)|48.0 ms, 48 samples
		cc1||80.8%, 202.0 ms, 202 samples
		sh||19.2%, 48.0 ms, 48 samples
	EOF
	same_rows "$(part 2)" --comm sh
}

test_dragging_selects_a_time_and_clips_waits() {
	local range

	make_server
	out=$(browse --wall <<-EOF
		drag $TIMELINE 60% 31 85%
		text $SELECTION
		text $TABLE
		click '#time-in'
		drag $TIMELINE 80% 31 -2
		text $SELECTION
		click '#filters button'
		text $SELECTION
	EOF
	)
	range=$(sed -nE '2s/^Time: (0\.[45].*) s to (0\.[78].*) s$/\1,\2/p' <<<"$out")
	same_rows "$(grep '|' <<<"$out")" --wall --time "$range"
	assert_match "$out" '\|read\|'
	assert_match "$(tail -n2 <<<"$out" | sed -n 1p)" '^Time: 0\.7[0-9]* s to 0\.[78]'
	assert_eq "$(tail -n1 <<<"$out")" "1.20 s of wall-clock time, 1,200 samples"
}

test_clicking_names_selects_threads() {
	make_server
	out=$(browse <<-EOF
		click $TIMELINE 80 75
		text $SELECTION
		ctrl-click $TIMELINE 80 97
		text $SELECTION
		text $TABLE
		hover $FLAME 5 27
		text '#tip'
		click $TIMELINE 80 31
		text $SELECTION
		click $TIMELINE 80 31
		text $SELECTION
	EOF
	)
	same_rows "$(grep '%|' <<<"$out")" --tid 11 --tid 20
	expect "$(grep -v '%|' <<<"$out")" <<-EOF
		150.0 ms of CPU time, 150 samples
		Threads: helper (11)
		200.0 ms of CPU time, 200 samples
		Threads: helper (11), db (20)
		app||75.0%, 150.0 ms, 150 samples
		750.0 ms of CPU time, 750 samples
		Threads: app (2 threads)
		800.0 ms of CPU time, 800 samples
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
		true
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
		leaf
	EOF
}

# Puppeteer cannot change the system's theme for Firefox, which gets only the button.
test_theme_follows_the_system_and_the_button() {
	local darken='prefer dark'

	[[ $PAGE_BROWSER == chromium ]] || darken="click '#theme'"
	make_server
	expect "$(browse <<-EOF
		pixel $FLAME 50% 45
		$darken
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
	run drive <<<"eval 1"
	assert_match "$status:$err" '^1:.*Content Security Policy'
}

test_page_without_samples_says_so() {
	make_server
	out=$(browse --pid 999 <<-EOF
		click '#invert'
		drag $TIMELINE 40% 10 60%
		click '#filters button'
		tab-to '#flame'
		press ArrowDown
		say --
		text '#total, #table tbody tr'
	EOF
	)
	assert_eq "$(part 2)" "0.0 µs of CPU time, 0 samples"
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
		choose '#host' b
		reload
		say --
		text $TABLE
	EOF
	)
	assert_eq "$(head -n3 <<<"$out" | paste -sd,)" "All hosts,<b>a,b"
	same_rows "${out#*--$'\n'}" b.out
}

start_browser
run_tests
