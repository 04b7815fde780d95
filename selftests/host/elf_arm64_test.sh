#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tables and names for arm64 files, on any machine. selftests/arm64 runs such code.

# shellcheck source=selftests/host/elf/common.sh
. "$(dirname "$0")/elf/common.sh"

AT_ENTRY='r31+0 ra=r30 fp=r29 aux=lost'

gcc() {
	aarch64-linux-gnu-gcc "$@"
}

# rule_of INSTRUCTION...: the rule at the label "here" among them.
rule_of() {
	printf '%s\n' "$@" | assemble
	at lib.so here | cut -d' ' -f2-
}

# assert_as_libdw FILE
assert_as_libdw() {
	assert_match "$("$TOOLS/table_check" "$1")" '^[0-9]+ 0 [0-9]{3,} 0$'
}

test_debians_libraries_agree_with_libdw() {
	assert_as_libdw "$(library libc.so.6)"
	assert_as_libdw "$(library libm.so.6)"
}

test_signed_return_addresses_change_no_rule() {
	for how in standard pac-ret+leaf+b-key; do
		build_calls -mbranch-protection="$how"
		assert_match "$(readelf -wf calls)" negate_ra_state
		assert_eq "$(at calls main)" "main $AT_ENTRY"
		assert_match "$("$TOOLS/digest_dump" rows calls)" ' r29\+[0-9]+ ra=\[cfa-'
	done
	build_calls -mbranch-protection=standard
	assert_as_libdw calls
}

test_a_record_at_the_bottom_of_a_large_frame_has_a_rule() {
	echo 'void use(void *); void f(void) { char a[1 << 20]; use(a); use(a); }' |
		gcc -O2 -shared -fPIC -xc - -o large.so
	assert_as_libdw large.so
	assert_match "$("$TOOLS/digest_dump" rows large.so)" \
		' r31\+1048[0-9]{3} ra=\[r31\+8\] fp=\[r31\+0\] '
}

test_a_program_is_a_root_from_its_first_instruction() {
	build_calls
	assert_eq "$(at calls _start)" "_start root"
	assemble -Wl,-e,start <<<'.globl start; start: blr x1; last: br x21; next: brk #0'
	assert_eq "$(at lib.so last) $(at lib.so next)" "last root next none"
}

test_plt_stubs_have_objdumps_names_and_a_rule() {
	local flags

	for flags in -pie -Wl,-z,now,-z,force-bti,-z,pac-plt; do
		build_calls "$flags"
		aarch64-linux-gnu-objdump -d -j .plt calls |
			sed -nE 's/^([0-9a-f]+) <(.*@plt)>:$/\1 \2/p' >stubs
		assert_match "$(<stubs)" qsort@plt
		assert_eq "$("$TOOLS/digest_dump" at calls <stubs)" \
			"$(sed "s/.* \(.*\)/\1 $AT_ENTRY/" stubs)"
	done
}

test_mapping_symbols_name_no_function() {
	build_calls
	assert_match "$(readelf -s calls)" ' [$]x$'
	assert_eq "$("$TOOLS/digest_dump" functions calls | grep_any -c ' [$]')" 0
}

test_code_with_no_fde_gets_rules_from_its_instructions() {
	local enter=('stp x29, x30, [sp, #-32]!' 'mov x29, sp')
	local leave=('ldp x29, x30, [sp], #32' ret) saved='ra=[cfa-24] fp=[cfa-32] aux=lost'

	assert_eq "$(rule_of here: "${enter[@]}" 'blr x1' "${leave[@]}")" "$AT_ENTRY"
	assert_eq "$(rule_of "${enter[@]}" 'here: blr x1' "${leave[@]}")" "r29+32 $saved"
	assert_eq "$(rule_of "${enter[0]}" 'here: blr x1' "${leave[@]}")" "r31+32 $saved"
	assert_eq "$(rule_of 'mov x15, x30' 'here: blr x1' 'ret x15')" \
		'r31+0 ra=r15 fp=r29 aux=lost'
	assert_eq "$(rule_of "${enter[@]}" 'sub sp, sp, x0' 'here: blr x1' 'mov sp, x29' \
		"${leave[@]}")" "r29+32 $saved"
	assert_eq "$(rule_of 'str q8, [sp, #-16]!' 'here: ldr q8, [sp], #16' ret)" \
		'r31+16 ra=r30 fp=r29 aux=lost'
}

test_rules_inferred_for_libc_are_those_that_were_stripped() {
	inferred_rules_are_right "$(library libc.so.6)" 99 aarch64-linux-gnu-
}

test_instructions_that_prove_nothing_get_no_rule() {
	# A call that never returns, and then another function.
	assert_eq "$(rule_of 'here: blr x1' 'mov w0, #0' ret)" none
	# Paths that disagree, a return used as a jump, a switch of stacks.
	assert_eq "$(rule_of 'cbz x0, 1f' 'here: add sp, sp, #16' '1: ret')" none
	assert_eq "$(rule_of 'here: mov x30, x1' ret)" none
	assert_eq "$(rule_of 'here: mov sp, x0' ret)" none
}

test_the_signal_trampoline_reads_the_kernels_frame() {
	local wanted

	wanted=$(gcc -S -o - -xc - <<-'EOF' | awk '/\.word/ { print $2 }' | xargs
		#include <signal.h>
		#define AT(field) sizeof(siginfo_t) + __builtin_offsetof(ucontext_t, uc_mcontext.field)
		int offsets[] = { AT(sp), AT(pc), AT(regs[29]), AT(regs[30]) };
	EOF
	)
	# shellcheck disable=SC2086
	assert_eq "$(rule_of nop 'here: mov x8, #139' 'svc #0')" \
		"$(printf '[r31+%s]+0 ra=[r31+%s] fp=[r31+%s] aux=[r31+%s] signal' $wanted)"
}

run_tests
