#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What profile says before it needs the module.

. "$(dirname "$0")/../lib/tap.sh"

status='' out='' err=''

# misused REGEX ARGUMENT...
misused() {
	run profile "${@:2}"
	assert_eq "$status $out$(ls -A)" "$([[ $2 == record ]] && echo 125 || echo 2) "
	assert_match "$err" "$1"
}

test_every_command_has_a_version_and_help_with_examples() {
	local command commands

	commands=$(profile --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
	assert_eq "$(wc -w <<<"$commands")" 10
	for command in '' $commands; do
		assert_match "$(profile ${command:+"$command"} --version)" '^profile \(sprof\) [0-9]'
		run profile ${command:+"$command"} --help
		assert_eq "$status $err" '0 '
		assert_match "${out#*Examples:}" "profile $command"
		assert_match "$out" '^Examples:$'
		assert_eq "$(awk 'length > 80' <<<"$out")" ''
	done
}

test_help_lists_only_the_options_of_its_command() {
	assert_eq "$(profile snapshot --help | sed -n '/^Options/,/^$/p' | grep -o -- '--[a-z]*' | xargs)" \
		'--output --name --help --version'
}

test_senseless_ways_to_stay_on_are_refused() {
	misused 'at least 1s' start --keep 0
	misused 'at least 1s' start --rotate 10ms
	misused "'soon' is not a time" start --rotate soon
	misused "'0' is not a number of files" start --rotate 1m --max-files 0
	misused 'leave one out' start --keep 1m --rotate 1m
	misused 'add --rotate' start --max-files 3
	misused 'add --rotate' start --keep 1m --on-rotate true
	misused 'is no program' start --rotate 1m --on-rotate 'true now'
	misused 'is no program' start --rotate 1m --on-rotate /tmp
	misused '--cover .* cannot go with --keep' start --keep 1m --cover 'pipe_*'
	misused '--cover .* cannot go with --rotate' start --rotate 1m --cover 'pipe_*'
	misused '--keep is for sampling' record --calls --keep 1m -- true
	misused "'top' does not take --rotate" top --rotate 1m
	misused "'snapshot' does not take --keep" snapshot --keep 1m
}

test_a_second_list_of_cpus_or_cgroup_is_refused() {
	misused 'give -C once' start -C 0 -C 1
	misused 'give --cgroup once' start --cgroup a --cgroup b
}

test_options_cannot_be_abbreviated() {
	misused "unknown option '--dur=0'" start --dur=0
	misused "unknown option '--rot'" start --rot 0
}

run_tests
