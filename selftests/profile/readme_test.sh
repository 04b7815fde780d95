#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The README's four commands, as they are printed there, around a real program.

. "$(dirname "$0")/lib.sh"

MARK="readme test $$"

# The truth is the CPU time that the shell was told of its child.
compress() {
	local TIMEFORMAT=$'xz %U\nxz %S'

	{ time xz -6 -T1 input; } 2>truth
}

test_four_commands_find_where_xz_spends_its_time() {
	sed -n '/^ *sudo insmod/,/^ *sprofalyze$/ { s/^ *\(sudo \)\?//; p; /^sprofalyze$/q }' \
		"$TEST_DIR/../../README" >commands
	assert_eq "$(cut -d' ' -f1 commands | xargs)" 'insmod profile ... profile sprofalyze'
	rmmod sprof || skip "the module is in use"
	undo load_again
	undo stop_quietly default
	cp "$SPROF_KO" sprof.ko
	echo "$MARK" >/dev/kmsg
	# Its start and end must be a small part, though they are slow on a shared file system.
	head -c 2M /usr/bin/perl >input
	xz </dev/null >/dev/null

	eval "$(sed 's/^\.\.\.$/compress/' commands)" >printed
	cat printed
	assert_match "$(<printed)" 'profile.stat.out: .* samples kept, 0 lost$'
	assert_match "$(sed -n '/^ *self  *total / { n; p; q }' printed)" '%.* xz .* liblzma'
	fold_stacks
	assert_share '^xz;[^;]+;__libc_start_main;.*;lzma_code;' '^xz;' 90
	assert_share '^xz;[^[]' '^xz;' 99
	assert_eq "$(dmesg | sed "1,/$MARK/d" | grep_any -w sprof | grep_any -v taint)" ''
	assert_between "$(calc "$(samples '^xz;') / 997 / $(truth xz)")" 0.9 1.1
}

run_tests
