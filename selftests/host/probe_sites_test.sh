#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# From a probe's name to its places, against binutils.

. "$(dirname "$0")/elf/common.sh"

TRIPPER=$WORKLOADS/tripper

sites() {
	"$TOOLS/probe_sites" "$@"
}

# refused REGEX EVENT [KALLSYMS]
refused() {
	run sites "${@:2}"
	assert_eq "$status" 1
	assert_match "$err" "$1"
}

# offset_of FILE ADDRESS: both numbers in hex.
offset_of() {
	local offset start size

	while read -r _ offset start _ size _; do
		((0x$2 < start || 0x$2 >= start + size)) ||
			printf %x $((0x$2 - start + offset))
	done < <(readelf -lW "$1" | grep '^ *LOAD')
}

# entries FILE SYMBOL...: what sites should print. Symbols are FILE.full's, if any.
entries() {
	local symbols=$1 symbol

	[[ ! -e $1.full ]] || symbols=$1.full
	for symbol in "${@:2}"; do
		echo "$(offset_of "$1" "$(address_of "$symbols" "$symbol")") 0"
	done | sort
}

noted() {
	local name address semaphore

	readelf -n "$1" | tr -d , | awk '
		$1 == "Provider:" { provider = $2 }
		$1 == "Name:" { name = $2 }
		$1 == "Location:" { print provider ":" name, $2, $6 }' |
		while read -r name address semaphore; do
			((semaphore)) && semaphore=0x$(offset_of "$1" "${semaphore#0x}")
			echo "$name $((0x$(offset_of "$1" "${address#0x}"))) $((semaphore))"
		done | sort
}

listed() {
	profile list --json "$1" | jq -r '.events[] |
		(.name | split(":")[2:] | join(":")) as $name |
		.sites[] | "\($name) \(.offset) \(.semaphore)"' | sort
}

# note_for SITE BASE SEMAPHORE [STRINGS]: a library with one probe.
note_for() {
	assemble -Wl,--build-id <<-EOF
		.text
		nop
		site: nop
		.section .probes, "aw"
		gate: .short 0
		.bss
		.zero 8192
		unset: .short 0
		.section .stapsdt.base, "a"
		base: .byte 0
		.section .note.stapsdt, "", "note"
		.balign 4
		.long 8, 2f - 1f, 3
		.asciz "stapsdt"
		1: .quad $1, $2, $3
		.ascii "${4-lib\\0tick\\0\\0}"
		2: .balign 4
	EOF
}

test_sdt_sites_are_those_that_readelf_shows() {
	local source=$TEST_DIR/../workloads/tripper.cc file

	g++ -O2 -no-pie -fuse-ld=lld "$source" -o by-lld
	for file in "$TRIPPER" ./by-lld /usr/bin/python3 "$(library libstdc++.so.6)"; do
		assert_match "$(noted "$file")" :
		assert_eq "$(listed "$file")" "$(noted "$file")"
	done
	assert_eq "$(sites "sdt:$TRIPPER:tripper:step" | wc -l)" 2
	assert_match "$(profile list "$TRIPPER")" \
		"^sdt:$TRIPPER:tripper:step  2 sites, semaphore$"
}

test_sdt_site_follows_code_that_moved_after_linking() {
	note_for site+0x3000 base+0x3000 gate+0x3000
	assert_eq "$(sites sdt:./lib.so:lib:tick)" \
		"$(entries lib.so site | cut -d' ' -f1) $(entries lib.so gate | cut -d' ' -f1)"
}

test_sdt_notes_that_cannot_work_are_refused() {
	note_for site base unset
	refused 'semaphore .* is not in the file' sdt:./lib.so:lib:tick
	note_for 0 base 0
	refused 'has no SDT probes' sdt:./lib.so:lib:tick
	note_for site base 0 'lib\0tick'
	refused '\.note\.stapsdt is damaged' sdt:./lib.so:lib:tick
	refused "did you mean 'python:gc__start'" sdt:/usr/bin/python3:python:gc-start
}

test_names_from_a_file_stay_text() {
	note_for site base 0 'lib\0tick\033\0\0'
	assert_match "$(profile list ./lib.so)" 'lib:tick\\x1b  *1 site$'
	refused 'lib:tick\\x1b' sdt:./lib.so:lib:tick
}

test_binary_is_a_path_a_command_or_a_library() {
	local name

	for name in libstdc++.so.6 libstdc++; do
		assert_eq "$(profile list --json "$name" | jq -r .file)" "$(library libstdc++.so.6)"
	done
	mkdir 'a, b'
	cp "$TRIPPER" 'a, b/libtrip.so.1'
	assert_eq "$(sites 'uprobe:a, b/libtrip.so.1:main/period=5/')" "$(entries "$TRIPPER" main)"
	assert_eq "$(PATH=$WORKLOADS:$PATH sites uprobe:tripper:main)" "$(entries "$TRIPPER" main)"
	assert_eq "$(LD_LIBRARY_PATH='a, b' sites uprobe:libtrip.so.1:main)" "$(entries "$TRIPPER" main)"
}

test_what_is_no_binary_is_refused() {
	mkfifo pipe
	echo '#!/bin/sh' >script
	: >empty
	refused "no command or library is called 'nonesuch'" uprobe:nonesuch:main
	refused 'cannot find ./gone: No such file' uprobe:./gone:main
	refused 'write [$]HOME' uprobe:~/app:main
	refused 'not a regular file' uprobe:./pipe:main
	refused 'is a script' uprobe:./script:main
	refused 'not an ELF file' uprobe:./empty:main
}

test_cxx_function_is_found_by_any_spelling() {
	run sites "uprobe:$TRIPPER:shop::buy"
	assert_eq "$out" "$(entries "$TRIPPER" _ZN4shop3buyEi _ZN4shop3buyEic)"
	assert_match "$err" "2 functions are called 'shop::buy'"
	assert_eq "$(sites "uprobe:$TRIPPER:shop::buy(int, char)")" "$(entries "$TRIPPER" _ZN4shop3buyEic)"
	assert_eq "$(sites "uprobe:$TRIPPER:_ZN4shop3buyEi")" "$(entries "$TRIPPER" _ZN4shop3buyEi)"
	refused "did you mean 'shop::buy'" "uprobe:$TRIPPER:buy"
}

test_stripped_function_is_found_in_its_debug_file() {
	cp "$TRIPPER" app.full
	strip -o app app.full
	refused 'needs a debug file' uprobe:./app:many
	objcopy --only-keep-debug app.full app.debug
	objcopy --add-gnu-debuglink=app.debug app
	assert_eq "$(sites uprobe:./app:many)" "$(entries app _ZL4manyv)"
}

test_what_only_looks_like_the_function_is_refused() {
	assemble -Wl,--build-id <<-EOF
		.text
		.type pick, @gnu_indirect_function
		pick: ret
		.type __pick_fast, @function
		__pick_fast: ret
		table: .quad 0
		.type sum.isra.0, @function
		sum.isra.0: ret
		.type sum.cold, @function
		sum.cold: ret
	EOF
	refused "'pick' is an IFUNC.* such as __pick_fast$" uprobe:./lib.so:pick
	refused "no function 'table'" uprobe:./lib.so:table
	refused "made of it: 'sum.isra.0'$" uprobe:./lib.so:sum
	refused "only calls 'getppid'; name the library" "uprobe:$TRIPPER:getppid"
}

test_kprobe_is_on_every_function_of_its_name() {
	printf '%s\n' 'a0 t show' 'a0 T show' '90 t show' 'b0 d show' $'c0 t show\t[snd_hda]' \
		'd0 t scan.isra.0' 'e0 T vfs_read' 'f0 t vfs_read.constprop.0' >symbols
	assert_eq "$(sites kprobe:show symbols | xargs)" '90 0 a0 0 c0 0'
	assert_eq "$(sites kprobe:snd-hda:show symbols)" 'c0 0'
	run sites kprobe:vfs_read symbols
	assert_match "$err" "uncounted .* 'vfs_read.constprop.0'"
	refused "made of it: 'scan.isra.0'" kprobe:scan symbols
	refused "did you mean 'vfs_read'" kprobe:vfs_raed symbols
	refused 'no such module is loaded' kprobe:ext4:show symbols
	echo '0 T show' >symbols
	refused kptr_restrict kprobe:show symbols
}

run_tests
