#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A cached unwind table comes back only for the same unwind data and owner.

# shellcheck source=selftests/host/elf/common.sh
. "$(dirname "$0")/elf/common.sh"

# build OFFSET BARE: all builds have one size, time and build ID. OFFSET is in
# the FDEs, and BARE is an instruction in code that has none.
build() {
	[[ $(findmnt -no OPTIONS -T .) != *nosuid* ]] || skip "$PWD is on a nosuid mount"
	export SPROF_CACHE_PATH=$PWD/cache
	assemble -Wl,--build-id=0x1234 <<-EOF
		.rept 16000
		.cfi_startproc; nop; .cfi_def_cfa_offset $1; .fill 63, 1, 0x90; .cfi_endproc
		.endr
		.type bare, @function
		bare: $2; .fill 31, 1, 0x90; $2; ret; .size bare, . - bare
	EOF
	chmod 755 lib.so
	touch -d @1000000 lib.so
}

# is HOW: the table came that way, and is what compiling gives.
is() {
	local how got want

	read -r _ want _ < <(SPROF_CACHE_PATH='' "$TOOLS/table_cache" lib.so)
	read -r how got _ < <("$TOOLS/table_cache" lib.so)
	assert_eq "$how $got" "$1 $want"
}

test_only_the_same_unwind_data_and_code_reuse_a_table() {
	build 16 nop
	is compiled
	is reused
	build 8 nop
	is compiled
	build 8 'push %rbx'
	is compiled
	is reused
	assert_eq "$(find cache -type f | wc -l)" 1
}

test_much_code_with_no_fdes_is_cached_by_all_of_its_bytes() {
	local last

	build 16 nop
	for last in nop 'push %rbx'; do
		assemble <<<".fill 1 << 20, 1, 0xc3; .type f, @function; f: $last; $last; ret"
		touch -d @1000000 lib.so
		is compiled
		is reused
	done
}

test_damaged_entry_is_replaced() {
	build 16 nop
	is compiled
	chmod u+w cache/tables/*
	truncate -s 1000 cache/tables/*
	is compiled
	is reused
}

test_one_users_file_never_supplies_anothers_table() {
	((!EUID)) || skip "needs root, to give a file away"
	build 16 nop
	chown 4242 lib.so
	is compiled
	chown 0 lib.so
	is compiled
}

test_file_or_folder_that_others_can_write_is_not_trusted() {
	build 16 nop
	chmod o+w lib.so
	is uncached
	chmod o-w lib.so
	chmod g+w cache/tables
	is uncached
	chmod g-w cache/tables
	is compiled
	mv cache real
	ln -s real cache
	is uncached
}

run_tests
