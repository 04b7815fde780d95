# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# The flame graph's zoom and search.

MATCH='#e79cf0'
LEADS_TO_MATCH='#f3d9f7'
GREY='#eceef1'
STRIPE='#5f6873'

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
		Zoomed to 12.5%
		copy|app|100.0% of the zoom, 12.5% of the selection, 100.0 ms, 100 samples
		read|[kernel]|80.0% of the zoom, 33.3% of the selection, 400.0 ms, 400 samples
		parse|app|62.5%, 500.0 ms, 500 samples
		copy|app|31.2%, 250.0 ms, 250 samples
		work|app|18.8%, 150.0 ms, 150 samples
	EOF
}

# Both render and work call copy.
test_zoom_narrows_the_table_and_survives_invert() {
	make_server
	out=$(browse --wall <<-EOF
		click $FLAME 70% 63
		text $TABLE
		say --
		click '#invert'
		text $TABLE
		say --
		hover $FLAME 90% 27
		text '#tip, #filters button'
		click '#unzoom'
		click $FLAME 85% 27
		click '#invert'
		hover $FLAME 90% 63
		text '#tip, #filters button'
		say --
		text $TABLE
	EOF
	)
	same_rows "$(part 1)" --wall --focus render
	same_rows "$(part 2)" --wall --focus render
	expect "$(part 3)" <<-EOF
		Zoom: render
		copy|app|20.0% of the zoom, 8.3% of the selection, 100.0 ms, 100 samples
		Ends in: copy
		render|app|40.0% of the zoom, 8.3% of the selection, 100.0 ms, 100 samples
	EOF
	same_rows "$(part 4)" --wall --focus copy
}

test_zoom_narrows_the_source() {
	make_store
	out=$(browse <<-EOF
		click $FLAME 50% 63
		text '#source tbody tr'
		say --
		click $FLAME 5% 81
		text '#source tbody tr'
	EOF
	)
	expect "$(part 1 | grep % | cut -d'|' -f1-3)" <<-EOF
		71.4%|71.4%|$(line 'call hash')
		|28.6%|$(line recurse)
		28.6%|28.6%|$(line lookup)
	EOF
	expect "$(part 2 | grep % | cut -d'|' -f1-3)" <<-EOF
		|100.0%|$(line recurse)
		100.0%|100.0%|$(line lookup)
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
		press Escape
		type '/^(scan|parse|copy)$/'
		text '#matched'
		press Escape
		type '/(/'
		text '#matched'
		press Escape
		type absent
		text '#matched'
	EOF
	)" <<-EOF
		Matched 62.5%
		parse
		$MATCH
		$GREY
		Matched 93.8%
		Not a valid regular expression
		No match in these samples
	EOF
}

test_search_takes_flags_spaces_and_processes() {
	make_profile <<-EOF
		thread 10 10 app
		sample 4 'main;Map<int, char>\\072\\072Find'
		sample 3 main;finder
		sample 2 main;find
		thread 20 20 postgres
		sample 1 /bin/db!serve
	EOF
	expect "$(browse <<-EOF
		press /
		$(for query in /Find/ /FIND$/i /find/gi '  finder ' ' /^find$/ ' 'map <int,char>' postgres; do
			printf '%s\n' 'press Escape' "type '$query'" "text '#matched'"
		done)
		text $TABLE
		pixel $FLAME 99% 20
	EOF
	)" <<-EOF
		Matched 40.0%
		Matched 60.0%
		Matched 90.0%
		Matched 30.0%
		Matched 20.0%
		Matched 40.0%
		Matched 10.0%
		|10.0%|0|postgres|(process)
		$MATCH
	EOF
}

# A fifth of the time is in 400 functions, each under a pixel wide. One calls a needle.
make_haystack() {
	{
		echo "sample 1 main;wide weight=1200000000"
		echo "sample 1 other;wide weight=400000000"
		seq 399 | sed 's/.*/sample 1 main;stack;hay&;common/'
		echo "sample 1 main;stack;hay400;needle;common"
	} | make_profile
}

test_search_colours_the_ancestors_of_a_narrow_match() {
	make_haystack
	expect "$(browse <<-EOF
		press /
		type needle
		$(for y in 2 20 38 56 72; do echo "pixel $FLAME 70% $y"; done)
		pixel $FLAME 30% 56
		pixel $FLAME 90% 38
		hover $FLAME 70% 81
		text '#tip'
		click '#invert'
		pixel $FLAME 90% 20
		pixel $FLAME 90% 36
		pixel $FLAME 40% 20
	EOF
	)" <<-EOF
		$LEADS_TO_MATCH
		$LEADS_TO_MATCH
		$LEADS_TO_MATCH
		$LEADS_TO_MATCH
		$MATCH
		$GREY
		$GREY
		400 boxes too narrow to draw|hay400, hay1, hay2, …|20.0%, 400.0 ms, 400 samples|Leads to matches with 0.1%
		$LEADS_TO_MATCH
		$MATCH
		$GREY
	EOF
}

test_narrow_boxes_leave_a_marked_remainder() {
	make_haystack
	expect "$(browse <<-EOF
		colors $FLAME 70% 72
		colors $FLAME 30% 72
		hover $FLAME 70% 81
		text '#tip :is(:first-child, :last-child)'
		click $FLAME 70% 81
		hover $FLAME 50% 81
		text '#filters button, #tip :last-child'
	EOF
	)" <<-EOF
		$GREY $STRIPE
		#000000
		400 boxes too narrow to draw
		20.0%, 400.0 ms, 400 samples
		Zoom: stack
		0.2% of the zoom, 0.1% of the selection, 1.0 ms, 1 sample
	EOF
}
