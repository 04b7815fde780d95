#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What --cover would probe, with a small program in the kernel's place. In the
# assembly here, a label bN marks where a block must begin, and pN where it must
# first be probed if that is elsewhere.

# shellcheck source=selftests/host/elf/common.sh
. "$(dirname "$0")/elf/common.sh"

prefix='' base=0xffffffff81000000

use_arm64() {
	prefix=aarch64-linux-gnu- base=0xffff800008000000
}

# link ARGUMENT...: makes ./kcore, ./kallsyms and ./labels.
link() {
	"${prefix}gcc" -nostdlib -static -no-pie -fno-pie -Wa,-L \
		-Wl,--discard-none,--build-id=none,-e,0,-Ttext="$base" \
		-T "$TEST_DIR/cover/kernel.lds" "$@" -o kcore
	"${prefix}nm" -n kcore >labels
	grep -vE ' (\.L.*|[bp][0-9]+)$' labels >kallsyms
}

# kernel LINE...: of assembly, after the label f.
kernel() {
	printf '%s\n' '.macro key to; 0: .pushsection __jump_table, "a"' \
		'.long 0b - ., \to - .; .quad 1; .popsection; .endm' \
		'.macro fixup to; 0: .pushsection __ex_table, "a"' \
		'.long 0b - ., \to - ., 3; .popsection; .endm' \
		'.text; nop; g: ret; f:' "$@" >code.s
	link code.s
}

plan() {
	"$TOOLS/cover_plan" kallsyms kcore "$@"
}

# named: replaces addresses by the labels there.
named() {
	awk 'NR == FNR { if ($3 ~ /^[bp][0-9]+$/) name[$1] = $3; next }
		{ for (i = 1; i <= NF; i++) if ($i in name) $i = name[$i] } 1' labels -
}

# Of f: "b1 b2@p2 b3@" for a block probed at its start, elsewhere, nowhere.
blocks() {
	plan f | named | awk '$1 == "block" {
		for (i = 1; $i != "at"; i++);
		print $2 ($(i + 1) == $2 ? "" : "@" $(i + 1)) }' | xargs
}

functions() {
	plan "$1" | sed -n 's/^function //p' | paste -sd,
}

texts() {
	plan f | sed -n 's/^text [0-9a-f]* //p' | paste -sd'|'
}

# The compiler's own labels, and what objdump shows after a jump, call or return.
assert_as_compiled() {
	base=0x400000
	link -O2 -fno-align-{functions,jumps,loops,labels} -fcf-protection=none \
		-fno-asynchronous-unwind-tables "$@" "$TEST_DIR/cover/shapes.c"
	{
		awk '$2 ~ /[tT]/ && $3 ~ /^(\.L[0-9]+|[a-z][a-z.]*)$/ { print $1 }' labels
		"${prefix}objdump" -d -j .text --no-show-raw-insn kcore |
			awk '/^ +[0-9a-f]+:/ { if (after) print $1
				after = $2 ~ /^(j|call|ret|b$|b\.|bl$|blr|br$|[ct]bn?z)/ }'
	} | sed 's/^0*//; s/://' | sort -u >want
	plan '*' | awk '$1 == "block" { print $2 }' | sort | diff want -
	assert_between "$(wc -l <want)" 40 200
}

test_x86_blocks_are_the_compilers() {
	assert_as_compiled
	assert_match "$(objdump -d kcore)" 'jmp +\*0x[0-9a-f]+\(,'
	assert_match "$(functions errors)" 'errors.cold 0/1 of errors'
}

test_arm64_blocks_are_the_compilers() {
	use_arm64
	assert_as_compiled -freorder-blocks-and-partition
	assert_match "$("${prefix}objdump" -d kcore)" 'sxtb #2'
}

test_a_static_key_divides_code_alike_whether_on_or_off() {
	local site

	for site in '.byte 0x66, 0x90' 'jmp b3'; do
		kernel 'b1: inc %eax; key b3' "$site" 'b2: inc %ebx; b3: inc %ecx; ret'
		assert_eq "$(blocks)" 'b1 b2 b3'
		assert_eq "$(texts)" 'incl %eax|nop/jmp f+6|incl %ebx|incl %ecx|retq'
	done
	use_arm64
	for site in nop 'b b3'; do
		kernel 'b1: mov x0, 1; key b3' "$site" 'b2: mov x1, 1; b3: mov x2, 1; ret'
		assert_eq "$(blocks)" 'b1 b2 b3'
	done
}

