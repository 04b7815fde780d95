#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unwind tables, against libdw and against what a program really does.

# shellcheck source=selftests/host/elf/common.sh
. "$(dirname "$0")/elf/common.sh"

KEPT='ra=[cfa-8] fp=r6 aux=r3'

# agrees_with_libdw FILE [debug_frame]
agrees_with_libdw() {
	local rows unsupported bytes wrong

	"$TOOLS/table_check" "$@" >figures
	read -r rows unsupported bytes wrong <figures
	note "${1##*/}: $rows rows, $unsupported unsupported; $wrong of $bytes bytes differ"
	assert_eq "$wrong" 0
	((bytes > 100 && unsupported * 1000 < rows * 6))
}

# rule_of INSTRUCTION...: the rule at the label "here" among them.
rule_of() {
	printf '%s\n' "$@" | assemble
	at lib.so here | cut -d' ' -f2-
}

# cfi_rule DIRECTIVE...: the rule after these directives.
cfi_rule() {
	rule_of .cfi_startproc nop "$@" 'here: ret' .cfi_endproc
}

test_libc_libstdcxx_and_python_agree_with_libdw() {
	agrees_with_libdw "$(library libc.so.6)"
	agrees_with_libdw "$(library libstdc++.so.6)"
	agrees_with_libdw /usr/bin/python3
}

test_the_loader_and_openssl_agree_with_libdw() {
	agrees_with_libdw "$(library ld-linux-x86-64.so.2)"
	agrees_with_libdw "$(library libcrypto.so.3)"
}

test_debug_frame_is_read_however_it_is_compressed() {
	build_calls -g -fno-asynchronous-unwind-tables
	agrees_with_libdw calls debug_frame
	for how in zlib zlib-gnu; do
		{
			echo .cfi_sections .debug_frame
			for _ in {1..50}; do
				echo '.cfi_startproc; .cfi_def_cfa rbx, 40; hlt; .cfi_endproc'
			done
		} | assemble -Wl,--compress-debug-sections="$how"
		assert_match "$(readelf -SW lib.so)" 'zdebug_frame|debug_frame.* C '
		assert_match "$("$TOOLS/digest_dump" rows lib.so)" ' r3\+40 '
	done
}

# build_gopher FLAG...: ./gopher, stripped, and ./gopher.full.
build_gopher() {
	need go
	GOCACHE=$PWD/cache GOPATH=$PWD/path go build "$@" -o gopher.full \
		"$TEST_DIR/../workloads/gopher.go"
	strip -o gopher gopher.full
}

# The rule of each instruction in a function of ./gopher, without repeats.
go_rules() {
	objdump -d --disassemble="$1" gopher.full | awk -F'[:\t]' 'NF > 3 { print $1 }' |
		"$TOOLS/digest_dump" at gopher | cut -d' ' -f2-5 | uniq
}

test_a_stripped_go_program_has_the_depths_of_its_fdes() {
	build_gopher -ldflags=-compressdwarf=false
	readelf -wF gopher.full | awk '$2 ~ /^rsp/ { sub(/rsp/, "r7", $2); print $1, $2 }' |
		grep -v '^0* ' >theirs
	cut -d' ' -f1 theirs | "$TOOLS/digest_dump" at gopher |
		sed -E 's/ ra=.*//; s/.* //' | paste theirs - >both
	(($(awk '$2 == $3' both | wc -l) > 3000))
	# The others are roots and switches of stack, which FDEs do not know of.
	assert_between "$(awk '$2 != $3' both | wc -l)" 1 $(($(wc -l <both) / 100))
	assert_eq "$(awk '$2 != $3 && $3 ~ /^r7/' both)" ""
}

test_gos_roots_and_switches_of_stack_are_known_in_every_kind_of_build() {
	for flags in -buildmode=exe '-buildmode=pie -ldflags=-linkmode=external'; do
		# shellcheck disable=SC2086
		build_gopher $flags
		assert_eq "$(go_rules runtime.goexit.abi0)" root
		# From Go 1.21 on, it makes a frame before it leaves the goroutine.
		assert_match "$(go_rules runtime.mcall | xargs)" \
			'^r7\+8 ra=\[cfa-8\] fp=r6 aux=r3 (r7\+16 [^ ]+ [^ ]+ [^ ]+ )*root$'
		assert_eq "$(go_rules runtime.systemstack.abi0 | tail -n 1)" \
			'r6+16 ra=[cfa-8] fp=[cfa-16] aux=lost'
		assert_match "$(go_rules main.middle | xargs)" \
			'^r7\+8 [^ ]+ fp=r6 [^ ]+ r7\+[0-9]+ [^ ]+ fp=r6 [^ ]+ r7\+[0-9]+ [^ ]+ fp=\[cfa-16'
	done
	assert_match "$(at gopher runtime.asyncPreempt.abi0)" ' signal$'
	assert_eq "$(at gopher _start | cut -d' ' -f2)" root
}

