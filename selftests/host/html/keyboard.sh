# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# The page without a mouse.

test_keyboard_selects_times_and_threads() {
	make_server
	out=$(browse --wall <<-EOF
		tab-to '#timeline'
		say --
		press ArrowRight 5
		press Shift+ArrowRight 65
		text '#tip :first-child'
		press Enter
		text $SELECTION
		say --
		text $TABLE
		say --
		press +
		eval "location.hash.match(/timeline=.*/)"
		press -
		press Escape
		press ArrowDown 2
		text '#tip'
		press Enter
		press ArrowDown
		press Control+Enter
		text $SELECTION
		press Escape
		press PageUp
		press ' '
		press ArrowDown
		press Enter
		text $SELECTION
	EOF
	)
	part 2 | sed 2d | expect $'0.0500 s to 0.7000 s\nTime: 0.0500 s to 0.7000 s'
	same_rows "$(part 3)" --wall --time 50ms,700ms
	expect "$(part 4)" <<-EOF
		timeline=0.05,0.7
		helper (11) at 0.70 s|100.0% user
		200.0 ms of wall-clock time, 200 samples
		Threads: helper (11), db (20)
		50.0 ms of wall-clock time, 50 samples
		Threads: db (20)
	EOF
}

test_keyboard_selects_the_stretch_of_a_mark() {
	make_profile <<-EOF
		sample 100 main;load
		mark warm
		sample 300 main;serve
		mark drain
		sample 100 main;drain
	EOF
	out=$(browse <<-EOF
		tab-to '#timeline'
		press ArrowUp
		press ArrowRight
		press Enter
		say --
		text $TABLE
	EOF
	)
	same_rows "$(part 2)" --time warm,drain
}

test_keyboard_walks_and_zooms_the_flame_graph() {
	make_server
	out=$(browse <<-EOF
		tab-to '#flame'
		say --
		press ArrowDown 3
		text '#tip'
		press ArrowRight
		press ' '
		text '#chosen tr:first-child .name, #filters button'
		press ArrowRight
		press ArrowUp
		press Enter
		text $SELECTION
		press Escape
		text '#total, #tip'
		press Shift+Tab
		press Enter
		press Tab
		press ArrowDown
		press Enter
		text $SELECTION
	EOF
	)
	expect "$(part 2)" <<-EOF
		parse|app|62.5%, 500.0 ms, 500 samples
		render
		150.0 ms of CPU time, 150 samples
		Zoom: start
		800.0 ms of CPU time, 800 samples
		start|app|18.8%, 150.0 ms, 150 samples
		500.0 ms of CPU time, 500 samples
		Ends in: scan
	EOF
}

test_keyboard_scrolls_to_its_box() {
	make_profile <<<"sample 5 $(printf 'down;%.0s' {1..30})leaf"
	out=$(browse <<-EOF
		tab-to '#flame'
		press ArrowDown 32
		say --
		text '#tip :first-child'
		eval "flame.scrollTop + flame.clientHeight >= 33 * 18"
	EOF
	)
	expect "$(part 2)" <<<$'leaf\ntrue'
}

test_table_is_one_stop_for_tab_and_arrows_reach_every_row() {
	seq 150 | sed 's/.*/sample & main;f&/' | make_profile
	out=$(browse <<-EOF
		tab-to '#table tbody'
		say --
		press ArrowDown 2
		press Enter
		text '#chosen tr:first-child .name'
		press End
		press PageDown
		text '#table tr:focus .name'
		tab-to '#butterfly'
		press ArrowUp
		press Enter
		text '#butterfly tr:focus .name'
		press ArrowDown
		press ' '
		text '#chosen tr:first-child .name'
		press Shift+Tab
		text '#table tr:focus .name'
	EOF
	)
	expect "$(part 2)" <<-EOF
		f148
		f41
		1
		main
		f150
		f41
	EOF
}

test_keyboard_goes_from_a_cause_to_its_source() {
	make_saver
	out=$(browse <<-EOF
		tab-to '#activity-key'
		press ArrowRight
		press Enter
		tab-to '#places'
		press Enter
		say --
		text '#cause h2, #source-pane:focus .chosen .count'
	EOF
	)
	expect "$(part 2)" <<<"Lines: user"$'\n'"$(line 'call hash')"
}
