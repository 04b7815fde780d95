# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# The page's address holds the whole view.

# Steps that print all that a view decides, and then "--".
VIEW="text '#total, #filters button, #ignored, [aria-pressed=true], [aria-sort], #matched'
	text '#places tr, #table tbody tr, #butterfly tr, #source .chosen'
	eval \"[search.value, document.querySelector('#time-out').disabled]\"
	eval \"document.querySelector('[aria-sort]').ariaSort\"
	say --"

test_reload_and_a_copied_link_restore_the_view() {
	make_server
	out=$(browse <<-EOF
		$VIEW
		click '#wall'
		drag $TIMELINE 40% 31 90%
		click '#time-in'
		click $TIMELINE 80 53
		click '#activity-key button'
		click $FLAME 5 45
		click '#invert'
		click $FLAME 5 27
		press /
		type ' /R/i'
		click '[data-key=name]'
		click '[data-key=name]'
		click '#table tbody tr:last-child'
		$VIEW
		reload
		$VIEW
		paste-link
		$VIEW
		eval location.hash
	EOF
	)
	assert_lacks "$(part 1)" '^(Time|Threads|Zoom|Ends in|Search):'
	assert_eq "$(part 2 | grep -cE '^(Time|Threads|Zoom|Ends in|Search):')" 5
	part 2 | expect "$(part 3)"
	part 2 | expect "$(part 4)"
	assert_eq "$(part 5 | sed -E 's/=[0-9.]+,[0-9.]+/=T/g')" \
		'#clock=wall&thread=10&time=T&timeline=T&cause=user&root=%28app%29&root=main&leaf=%5Bwait%3Afile%5D&invert=1&search=+%2FR%2Fi&sort=name&reverse=1&function=read'
}

test_back_and_forward_retrace_the_steps() {
	make_server
	out=$(browse <<-EOF
		$VIEW
		click '#wall'
		$VIEW
		click $FLAME 5 63
		$VIEW
		press /
		type scan
		$VIEW
		back
		$VIEW
		back
		$VIEW
		back
		$VIEW
		forward
		forward
		forward
		$VIEW
	EOF
	)
	assert_eq "$(for i in 1 2 3 4; do part "$i" | md5sum; done | sort -u | wc -l)" 4
	# Typing a word is one step.
	part 3 | expect "$(part 5)"
	part 2 | expect "$(part 6)"
	part 1 | expect "$(part 7)"
	part 4 | expect "$(part 8)"
}

# The second page numbers its functions and threads differently.
test_link_outlasts_the_page_and_says_what_it_lacks() {
	local link

	make_server
	link=$(browse <<-EOF
		click $TIMELINE 80 75
		click $FLAME 5 63
		eval location.hash
	EOF
	)
	sprofalyze html --ignore main -o page.html
	expect "$(drive "$link" <<-EOF
		text $SELECTION
		text '#chosen .name'
		edit-link '#function=parse&time=9,x&thread=77&clock=path&toString=1&search=send'
		text '#ignored, #table td.name'
	EOF
	)" <<-EOF
		150.0 ms of CPU time, 150 samples
		Threads: app/helper (11)
		Zoom: work
		work
		Ignored, as this page has nothing of the kind: function=parse, time=9,x, thread=77, clock=path, toString=1
		send
	EOF
}

test_link_keeps_odd_and_long_names_apart() {
	local long name script=''

	long=$(printf 'x%.0s' {1..60})
	for name in '<module>' 'Foo.<locals>.<lambda>' 'a&b=c#d %41+,' '(app)' "${long}1" "${long}2"; do
		script+="sample 1 '$name'"$'\n'
	done
	make_profile <<<"$script"
	out=$(browse <<-EOF
		text '#table td.name'
		say --
		$(for row in {1..6}; do
			echo "click '#table tbody tr:nth-child($row)'"
			echo "reload"
			echo "text '#chosen tr:first-child .name'"
		done)
	EOF
	)
	assert_eq "$(part 1 | grep -cFx -e '<module>' -e 'Foo.<locals>.<lambda>')" 2
	part 1 | expect "$(part 2)"
}
