#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# --nmi: code that has interrupts off, and whole stacks from an NMI.

. "$(dirname "$0")/lib.sh"

PARAMETERS=/sys/module/sprof_masked/parameters

# run_masked "ROUNDS..." OPTION...: the module takes at most 1000 at a time.
run_masked() {
	record --no-wall "${@:2}" -- sh -c "for rounds in $1; do
		echo \$rounds >$PARAMETERS/rounds
		echo off \$(cat $PARAMETERS/off_ns)
		echo on \$(cat $PARAMETERS/on_ns)
	done"
}

test_time_with_interrupts_off_is_seen_by_nmi_and_not_by_the_timer() {
	local off want

	need_second_cpu
	insmod "$KMODS/sprof_masked.ko"
	undo rmmod sprof_masked

	# A sender that stalls puts all of that time on one side, so this is long.
	run_masked '1000 1000' --nmi -f 2999
	off=$(truth off)
	want=$(calc "100 * $off / ($off + $(truth on))")
	# Interrupts that were held back run between the two, and are in neither truth.
	off=$(calc "100 * $(samples ';with_irqs_off') / $(samples ';with_irqs_(on|off)')")
	note "interrupts were off for $want%; --nmi found $off%"
	assert_between "$off" "$(calc "$want - 3")" "$(calc "$want + 3")"
	assert_share ';_start;.*;run_rounds|;__libc_start.*;run_rounds' ';run_rounds' 99
	assert_match "$(sprofalyze)" '^Samples: .*nmi\)'
	sprofalyze export -t folded --irqs on >stacks
	assert_eq "$(samples ';with_irqs_off')" 0

	run_masked 100
	assert_share ';run_rounds$|;with_irqs_on' ';run_rounds' 50
	assert_eq "$(samples ';with_irqs_off')" 0
}

test_user_stacks_are_whole_and_waits_add_up_with_it() {
	need_second_cpu
	record --nmi -- "$WORKLOADS/brief" 0.5
	assert_share '^brief;_start;.*;main;brief' ';main;brief' 100
	assert_seconds ';main;brief' brief
	assert_between "$(sprofalyze activity --json | jq '.threads[0].seconds | add')" \
		"$(calc "0.9 * $(truth brief)")" "$(info '.recordings[0].duration')"
	assert_balanced
}

run_tests