test_tables_are_found_without_their_symbols() {
	kernel 'b1: inc %eax; key b3; .byte 0x66, 0x90' 'b2: inc %ebx; b3: ret' \
		'.data; .balign 4; .long b1 + 2 - ., b1 - ., b2 - ., 0'
	sed -i '/ __st/d' kallsyms
	assert_eq "$(blocks)" 'b1 b2 b3'
}

test_code_that_only_a_key_reaches_is_the_functions() {
	kernel 'b1: key b3; .byte 0x66, 0x90' 'b2: ret; b3: inc %eax; ret'
	assert_eq "$(blocks)" 'b1@ b2 b3'
	assert_match "$(plan f | named)" '^block b1 2 leads-on at$'
}

test_a_fault_ends_a_block_and_its_fixup_begins_one() {
	kernel 'b1: inc %eax; fixup b3; mov (%rdi), %eax' \
		'b2: inc %ebx; b3: fixup p3; mov (%rsi), %eax; p3: ret'
	assert_eq "$(blocks)" 'b1 b2 b3@p3'
}

test_a_warning_is_probed_after_its_trap_and_a_bug_nowhere() {
	kernel 'b1: jz b4; b2: js b5; b3: jmp b6' 'b4: ud2; p4: jmp b3' \
		'b5: ud2; nop; nop; b6: jmp b6'
	assert_eq "$(blocks)" 'b1 b2 b3 b4@p4 b5@ b6'
	kernel 'b1: jz b3; b2: ret' 'b3: ud1 (%edx), %rdi; p3: jmp b2'
	assert_eq "$(blocks)" 'b1 b2 b3@p3'
	use_arm64
	kernel 'b1: cbz x0, b3; b2: ret; b3: brk 0x800; p3: b b2'
	assert_eq "$(blocks)" 'b1 b2 b3@p3'
}

test_the_entry_is_probed_past_endbr_and_ftraces_site() {
	local ftrace='.byte 0x0f, 0x1f, 0x44, 0, 0'

	kernel 'b1: endbr64' "$ftrace" 'p1: ret'
	assert_eq "$(blocks)" 'b1@p1'
	kernel 'b1: .byte 0x66, 0x0f, 0x1f, 0' "$ftrace" 'b2: jz b2; b3: ret'
	assert_eq "$(blocks)" 'b1@ b2 b3'
	kernel 'b1: .byte 0x0f, 0x1f, 0x40, 0xd6' "$ftrace" 'p1: ret'
	assert_eq "$(blocks)" 'b1@p1'
}

test_each_block_has_spares() {
	kernel 'b1: lock incl (%rdi); p1: inc %eax; p2: call g; b2: ret'
	assert_match "$(plan f | named)" '^block b1 10 leads-on at b1 p1 p2$'
}

test_padding_and_what_follows_a_function_are_no_blocks() {
	kernel 'b1: jz b3; nop; b2: ret; int3; nop; b3: jz b2; b4: call g' \
		'nop; int3; int3; .byte 0, 0, 0'
	assert_eq "$(blocks)" 'b1 b2 b3 b4'
}

test_a_weak_function_without_a_symbol_is_left_out() {
	kernel 'b1: ret; int3; nop; inc %eax; ret'
	assert_eq "$(blocks)" b1
}

test_arm64s_replacements_and_ftraces_pointer_are_left_out() {
	use_arm64
	kernel 'b1: cbz x0, b3; b2: ret; b3: bl g' 'mrs x0, tpidr_el2' \
		'.quad 0xffff800094000000'
	assert_eq "$(blocks)" 'b1 b2 b3'
}

test_the_side_of_an_alternative_that_is_patched_out_is_a_block() {
	kernel 'b1: jmp b3; b2: inc %eax; b3: ret'
	assert_eq "$(blocks)" 'b1 b2 b3'
}

test_a_table_is_read_past_a_case_that_cannot_happen() {
	kernel 'b1: jmp *table(,%rax,8); b2: inc %eax; inc %ebx; b3: ret' \
		'.data; table: .quad b2, 0, b3'
	assert_eq "$(blocks)" 'b1 b2 b3'
}

test_a_table_that_cannot_be_read_makes_each_instruction_a_block() {
	kernel 'b1: inc %eax; b2: jmp *%rax; b3: inc %ebx; b4: inc %ecx; b5: ret'
	assert_eq "$(blocks)" 'b1 b2 b3 b4 b5'
	kernel 'b1: inc %eax; jmp *%rax; int3'
	assert_eq "$(blocks)" b1
}

