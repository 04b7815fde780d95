#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The live view, driven in tmux on files that grow.

. "$(dirname "$0")/analysis/stripped.sh"
. "$(dirname "$0")/../lib/terminal.sh"

teardown() {
	close_terminal
}

# Ten seconds: four of parsing, and then six of a database and a web server.
make_whole() {
	make_profile whole <<-'EOF'
		describe '{"scope": "system"}'
		thread 10 10 db
		sample 4000 main;parse
		tally taken=4000 idle=4000 idle_weight=4000000000
		segment
		thread 10 10 db
		sample 1001 main;warm
		sample 2000 main;query;scan:0x10
		sample 500 main;query;scan:0x20
		sample 500 main;vacuum;scan
		sample 499 main;query;scan;[kernel]!vfs_read
		thread 20 20 web
		sample 1500 main;serve;scan
		tally taken=6000
	EOF
}

# The file as it was some way into the second segment's first chunk.
begin_growing() {
	make_whole
	held=$(LC_ALL=C grep -aob $'\xf5spc' whole | cut -d: -f1 | sed -n 3p)
	held=$((held + 50))
	head -c "$held" whole >profile.stat.out
	open_terminal sprofalyze top
	sees '^100.0% 100.0% +4000  db +parse +app$'
}

grow() {
	tail -c "+$((held + 1))" whole >>profile.stat.out
}

show_whole() {
	make_whole
	open_terminal sprofalyze top "$@" whole
	sees '^Ended: +after 10.0 s: the script ended$'
}

# lists FUNCTIONS: whether those are the table's, in order.
lists() {
	[[ $(screen | awk '$1 ~ /%$/ { print $5 }' | xargs) == "$1" ]]
}

test_generated_code_has_its_name() {
	make_profile whole <<-'EOF'
		object [anon] kind=2 pid=10
		thread 10 10 vm
		sample 10 [anon]!?:0x100
		code compiled pid=10 start=0x100 size=1
	EOF
	open_terminal sprofalyze top whole
	sees ' 10  vm +compiled +.jit.$'
}

test_root_opens_no_file_that_a_recorded_user_chose() {
	((EUID == 0)) || skip "needs root"
	build_whole
	split_off
	record_store
	assert_names
	open_terminal sprofalyze top
	sees ' app +store.0x[0-9a-f]+ +store$'
	lacks lookup
	close_terminal
	open_terminal sprofalyze top -b store.debug
	sees ' app +lookup +store$'
}

test_follows_a_file_that_grows_from_within_a_chunk() {
	begin_growing
	sees '^(Live|Silent): +at 4.0 s'
	grow
	sees '^Ended: +after 10.0 s'
	sees "^Samples: +$(sprofalyze info --json --time 5s, | jq .samples) in the last 5.0 s"
	sees '^ 60.0%  70.0% +3000  db +scan +app$'
	lacks 'parse|damaged'
	press a
	sees '^Samples: +10000 in all 10.0 s'
	sees '^ 40.0%  40.0% +4000  db +parse +app$'
	press q
	assert_eq "$(exit_status)" 0
}

test_all_agrees_with_report() {
	local process function samples

	show_whole
	press a
	sees 'in all 10.0 s'
	sees "^$(sprofalyze info whole | grep ^Split:)\$"
	while read -r process function samples; do
		sees "% +$samples  $process +$function "
	done < <(sprofalyze -d whole)
}

test_pause_holds_the_display() {
	begin_growing
	press p
	sees '^Paused: +at 4.0 s'
	grow
	# Time for a refresh, were one to come.
	sleep 1.5
	press a
	sees '^Samples: +4000 in all 4.0 s'
	press p
	sees '^Samples: +10000 in all 10.0 s'
}

test_file_that_stopped_growing_is_called_silent() {
	begin_growing
	touch -d '1 hour ago' profile.stat.out
	sees '^Silent: +at 4.0 s, for 3[0-9]{3} s'
}

test_a_filter_that_matches_nothing_says_so() {
	show_whole --comm nginx
	sees "^Warning: +--comm: no thread or process is called 'nginx'; there are db"
	sees '^No sample passes the filters'
}

test_keys_sort_and_filter() {
	show_whole --comm db
	eventually lists "scan vfs_read warm main query vacuum"
	press s
	sees '\*total'
	eventually lists "main scan query vacuum vfs_read warm"
	press s
	sees '\*function'
	eventually lists "main query scan vacuum vfs_read warm"
	press / Q u x BSpace Enter
	sees '^q quit'
	sees '^Filter: +Qu '
	eventually lists query
	press Escape
	sees ' vacuum '
	press '?'
	sees 'sort by self, total or name'
}

test_callers_are_those_of_the_rows_process() {
	show_whole
	press Enter
	sees '^ +60.0% +2999 +called by +query '
	sees '^ +10.0% +500 +called by +vacuum '
	sees '^ +10.0% +499 +calls +vfs_read '
	lacks serve
	press Down Enter
	sees '^ +60.0% +2999 +called by +main '
	press Left
	sees ' web +scan '
}

test_waits_count_on_request() {
	make_profile <<-EOF
		describe '{"wall": true}'
		thread 10 10 db
		sample 10 main;work
		sample 1 main;read $(blocked file 30 40)
	EOF
	open_terminal sprofalyze top
	sees '^100.0% 100.0% +10  db +work '
	press w
	sees '^ 75.0%  75.0% +30  db +\[wait:file\]'
}

test_layout_follows_the_window() {
	show_whole
	resize 120 10
	sees '^ 60.0%.{90}app$'
	press End
	sees ' vacuum '
	resize 20 3
	sees 'too sm'
	resize 80 24
	sees '^ 60.0%.{60}app$'
}

test_hostile_names_stay_text() {
	make_profile <<-EOF
		thread 10 10 '\033[2J%s%n'
		sample 4 'a\033]0\073x\007\nb'
		sample 3 '$(printf '漢%.0s' {1..3000})'
		sample 2 '\377\342\200\256c'
		warn '\033[31m'
	EOF
	open_terminal sprofalyze top
	sees '^Warning: +\\x1b\[31m$'
	sees '4  \\x1b\[2J%s%n +a\\x1b\]0'
	sees '3  .* (漢)+\.\.(漢)+ +app$'
	sees '2  .* \\xff\\xe2\\x80\\xaec +app$'
}

# refused_in_terminal REGEX COMMAND...
refused_in_terminal() {
	open_terminal "${@:2}"
	assert_eq "$(exit_status)" 1
	assert_match "$(<terminal.err)" "$1"
	close_terminal
}

test_what_cannot_be_shown_is_refused() {
	make_whole
	refused 1 'needs a terminal' top whole
	refused 2 'one file' top whole whole
	refused 2 'no --time' top --time 1, whole
	refused 2 'above zero' top --last 0 whole
	echo 'some text' >text
	mkfifo pipe
	cat whole whole >twice
	refused_in_terminal 'cannot open' sprofalyze top
	refused_in_terminal 'not a sprof profile' sprofalyze top text
	refused_in_terminal 'not a regular file' sprofalyze top pipe
	refused_in_terminal 'several recordings' sprofalyze top twice
	refused_in_terminal 'waits were not recorded' sprofalyze top --wall whole
	refused_in_terminal 'TERM names no' env TERM=dumb sprofalyze top whole
}

run_tests
