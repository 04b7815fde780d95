#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Where profiles come from, and who can read what is made of them.

. "$(dirname "$0")/analysis/common.sh"

make_pair() {
	umask 022
	make_profile a.out <<<'sample 3 main;first'
	make_profile b.out <<<'sample 1 main;second'
}

mode() {
	stat -Lc %a "$1"
}

test_a_dash_is_standard_input() {
	make_pair
	assert_eq "$(sprofalyze - -d <a.out)" $'app\tfirst\t3'
	assert_eq "$(cat a.out b.out | folded -i -)" "app;main;first 3|app;main;second 1"
	assert_eq "$(folded b.out - <a.out)" "app;main;first 3|app;main;second 1"
	assert_eq "$(sprofalyze diff --json - b.out <a.out | jq -c '[.before[], .after[] | .samples]')" "[3,1]"
	refused 1 'standard input: it can be read only once' - - <a.out
	refused 1 'standard input: the file is empty' -
	refused 2 'standard input cannot be packed' archive -o a.tar.gz - <a.out
	refused 1 'standard input: the file is empty' annotate - </dev/null
	# shellcheck disable=SC2094
	refused 1 'is the profile being read' -o a.out - <a.out
	assert_eq "$(cprofalyze --json - <"$TEST_DIR/data/calls.out" | jq -c '[.processes[].paths[].calls]')" \
		"[1,30000,30000,30000,100]"
}

test_an_empty_file_among_others_gets_a_warning() {
	make_pair
	: >empty.out
	head -c 5 a.out >header.out
	run sprofalyze -d empty.out a.out header.out b.out
	assert_eq "$status $out" $'0 app\tfirst\t3\napp\tsecond\t1'
	assert_match "$err" 'warning: empty.out: the file is empty'
	assert_match "$err" 'warning: header.out: the file is empty'
	assert_eq "$(counts .samples,.complete a.out empty.out)" "[3,false]"
	refused 1 'the file is empty' header.out empty.out
	refused 1 'empty.out is empty, which leaves no recording after' diff a.out empty.out
	refused 1 'empty.out is empty, which leaves no recording before' export -t svg empty.out a.out
	run sprofalyze diff --fail-above 5 a.out -r b.out empty.out
	assert_eq "$status" 1
	assert_match "$err" 'cannot judge, as empty.out is empty'
}

test_output_is_no_more_readable_than_the_profile() {
	local view pair

	make_pair
	for pair in 600:600 640:640 644:644 604:600 400:600; do
		chmod "${pair%:*}" a.out
		for view in html 'export -t pprof' report; do
			rm -f page
			# shellcheck disable=SC2086
			sprofalyze $view -o page a.out
			assert_eq "$(mode page)" "${pair#*:}"
		done
	done
	chmod 640 a.out
	(umask 077 && sprofalyze -o masked a.out)
	assert_eq "$(mode masked)" 600
}

test_the_most_private_input_decides_and_a_pipe_is_private() {
	make_pair
	sprofalyze -o redirected - <a.out
	sprofalyze -o piped <(cat a.out)
	chmod 600 b.out
	sprofalyze -o first b.out a.out
	sprofalyze diff -o last a.out b.out
	assert_eq "$(stat -c %a redirected piped first last | xargs)" "644 600 600 600"
}

test_an_existing_output_is_made_private() {
	make_pair
	chmod 600 a.out
	seq 1000 | tee page >target
	ln -s target link
	sprofalyze -d -o page a.out
	sprofalyze -d -o link a.out
	assert_eq "$(mode page) $(mode target) $(<page)" $'600 600 app\tfirst\t3'
	sprofalyze -o page b.out
	assert_eq "$(mode page)" 600
}

# Only root can give files away. Anyone else tries what the other cases do.
test_another_owner_or_group_gets_no_access() {
	make_pair
	chmod 640 a.out
	echo old >page
	if ((!EUID)); then
		chown 12345 page
		refused 1 'page belongs to another user' -o page a.out
		assert_eq "$(<page)" old
		chown 12345:12345 a.out
	fi
	sprofalyze -o page a.out
	assert_eq "$(mode page)" "$((EUID ? 640 : 600))"
}

run_tests