test_a_jump_through_a_retpoline_is_a_computed_one() {
	kernel 'b1: inc %eax; b2: jmp __x86_indirect_thunk_rax; b3: inc %ebx; b4: ret' \
		'__x86_indirect_thunk_rax: ret'
	assert_eq "$(blocks)" 'b1 b2 b3 b4'
}

test_code_under_another_probe_is_undecoded() {
	local code

	for code in 'inc %eax; int3; .byte 0xc0; ret' 'call g; int3; .byte 0xc0; ret' \
		'inc %eax; int3' 'jz 1f + 1; 1: inc %eax; ret' '.byte 0x06; ret'; do
		kernel "b1: $code"
		assert_match "$(plan f | named)" '^block b1 [0-9]+ undecoded at$'
	done
	kernel 'b1: jmp detour; .byte 0xc0; ret; detour: ret'
	sed -i 's/detour$/&\t[__builtin__kprobes]/' kallsyms
	assert_match "$(plan f)" undecoded
	use_arm64
	kernel 'mov x0, 1; brk 4; ret'
	assert_match "$(plan f)" undecoded
}

test_a_cold_part_goes_with_the_namesake_that_jumps_to_it() {
	kernel 'ret' 'twin: b1: jz b4; b2: inc %eax; b3: ret' 'f.cold: b4: jmp b3'
	sed -i 's/twin$/f/' kallsyms
	assert_eq "$(functions f)" 'f 0/2,f 1/2,f.cold 0/1 of f 1'
	assert_match "$(blocks)" ' b1 b2 b3 b4$'
}

test_patterns_choose_functions_and_their_clones_only() {
	kernel 'ret; f.part.0: ret; __pfx_fa: nop; fa: alias: ret; __SCT__fb: jmp g' \
		'.data; fdata: .long 0' '.section .init.text, "ax"; finit: ret'
	assert_eq "$(functions f)" 'f 0/1,f.part.0 0/1'
	assert_eq "$(functions '*f*')" 'f 0/1,f.part.0 0/1,fa 0/1'
	assert_eq "$(functions $'fa, alias\r\nvmlinux:g,')" 'g 0/1,alias 0/1'
}

test_a_pattern_that_matches_nothing_is_an_error() {
	kernel ret
	run plan 'f,nothing*'
	assert_eq "$status$out" 1
	assert_match "$err" "no kernel function matches 'nothing\*': it may be inlined"
	run plan 'ext4:f'
	assert_match "$err" 'no such module is loaded'
	run plan 'ext4:'
	assert_match "$err" 'write MODULE:PATTERN'
	run plan ' ,'
	assert_match "$err" 'names no function'
}

test_too_many_blocks_are_refused_with_their_count() {
	kernel 'call g; call g; call g; ret; h: ret'
	plan '?' 6
	run plan '?' 5
	assert_match "$err" '^3 functions match, and they have 6 basic blocks; the limit is 5'
	run plan '?' 2
	assert_match "$err" 'the first 2 alone have 5 basic'
}

# shellcheck disable=SC2016
test_text_is_the_same_wherever_the_kernel_lies() {
	local code=('mov $datum, %rdi; mov datum(%rip), %eax; mov datum(,%rax,8), %rax'
		'movabs $datum + 4, %rax; mov %gs:0x100(%rip), %eax; and $-16, %rax'
		'call g; ret; .data; .quad 0; datum: .quad 0')
	local want='movq $<address>, %rdi datum+0|movl <address>(%rip), %eax datum+0'

	want+='|movq <address>(, %rax, 8), %rax datum+0|movabsq $<address>, %rax datum+4'
	for base in 0xffffffff81000000 0xffffffffa3e00000; do
		kernel "${code[@]}"
		assert_eq "$(texts | cut -d'|' -f1-4)" "$want"
		assert_match "$(texts)" '%gs:<address>.*andq \$0xfffffffffffffff0, %rax\|callq g\+0'
	done
	use_arm64
	kernel 'adrp x0, g; adr x1, g; movk x2, 0x8123, lsl 16; bl g; ret'
	assert_eq "$(texts)" \
		'adrp x0, #<address>|adr x1, #<address> g+0|movk x2, #<address>, lsl #16|bl g+0|ret'
}

run_tests