test_a_stripped_go_program_has_the_functions_of_its_symbols() {
	build_gopher
	"$TOOLS/digest_dump" functions gopher >ours
	"$TOOLS/digest_dump" functions gopher.full |
		grep -vE ' (go:textfips(start|end)|runtime\.etext)$' >theirs
	assert_eq "$(cut -d' ' -f1,2 ours)" "$(cut -d' ' -f1,2 theirs)"
	assert_eq "$(grep ' main\.' ours)" "$(grep ' main\.' theirs)"
	assert_match "$(<ours)" ' main.leaf$'
}

test_a_damaged_go_table_does_no_harm() {
	local size offset

	build_gopher
	read -r size offset < <(objdump -h gopher | awk '$2 == ".gopclntab" { print $3, $6 }')
	for seed in 1 2 3 4 5 6; do
		perl -e 'my ($seed, $start, $size) = map { hex } @ARGV; srand $seed; local $/;
			$_ = <STDIN>;
			for my $i (1 .. 5**$seed) { vec($_, $start + 8 + rand($size - 8), 8) = rand 256 }
			print' "$seed" "$offset" "$size" <gopher >damaged
		"$TOOLS/digest_dump" rows damaged >/dev/null
	done
}

test_a_file_with_no_section_headers_has_the_same_rules() {
	cp "$(library libstdc++.so.6)" bare
	drop_sections bare
	agrees_with_libdw bare
}

test_every_step_is_right_from_the_loaders_first_instruction() {
	build_calls
	every_step_is_right ./calls
}

steps_are_right_with_linker() {
	need "ld.$1"
	for flags in -pie '-no-pie -fno-pie' '-Wl,-z,now -s' "${@:2}"; do
		# shellcheck disable=SC2086
		build_calls -fuse-ld="$1" $flags
		every_step_is_right -e ./calls
	done
}

test_every_step_is_right_with_bfd() {
	steps_are_right_with_linker bfd -static '-fcf-protection -Wl,-z,ibtplt'
}

test_every_step_is_right_with_gold() {
	steps_are_right_with_linker gold
}

test_every_step_is_right_with_lld() {
	steps_are_right_with_linker lld -static '-fcf-protection -Wl,-z,force-ibt'
}

test_every_step_is_right_with_mold() {
	steps_are_right_with_linker mold -static
}

test_every_step_is_right_in_compiled_code_with_no_fdes() {
	for flags in -O0 -O2 '-O2 -fno-omit-frame-pointer' '-Os -s'; do
		# shellcheck disable=SC2086
		build_calls -fno-asynchronous-unwind-tables $flags
		every_step_is_right -e ./calls
	done
}

test_gmps_assembly_gets_true_rules() {
	gcc -O2 "$TEST_DIR/elf/bignum.c" -lgmp -o bignum
	"$TOOLS/unwind_trace" -e ./bignum >trace
	assert_eq "$(grep_any -vE '^(right|cut)' trace | sort -u)" ""
	(($(grep_any -c ^cut trace) * 100 < $(sed -n 's/^right //p' trace)))
}

test_the_parent_returns_from_clone_and_the_child_does_not() {
	local libc after

	libc=$(library libc.so.6)
	# In fork(), whose child does return, and in clone() and clone3().
	after=$(objdump -d --no-show-raw-insn "$libc" |
		awk '/mov +\$0x(38|1b3),%eax/ { n = NR } /syscall/ && NR == n + 1 { getline; print $1 }')
	assert_eq "$("$TOOLS/digest_dump" at "$libc" <<<"$after" | cut -d' ' -f2- | xargs |
		sed -E 's/^r7\+[0-9]+ ra=\[cfa-8\] fp=[^ ]+ aux=[^ ]+/returns/')" \
		"returns r7+8 $KEPT cloned r7+8 $KEPT cloned"
}

test_signal_frames_and_vfork_have_rules() {
	"$TOOLS/digest_dump" rows "$(library libc.so.6)" >listed
	grep -F '[r7+160]+0 ra=[r7+168] fp=[r7+120] aux=[r7+128] signal' listed
	grep -F 'r7+0 ra=r5 ' listed
}

test_a_realigned_stack_has_a_rule() {
	echo 'void use(void *, void *); void f(int n)
	      { _Alignas(64) char a[64]; char b[n]; use(a, b); use(b, a); use(a, a); }' >drap.c
	gcc -O2 -mstackrealign -mforce-drap -shared -fPIC drap.c -o drap.so
	agrees_with_libdw drap.so
	assert_match "$("$TOOLS/digest_dump" rows drap.so)" '\[r6-[0-9]+\]\+0 .* fp=\[r6\+0\]'
}

