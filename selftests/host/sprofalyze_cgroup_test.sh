#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The cgroup as a filter and as a grouping.

. "$(dirname "$0")/analysis/common.sh"

make_pods() {
	make_profile <<-'EOF'
		thread 10 10 web cgroup=/pods/a
		sample 10 serve
		thread 10 10 web cgroup=/pods/a/inner
		sample 20 serve
		thread 11 11 db cgroup=/pods/ab
		sample 40 query
		thread 12 12 sh 'cgroup=/\033[2J'
		sample 30 main
	EOF
}

test_filter_takes_a_subtree_however_it_is_spelled() {
	local path

	make_pods
	for path in /pods/a pods/a/ /sys/fs/cgroup/pods/a '*/a'; do
		assert_eq "$(folded --cgroup "$path")" "web;serve 30"
	done
	assert_eq "$(counts .samples --cgroup /)" "[100]"
	assert_eq "$(counts .samples --cgroup /pods/ab --cgroup /pods/a/inner)" "[60]"
	run sprofalyze --cgroup /pod
	assert_match "$err" "nothing was sampled in '/pod'"
}

test_threads_groups_by_cgroup_and_keeps_a_moved_thread_one() {
	make_pods
	assert_eq "$(sprofalyze threads --json | jq -c '[[.cgroups[] | .cgroup, .samples], (.threads | length)]')" \
		'[["/pods/ab",40,"/\\x1b[2J",30,"/pods/a/inner",20,"/pods/a",10],3]'
	assert_match "$(sprofalyze threads)" '^ *40\.0+%.* /pods/ab$'
}

test_no_table_without_cgroups() {
	make_profile <<<$'thread 10 10 app cgroup=/\nsample 10 main'
	assert_lacks "$(sprofalyze threads)" cgroup
}

run_tests
