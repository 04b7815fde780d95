#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Function names and bounds, against binutils.

# shellcheck source=selftests/host/elf/common.sh
. "$(dirname "$0")/elf/common.sh"

name_at() {
	at "$@" | cut -d' ' -f1
}

# Every function that readelf lists is there with its size, under one of its
# names, and no other name is.
agrees_with_readelf() {
	readelf -W --sym-base=16 "$2" "$1" |
		awk '$4 ~ /FUNC/ && $7 != "UND" && $3 !~ /^(0x)?0+$/ {
			sub(/^(0x)?0*/, "", $3); sub(/@.*/, "", $8); print $2, $3, $8 }' |
		sort -u >theirs
	"$TOOLS/digest_dump" functions "$1" |
		awk 'NF == 3 && $3 !~ /@plt$/ { sub(/^0*/, "", $2); print }' | sort >ours
	[[ -s theirs ]]
	assert_eq "$(join -v1 theirs ours)" ""
	assert_eq "$(join -o 1.1,1.2,1.3 ours theirs | uniq | comm -23 - theirs)" ""
	[[ $2 == --syms ]] || assert_eq "$(join -v1 ours theirs)" ""
}

# The target of each call that main() makes into a PLT, by our name for it.
plt_calls() {
	objdump -d --disassemble=main calls | awk 'NF > 2 && $(NF - 2) == "call" { print $(NF - 1) }' |
		"$TOOLS/digest_dump" at calls | grep -o '^[^ ]*@plt' | sort | xargs
}

plts_are_named_with_linker() {
	need "ld.$1"
	for flags in -pie '-no-pie -fno-pie' -Wl,-z,now "${@:2}"; do
		# shellcheck disable=SC2086
		build_calls -fuse-ld="$1" $flags
		assert_eq "$flags: $(plt_calls)" "$flags: clock_gettime@plt strlen@plt"
	done
}

test_exported_functions_agree_with_readelf() {
	agrees_with_readelf "$(library libstdc++.so.6)" --dyn-syms
	agrees_with_readelf "$(library libm.so.6)" --dyn-syms
	agrees_with_readelf /usr/bin/python3 --dyn-syms
}

test_a_full_symbol_table_agrees_with_readelf() {
	agrees_with_readelf "$TOOLS/digest_dump" --syms
}

test_plt_names_agree_with_objdump() {
	objdump -d -j .plt -j .plt.got "$(library libstdc++.so.6)" |
		sed -n 's/^\([0-9a-f]*\) <\([^*]*@plt\)>:$/\1 \2/p' >theirs
	[[ -s theirs ]]
	"$TOOLS/digest_dump" functions "$(library libstdc++.so.6)" |
		awk '/@plt$/ { print $1, $3 }' | diff - theirs
}

test_plts_are_named_with_bfd() {
	plts_are_named_with_linker bfd '-fcf-protection -Wl,-z,ibtplt'
	# The lazy half of an IBT stub is in a section of its own.
	assert_eq "$("$TOOLS/digest_dump" functions calls | grep -c ' qsort@plt')" 2
}

test_plts_are_named_with_gold() {
	plts_are_named_with_linker gold
}

test_plts_are_named_with_lld() {
	plts_are_named_with_linker lld '-fcf-protection -Wl,-z,force-ibt'
}

test_plts_are_named_with_mold() {
	plts_are_named_with_linker mold
}

test_a_static_programs_stubs_are_named_for_their_indirect_functions() {
	build_calls -static
	assert_eq "$(plt_calls)" strlen@plt
}

test_the_alias_that_programmers_write_is_chosen() {
	"$TOOLS/digest_dump" functions "$(library libc.so.6)" >listed
	for name in malloc free write read printf fork nanosleep; do
		grep -q " $name\$" listed || fail "no $name"
	done
}

test_a_stripped_function_never_takes_its_neighbours_name() {
	assemble <<-'EOF'
		.globl innocent, sizeless
		.type innocent, @function; .type sizeless, @function
		innocent: .cfi_startproc; ret; .cfi_endproc; .size innocent, 1
		hot: .cfi_startproc; nop
		inside: ret; .cfi_endproc
		sizeless: ret
		bare: ret
	EOF
	mv lib.so lib.so.full
	strip lib.so.full -o lib.so
	assert_eq "$(name_at lib.so innocent)" innocent
	assert_eq "$(name_at lib.so inside)" "+$(address_of lib.so.full hot | sed 's/^0*//')"
	assert_eq "$(name_at lib.so bare)" -
}

test_the_innermost_of_nested_symbols_names_an_address() {
	assemble <<-'EOF'
		outer: nop
		inner: nop; .size inner, 1
		label: ret; .size outer, 3
		after: ret
	EOF
	assert_eq "$("$TOOLS/digest_dump" functions lib.so | cut -d' ' -f3 | xargs)" \
		"outer inner outer after"
}

test_names_survive_the_loss_of_section_headers() {
	for style in gnu sysv; do
		build_calls -rdynamic -s -Wl,--hash-style="$style"
		"$TOOLS/digest_dump" functions calls | grep -v '@plt$\| $' >before
		grep main before
		drop_sections calls
		"$TOOLS/digest_dump" functions calls | grep -v ' $' | diff before -
	done
}

test_a_32_bit_file_has_names_and_no_table() {
	assemble -m32 <<<'.type main, @function; main: .cfi_startproc
		call puts@plt; call exit@plt; .cfi_endproc; .size main, . - main'
	mv lib.so calls
	assert_eq "$(name_at calls main)" main
	assert_eq "$(plt_calls)" "exit@plt puts@plt"
	assert_eq "$("$TOOLS/digest_dump" rows calls)" ""
}

test_identity_is_the_build_id_and_the_tables_content() {
	local id symtab hash

	build_calls -Wl,--build-id=0x1234abcd
	read -r id symtab hash < <("$TOOLS/digest_dump" identity calls)
	assert_eq "$id $symtab" "1234abcd 1"
	strip calls
	assert_match "$("$TOOLS/digest_dump" identity calls)" "^1234abcd 0 $hash"
	build_calls -Wl,--build-id=0x1234abcd -O0
	[[ $("$TOOLS/digest_dump" identity calls) != *"$hash" ]]
}

run_tests
