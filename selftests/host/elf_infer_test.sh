#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Stacks through code that has no unwind data, or too little.

# shellcheck source=selftests/host/elf/common.sh
. "$(dirname "$0")/elf/common.sh"

build() {
	"${COMPILER:-gcc}" -O2 -fno-optimize-sibling-calls "$@" -o program
}

# sample [-r] COMMAND...: until ./stacks has enough that match $AMONG, however busy the machine.
sample() {
	: >stacks
	while (($(grep_any -c "${AMONG-}" stacks) < ${WANTED:-100})); do
		"$TOOLS/unwind_sample" "$@" >/dev/null 2>>stacks
	done
	assert_eq "$(grep_any ^differs stacks)" ""
}

# nearly_all PART [WHOLE]: of the stacks that match WHOLE, 99% match PART.
nearly_all() {
	local part whole

	whole=$(grep -cE "${2-}" stacks)
	part=$(grep -E "${2-}" stacks | grep_any -cE "$1")
	note "$part of $whole match $1"
	((whole >= 20 && part * 100 >= whole * 99))
}

test_rules_inferred_for_three_libraries_are_those_that_were_stripped() {
	inferred_rules_are_right "$(library libc.so.6)" 99
	inferred_rules_are_right "$(library libsqlite3.so.0)" 99
	# No exception can reach its handlers without the unwind data.
	inferred_rules_are_right "$(library libstdc++.so.6)" 90
}

test_assembly_of_any_size_keeps_its_caller() {
	for kib in 130 9000; do
		cat >kernel.s <<-EOF
			.rept $kib
			.fill 341, 3, 0xf00148 # add %rsi, %rax
			ret
			.endr
			.globl kernel
			kernel: dec %rdi; jnz kernel; ret
			.section .note.GNU-stack, "", @progbits
		EOF
		build -fno-omit-frame-pointer "$TEST_DIR/elf/encode.c" kernel.s
		sample ./program
		nearly_all '^whole .*;main;session;encode;kernel$' 'kernel$'
	done
}

test_a_program_whose_only_unwind_data_is_in_its_debug_file_is_whole() {
	echo 'void kernel(long n) { volatile long a[9]; while (n--) a[n % 9] = n; }
	      __asm__(".text; .rept 200; .fill 341, 3, 0xf00148; ret; .endr");' >kernel.c
	build -g -fno-asynchronous-unwind-tables "$TEST_DIR/elf/encode.c" kernel.c
	objcopy --only-keep-debug program program.debug
	objcopy --strip-debug --add-gnu-debuglink=program.debug program
	sample ./program
	nearly_all '^whole _start;.*;main;session;encode;kernel$' 'kernel$'
}

musl_is_whole() {
	need musl-gcc
	COMPILER=musl-gcc build "$@" "$TEST_DIR/elf/libcalls.c"
	WANTED=300 sample ./program 5000 thread
	nearly_all ^whole
	sample -r ./program 300
	nearly_all '^(whole|returned)'
	grep -q ^returned stacks
}

test_a_dynamic_musl_program_is_whole_in_both_threads() {
	musl_is_whole
}

test_a_static_musl_program_is_whole_in_both_threads() {
	musl_is_whole -static -s -fno-asynchronous-unwind-tables
}

test_every_step_is_right_in_musl() {
	need musl-gcc
	COMPILER=musl-gcc build -fno-builtin -static -s "$TEST_DIR/elf/calls.c"
	every_step_is_right ./program
}

# Without AVX-512, it keeps the CFA in rax while it calls its inner loop.
test_openssls_aes_gcm_is_whole() {
	need openssl
	OPENSSL_ia32cap=':~0x10000' sample openssl speed -elapsed -seconds 1 -bytes 16384 \
		-evp aes-128-gcm
	nearly_all ^whole
}

test_a_boost_fiber_is_whole_at_its_entry() {
	for how in -lboost_context -l:libboost_context.a; do
		build "$TEST_DIR/elf/fiber.c" "$how"
		sample ./program 0.2
		nearly_all '^whole make_fcontext;fiber_entry;in_fiber$' in_fiber
	done
}

test_a_goroutine_grows_its_stack_under_the_function_that_needs_it() {
	need go
	GOCACHE=$PWD/cache GOPATH=$PWD/path go build -ldflags=-s -o program \
		"$TEST_DIR/../workloads/gopher.go"
	WANTED=30 AMONG='runtime.newstack;runtime.copystack' sample ./program 1
	nearly_all '^whole runtime.goexit;.*;runtime.morestack;' 'runtime.newstack;runtime.copystack'
	assert_match "$(<stacks)" 'main.round;(main.descend;)+runtime.morestack;'
}

# Each form is single-stepped, so the truth is what the CPU does.
test_every_step_is_right_where_assembly_moves_its_stack() {
	cat >forms.s <<-'EOF'
		.globl main
		main: push %rbx; mov $100, %ebx
		1: call in_register; call in_slot; call probed; call by_table; call after_data
		dec %ebx; jnz 1b
		xor %eax, %eax; pop %rbx; ret
		helper: ret
		in_register: mov %rsp, %rcx; and $-64, %rsp; sub $64, %rsp
		call helper; mov %rcx, %rsp; ret
		in_slot: push %rbp; mov %rsp, %rax; sub $99, %rsp; and $-32, %rsp
		mov %rax, 8(%rsp); xor %eax, %eax; xor %ebp, %ebp
		mov 8(%rsp), %rsp; pop %rbp; ret
		probed: lea -0x2000(%rsp), %r11
		1: sub $0x1000, %rsp; cmp %r11, %rsp; jne 1b
		xor %r11d, %r11d; call helper; add $0x2000, %rsp; ret
		by_table: push %rbx; lea 1f(%rip), %rbx; jmp *%rbx
		1: call helper; pop %rbx; ret
		.byte 6, 7, 0x0e, 0, 0, 0
		after_data: push %rbp; xor %ebp, %ebp; pop %rbp; ret
		.section .note.GNU-stack, "", @progbits
	EOF
	build -s forms.s
	every_step_is_right -e ./program
}

test_random_bytes_as_code_do_no_harm() {
	perl -e 'srand 1; print pack "N*", map { rand 2**32 } 1 .. 1 << 17' >noise
	for compiler in gcc aarch64-linux-gnu-gcc; do
		"$compiler" -shared -nostdlib -x assembler - -o lib.so <<<'.incbin "noise"'
		assert_match "$("$TOOLS/digest_dump" identity lib.so)" ' [0-9a-f]{8}$'
	done
}

run_tests
