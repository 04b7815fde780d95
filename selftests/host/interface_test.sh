#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Scripts rely on the analysers' flags and JSON keys, which data/flags.txt and
# data/keys.txt list. A release may add to those lists, and change nothing else.

. "$(dirname "$0")/analysis/common.sh"

# as_listed FILE <LINES
as_listed() {
	diff -u <(grep -v '^#' "$TEST_DIR/data/$1") - || fail "$1 differs"
}

views() {
	sprofalyze --help | sed -n '/^Views/,/^$/s/^  \([a-z-]*\) .*/\1/p'
}

# flags COMMAND...: as in "-o/--output=", where = means that it takes a value.
flags() {
	"$@" --help | sed -nE 's/^  ((-.), )?(--[a-z-]+=?).*/\2\/\3/p' | sed 's|^/||' |
		LC_ALL=C sort
}

test_flags_are_those_listed() {
	local view

	for view in $(views); do
		flags sprofalyze "$view" >"$view.flags"
	done
	LC_ALL=C sort ./*.flags | uniq -c | awk -v all="$(views | wc -l)" '$1 == all { print $2 }' >shared
	{
		sed 's/^/every view: /' shared
		for view in $(views); do
			echo "$view: $(grep -vxFf shared "$view.flags" | paste -sd' ')"
		done
		echo "cprofalyze: $(flags cprofalyze | paste -sd' ')"
	} | as_listed flags.txt
}

test_every_command_has_examples_a_version_and_its_flags_in_the_manual() {
	local man=$TEST_DIR/../../Documentation/man command flag version manual view

	version=$(sed -n 's/^VERSION *:= //p' "$TEST_DIR/../../userspace/build.mk")
	for view in '' $(views) cprofalyze; do
		command=(sprofalyze ${view:+"$view"})
		[[ $view != cprofalyze ]] || command=(cprofalyze)
		assert_eq "$("${command[@]}" --version)" "${command[0]} (sprof) $version"
		out=$("${command[@]}" --help)
		assert_match "${out#*$'\nExamples:\n'}" "^  ${command[0]} "
		assert_match "$out" '^Examples:$'
		assert_between "$(wc -L <<<"$out")" 1 80
		manual=$(<"$man/${command[0]}.1")
		[[ ! -e $man/sprofalyze-$view.1 ]] || manual+=$(<"$man/sprofalyze-$view.1")
		manual=${manual//\\-/-}
		for flag in $(flags "${command[@]}" | sed 's|.*/||; s/=//'); do
			[[ $manual == *"$flag"* ]] || fail "the manual of '${command[*]}' lacks $flag"
		done
	done
}

make_profiles() {
	local counter='"source": "counter", "unit": "count", "period": 1000'
	local hooks='"source": "hooks", "period": 1'

	build_store -no-pie
	profile_store <<-EOF
		describe '{"events": [{"name": "timer", "source": "hrtimer", "unit": "ns", "period": 1000000}, {"name": "cycles", $counter}, {"name": "instructions", $counter}, {"name": "cache-misses", $counter}, {"name": "memory-stalls", $counter}]}'
		function $PWD/store main $(nm -S store | awk '$4 == "main" { print "start=0x" $1, "size=0x" $2 }')
		thread 10 11 writer cgroup=/pod
		sample 50 main@after_first;lookup@in_mix
		sample 50 main@after_first;lookup@in_mix event=1 weight=1000
		sample 50 main@after_first;lookup@in_mix event=2 weight=1000
		sample 50 main@after_first;lookup@in_mix event=3 weight=10
		sample 50 main@after_first;lookup@in_mix event=4 weight=10
		sample 5 ~main@after_second;[kernel]!write end=2 flags=9
		mark saved
		sample 1 main@after_second;save@after_write $(blocked lock 100 500) waker=11
	EOF
	make_profile system.out <<-EOF
		describe '{"scope": "system"}'
		sample 5 main
		tally idle=5 idle_weight=5000000 lost=1 lost_weight=1000000
	EOF
	make_profile blocks.out <<-EOF
		describe '{"events": [], "cover": ["pipe_*"]}'
		function [kernel] pipe_read size=8
		covered [kernel] pipe_read
		block 0 4 run
		block 4 4 unknown
		instruction 0 4 nop
	EOF
	make_profile profile.call.out <<-EOF
		describe '{"kind": "calls", "events": [{"name": "time", "unit": "ns", $hooks}, {"name": "calls", "unit": "count", $hooks}]}'
		sample 1 main
		sample 1 main event=1 weight=1
	EOF
}

# keys LABEL <JSON: a line for each place that holds objects, with their keys.
keys() {
	jq -rs --arg name "$1" '[.[] | del(.recordings[]?.description[]?) | paths |
		select(last | strings) |
		[(.[:-1] | map(if type == "number" then "[]" else "." + . end) | add), last]] |
		unique | group_by(first)[] | "\($name)\(.[0][0] // ""): \(map(last) | join(" "))"'
}

summary() {
	sprofalyze lines --json "$@" | jq 'del(.lines, .no_line_percent)'
}

# view VIEW [ARGUMENT...]: its JSON without the summary, which must be there.
view() {
	sprofalyze "$@" --json | jq --slurpfile summary summary.json '
		($summary[0] | keys) as $keys |
		if $keys - keys != [] then error("it lacks \($keys - keys)") else . end |
		delpaths($keys - if .cpus then ["hosts"] else [] end | map([.]))'
}

test_json_keys_are_those_listed() {
	make_profiles
	summary --wall >summary.json
	{
		summary system.out | cat - summary.json | keys summary
		view report | keys report
		view activity | keys activity
		view critical-path --tid 11 | keys critical-path
		view lines | keys lines
		view stacks --wall --seed 1 -n 50 | keys stacks
		view tree | keys tree
		view callers lookup | keys callers
		{ view threads; view threads system.out; } | keys threads
		{ view annotate lookup; view annotate -a main; } | keys annotate
		{
			view coverage pipe_read -i blocks.out
			view coverage lookup --sampled
			view coverage -i profile.call.out
		} | keys coverage
		view diff profile.stat.out profile.stat.out | keys diff
		view info | keys info
		sprofalyze export -t jsonl --wall --inline | keys jsonl
		{ cprofalyze --json; cprofalyze --json -f --threads; } | keys cprofalyze
	} >found
	as_listed keys.txt <found
}

run_tests
