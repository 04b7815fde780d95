#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The annotate view's instructions, against objdump and addr2line. Small ELF
# files stand in for the kernel and a module.

# shellcheck source=selftests/host/annotate/common.sh
. "$(dirname "$0")/annotate/common.sh"

KERNEL=3 MODULE=4

store() {
	build_store "$@"
	profile_file store <<-EOF
		sample 5 main@after_first;lookup@after_lookup;lookup@after_lookup;lookup@in_lookup
		sample 2 main@after_second;lookup@in_mix
	EOF
}

# "ADDRESS" for each instruction, and "ADDRESS TARGET" for direct jumps and calls.
shown_code() {
	annotated '.instructions[] | .address[2:] + (if .target.address and
		(.mnemonic | test("^(j|call|b|cb|tb)")) and (.operands | test("[*]") | not)
		then " " + .target.address[2:] else "" end)' -a | tr '|' '\n' | sort -u
}

# dumped_code OBJDUMP FILE: the same.
dumped_code() {
	local start size

	nm -S "$2" | awk 'NF == 4 && $3 ~ /[TtW]/ { print $1, $2 }' |
		while read -r start size; do
			"$1" -d --no-show-raw-insn --start-address=$((0x$start)) \
				--stop-address=$((0x$start + 0x$size)) "$2"
		done | sed -nE -e 's/^ *([0-9a-f]+):\s+(j|call|b|cb|tb)[^*#]*(#[0-9]+,)?\s(0x)?([0-9a-f]+) <.*/\1 \5/p;t' \
		-e 's/^ *([0-9a-f]+):\s.*/\1/p' | sort -u
}

# agrees_with OBJDUMP FILE
agrees_with() {
	profile_everything "$2"
	dumped_code "$@" >dumped
	grep -q ' ' dumped
	shown_code | diff - dumped
}

# targets FUNCTION [ARGUMENT...]
targets() {
	annotated '.instructions[].target | select(. and (.within | not)) | .name' -a "$@"
}

# build_driver OUTPUT PADDING LINKER_FLAG...
build_driver() {
	local twin

	cp "$TEST_DIR/annotate/driver.c" .
	for twin in 1 2; do
		gcc -O1 -g -fno-pic -mcmodel=kernel -DTWIN="$twin" -DPADDING="\"$2\"" \
			-c driver.c -o "$twin.o"
	done
	ld --build-id "${@:3}" 1.o 2.o -o "$1"
}

build_module() {
	mkdir -p tree/drivers
	build_driver tree/drivers/my-driver.ko "${1-64}" -r
	file=tree/drivers/my-driver.ko path=my_driver kind=$MODULE
}

build_kernel() {
	mkdir -p tree
	build_driver tree/vmlinux "${1-64}" -e probe --defsym imported=probe \
		-Ttext=0xffffffff81000000
	file=tree/vmlinux path='[kernel]' kind=$KERNEL
}

# profile_kernel FUNCTION LABEL: 3 samples there, stored as function and offset.
profile_kernel() {
	local label start size offset

	label=$(nm "$file" | awk -v name="$2" '$3 == name { print $1 }')
	while read -r start size _; do
		offset=$((0x$label - 0x$start))
		((offset < 0 || offset >= 0x$size)) || break
	done < <(nm -S "$file" | grep " $1$")
	make_profile <<-EOF
		object $path kind=$kind build_id=$(build_id "$file")
		function $path $1 size=0x$size
		sample 3 $path!$1:$offset
	EOF
}

driver_line() {
	grep -nF "/* $1 */" driver.c | cut -d: -f1
}

test_instructions_and_targets_are_those_of_objdump() {
	g++ -O2 -g "$TEST_DIR/elf/inlined.cc" -o program
	agrees_with objdump program
}

test_machine_is_that_of_the_file() {
	local target

	for target in i386 aarch64; do
		clang --target="$target-linux-gnu" -O1 -DTWIN=1 -fPIC -shared -nostdlib \
			-fuse-ld=lld -Wl,--build-id "$TEST_DIR/annotate/driver.c" -o lib.so
		agrees_with llvm-objdump lib.so
		assert_match "$(targets probe)" helper
	done
}

test_other_machine_is_refused_by_name() {
	clang --target=powerpc64le-linux-gnu -O1 -DTWIN=1 -fPIC -shared -nostdlib \
		-fuse-ld=lld -Wl,--build-id "$TEST_DIR/annotate/driver.c" -o lib.so
	profile_everything lib.so
	assert_match "$(annotated .no_code -a probe)" 'only x86 and arm64'
}

test_instruction_unknown_to_capstone_does_not_spoil_the_next() {
	gcc -shared -nostdlib -x assembler - -o lib.so <<-'EOF'
		.type f, @function
		f:	vpdpbusd 0x1234(%rdi), %zmm1, %zmm2
			kmovd %k0, %eax
			vpcmpeqb (%rdi), %ymm16, %k0
			vptestnmb %ymm17, %ymm17, %k1
			vpxorq (%rdi,%rdx), %ymm17, %ymm17
			jne f
			ret
		.size f, . - f
	EOF
	agrees_with objdump lib.so
	assert_eq "$(sprofalyze annotate -a --context all | grep_any -c xmm)" 0
}

test_places_are_those_of_addr2line() {
	local address

	store
	for address in $(annotated '.instructions[].address' -a lookup | tr '|' ' '); do
		addr2line -i -e store "$address"
	done | sed 's/ (discriminator.*//' >wanted
	assert_eq "$(annotated '.instructions[].places[] | "\(.file):\(.line)"' -a lookup)" \
		"$(paste -sd'|' wanted)"
}

test_callers_count_on_the_call_and_recursion_once() {
	store
	assert_eq "$(hot_code -a lookup)" 'nop 2 2|callq 5 0|nop 5 5'
	assert_eq "$(hot_code -a main)" 'callq 5 0|callq 2 0'
}