test_large_frames_and_other_bases_have_rules() {
	assert_eq "$(cfi_rule '.cfi_def_cfa_offset 1048576')" "r7+1048576 $KEPT"
	assert_eq "$(cfi_rule '.cfi_def_cfa rbx, 32')" "r3+32 $KEPT"
	assert_eq "$(cfi_rule '.cfi_escape 0x0f, 5, 0x77, 40, 0x06, 0x23, 8')" "[r7+40]+8 $KEPT"
	assert_eq "$(cfi_rule '.cfi_undefined rip')" root
}

test_what_a_rule_cannot_say_is_unsupported() {
	for directive in '.cfi_def_cfa_offset 0x100000000' '.cfi_offset rip, -40000' \
		'.cfi_register rsp, r8' '.cfi_escape 0x0f, 4, 0x77, 8, 0x06, 0x06' \
		'.cfi_escape 0x0b' '.cfi_escape 0x3f, 0' '.cfi_val_offset rip, -8'; do
		assert_eq "$directive: $(cfi_rule "$directive")" "$directive: unsupported"
	done
}

test_bytes_that_prove_nothing_get_no_rule() {
	assert_eq "$(rule_of 'push %rbx' 'here: nop' 'pop %rbx' ret)" \
		'r7+16 ra=[cfa-8] fp=r6 aux=[cfa-16]'
	# A call that never returns, and then another function.
	assert_eq "$(rule_of 'here: call *%rax' 'xor %eax, %eax' ret)" none
	# Paths that disagree, a return used as a jump, a switch of stacks.
	assert_eq "$(rule_of 'je 1f' 'here: pop %rax' '1: ret')" none
	assert_eq "$(rule_of 'push %rax' 'here: ret')" none
	assert_eq "$(rule_of 'here: mov %rdi, %rsp' ret)" none
}

test_a_signal_trampoline_with_no_fde_has_the_rule_of_glibcs() {
	local rule

	rule=$("$TOOLS/digest_dump" rows "$(library libc.so.6)" | grep signal | cut -d' ' -f2-)
	# As in musl. A return address is looked up one byte early.
	assert_eq "$(rule_of 'here: nop' "mov \$15, %eax" syscall ret)" "$rule"
	assert_eq "$(rule_of nop "mov \$15, %eax" 'here: syscall' ret)" "$rule"
}

test_what_makecontext_plants_as_a_return_address_is_a_root() {
	local planted

	gcc -static -xc - -o program <<<'void makecontext(); int main() { makecontext(); }'
	planted=$((0x$(address_of program __start_context)))
	assert_eq "$(printf '%x\n' $((planted - 1)) "$planted" |
		"$TOOLS/digest_dump" at program | cut -d' ' -f2 | xargs)" 'root root'
}

test_only_the_entry_code_is_a_root() {
	assemble -Wl,-e,start <<-'EOF'
		.globl start
		start: call *%rax
		last: jmp *%r12
		next: call *%rax
		hlt
	EOF
	assert_eq "$(at lib.so last)" "last root"
	assert_eq "$(at lib.so next)" "next none"
	assemble -Wl,-e,start,--no-as-needed -lc <<<'.globl start; start: call *%rax; hlt'
	assert_eq "$(at lib.so start)" "start none"
}

test_a_programs_entry_is_a_root_whatever_its_fde_says() {
	local code='.globl _start; _start: .cfi_startproc; endbr64; hlt; .cfi_endproc'

	for kind in -static -static-pie; do
		gcc -nostdlib "$kind" -x assembler - -o program <<<"$code"
		assert_eq "$(at program _start)" "_start root"
	done
	assemble -Wl,-e,_start <<<"$code"
	assert_eq "$(at lib.so _start)" "_start r7+8 $KEPT"
}

test_equal_rows_merge_and_gaps_have_no_rule() {
	assemble <<-'EOF'
		.rept 3
		.cfi_startproc; ret; .cfi_endproc
		.endr
		hlt
	EOF
	assert_eq "$("$TOOLS/digest_dump" rows lib.so | xargs)" "1000 r7+8 $KEPT 1003 none"
}

test_too_many_rules_are_refused() {
	assemble <<-'EOF'
		.cfi_startproc
		.rept 65536
		nop; .cfi_adjust_cfa_offset 8
		.endr
		.cfi_endproc
	EOF
	run "$TOOLS/digest_dump" rows lib.so
	assert_match "$status $err" '^1 .*65535 rules'
}

test_the_decoder_agrees_with_objdump() {
	for name in libc.so.6 libm.so.6 libgmp.so.10; do
		objdump -d -w "$(library "$name")" | "$TOOLS/x86_check" >result
		assert_eq "$(head -n -1 result)" ""
		read -r decoded unknown <result
		((unknown * 1000 < decoded))
	done
}

run_tests