test_calls_are_named_through_stubs_and_the_offset_table() {
	local flag

	echo 'int puts(const char *); int (*hook)(const char *) = puts;
	      int main(void) { return puts("") + hook(""); }' >calls.c
	for flag in -fplt:puts@plt -fno-plt:puts; do
		gcc -O1 "${flag%:*}" calls.c -o calls
		profile_everything calls
		assert_eq "$(targets main)" "${flag#*:}"
	done
}

test_text_marks_jumps_and_where_they_land() {
	build_module
	profile_kernel probe in_probe
	run sprofalyze annotate -a -b tree
	assert_match "$out" "driver.c:$(driver_line probe)  LABEL\(in_probe\)"
	assert_match "$out" '^100.00% 100.00% > +([0-9a-f]+)  nop$'
	assert_match "$out" "jne +$(awk '$5 == "nop" { print $4 }' <<<"$out") \^$"
	assert_match "$out" 'callq +<imported>$'
}

test_binary_without_lines_gives_instructions_alone() {
	store -g0
	assert_eq "$(hot_code lookup)" 'nop 2 2|callq 5 0|nop 5 5'
	assert_match "$(annotated .no_source lookup)" 'has no debug information'
}

test_code_and_lines_come_from_different_files() {
	store
	objcopy --only-keep-debug store store.debug
	strip store
	assert_match "$(sprofalyze annotate -a -b store.debug lookup)" \
		"LABEL\(in_lookup\)[^"$'\n'"]*"$'\n'" 71.43%  71.43% +[0-9a-f]+  nop"
	rm store
	assert_match "$(annotated .no_code -a -b store.debug lookup)" 'but no code'
}

test_another_build_is_never_shown() {
	local flag

	for flag in -Wl,--build-id -Wl,--build-id=none; do
		store "$flag"
		mv store recorded
		build_store "$flag" -O0
		assert_eq "$(hot_code lookup)" 'null 2 2|null 5 0|null 5 5'
		assert_match "$(annotated .no_code lookup)" 'not from the build that was recorded'
		assert_eq "$(hot_code -a -b recorded lookup)" 'nop 2 2|callq 5 0|nop 5 5'
	done
}

test_code_comes_from_debuginfod() {
	[[ $(gcc -print-file-name=libdebuginfod.so.1) == /* ]] ||
		skip "libdebuginfod is not installed"
	store
	install -D store "server/buildid/$(build_id store)/executable"
	rm store
	export DEBUGINFOD_URLS=file://$PWD/server DEBUGINFOD_CACHE_PATH=$PWD/cache
	assert_eq "$(hot_code -a lookup)" 'nop 2 2|callq 5 0|nop 5 5'
}

test_code_in_no_function_is_not_guessed_at() {
	build_store
	make_profile <<-EOF
		$(object store)
		sample 2 $PWD/store!?:0x1041
	EOF
	assert_eq "$(hot_code -a)" 'null 2 2'
	assert_match "$(annotated .no_code -a)" 'in no known function'
}

test_kernel_and_modules_have_lines_and_code_in_every_section() {
	local build name

	for build in build_kernel build_module; do
		$build
		for name in helper probe; do
			profile_kernel "$name" "in_$name"
			assert_eq "$(hot_lines -b tree)" "$name:$(driver_line "$name") 3 3"
			assert_eq "$(hot_code -a -b "$file")" 'nop 3 3'
		done
	done
}

test_relocations_name_what_a_module_refers_to() {
	build_module
	profile_kernel probe in_probe
	assert_eq "$(targets probe -b tree)" 'counter|helper|imported|counter'
}

test_module_may_be_compressed_and_its_lines_apart() {
	build_module
	profile_kernel probe in_probe
	objcopy --only-keep-debug "$file" tree/my_driver.ko.debug
	strip -g "$file"
	xz "$file"
	assert_eq "$(annotated '.instructions[] | select(.self_samples > 0) |
		"\(.mnemonic) \(.places[0].line)"' -a -b tree)" "nop $(driver_line probe)"
	mv tree/my_driver.ko.debug lines
	xz lines
	assert_eq "$(hot_lines -b lines.xz)" "probe:$(driver_line probe) 3 3"
}

test_kernel_namesakes_are_told_apart_by_size_or_refused() {
	local build

	for build in build_kernel build_module; do
		$build
		profile_kernel twin in_twin2
		assert_eq "$(hot_lines -b tree)" "twin:$(driver_line 'second twin') 3 3"
		$build 0
		profile_kernel twin in_twin2
		assert_eq "$(hot_lines -b tree)" ""
		assert_match "$(annotated .no_code -b tree)" '2 functions have this name'
	done
}

test_another_kernel_or_module_is_never_shown() {
	local build

	for build in build_kernel build_module; do
		$build
		profile_kernel probe in_probe
		assert_match "$(annotated .no_code)" '(vmlinux|my_driver.ko) was not found'
		$build 32
		assert_eq "$(hot_lines -b tree)" ""
		assert_eq "$(hot_code -b tree)" 'null 3 3'
		assert_match "$(annotated .no_code -b tree)" 'build ID differs'
	done
}

test_stripped_module_is_blamed_before_another_kernels() {
	build_module 32
	mv tree other
	build_module
	profile_kernel probe in_probe
	strip -g "$file"
	assert_match "$(annotated .no_source -b tree -b other)" 'has no debug information'
}

test_source_newer_than_a_module_gets_a_warning() {
	build_module
	profile_kernel probe in_probe
	touch -d '1 hour' driver.c
	run sprofalyze annotate -b tree
	assert_match "$err" 'driver.c is newer than my_driver'
}

run_tests
