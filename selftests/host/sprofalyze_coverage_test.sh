#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Coverage by blocks. A program stands in for the kernel: objdump says where its
# blocks are, and valgrind which instructions ran.

# shellcheck source=selftests/host/coverage/common.sh
. "$(dirname "$0")/coverage/common.sh"

KERNEL=3 MODULE=4

# build_kernel [FLAG...]
build_kernel() {
	cp "$TEST_DIR"/coverage/branches.[ch] .
	gcc -g -O0 -no-pie -DPROGRAM "$@" branches.c -o vmlinux
}

# trace NUMBER...: leaves in ./ran the addresses that ran.
trace() {
	valgrind -q --tool=callgrind --dump-instr=yes --compress-pos=no \
		--callgrind-out-file=trace ./vmlinux "$@"
	sed -nE 's/^0x([0-9a-f]+) .*/\1/p' trace | sort -u >ran
}

# blocks FUNCTION [KEY=VALUE]: its statements. Each instruction is a block.
blocks() {
	local start size

	read -r start size _ < <(nm -S vmlinux | awk -v name="$1" '$4 == name')
	echo "function [kernel] $1 size=0x$size"
	echo "covered [kernel] $*"
	{
		instructions vmlinux "$1" | while read -r address _; do
			echo $((0x$address - 0x$start)) "$address"
		done
		echo $((0x$size))
	} | awk 'NR == FNR { ran[$1 ""]; next }
		FNR > 1 { print "block", at, $1 - at, (address in ran ? "run" : "not-run") }
		{ at = $1; address = $2 "" }' ran -
}

script() {
	echo "describe '{\"events\": [], \"cover\": [\"choose\", \"unused\"]}'"
	echo "object [kernel] kind=$KERNEL build_id=$(build_id vmlinux)"
	blocks unused
	blocks choose
	[[ $(nm vmlinux) != *choose.cold* ]] || blocks choose.cold owner=1
}

# cover FILE NUMBER...
cover() {
	trace "${@:2}"
	script | make_profile "$1"
}

# As marks() for choose, by addr2line.
true_marks() {
	{
		instructions vmlinux choose
		instructions vmlinux choose.cold
	} | cut -d' ' -f1 | places vmlinux | awk 'NR == FNR { ran[$1 ""]; next }
		{ all[$2]++; run[$2] += ($1 "") in ran }
		END { for (line in all) print line,
			(!run[line] ? "not_run" : run[line] < all[line] ? "partly_run" : "run") }' ran - |
		sort
}

# small [FILE] <BLOCKS: one function of a kernel whose file is nowhere.
small() {
	make_profile "$@" <<-EOF
		describe '{"events": [], "cover": ["f"], "kernel": "${release-1}"}'
		object [kernel] kind=$KERNEL build_id=${id-aabb}
		function [kernel] f size=${size-64}
		covered [kernel] f
		$(cat)
	EOF
}

# states [ARGUMENT...]: "OFFSET STATE" for each block of f.
states() {
	covered '[.functions[].parts[].blocks[] | "\(.address) \(.state)"] | join("|")' f "$@"
}

test_lines_are_those_of_addr2line_for_what_ran() {
	local level

	for level in -O0 -O2; do
		build_kernel "$level"
		cover profile.stat.out 3 200 -1
		assert_eq "$(marks -b vmlinux choose)" "$(true_marks)"
		assert_eq "$(mark_of error -b vmlinux choose)" run
	done
	assert_eq "$(covered '[.functions[].parts[].function]' choose)" '["choose","choose.cold"]'
}

test_listing_marks_source_and_inlined_source() {
	build_kernel
	cover profile.stat.out 200
	run sprofalyze coverage -b vmlinux choose
	assert_match "$out" '^ +run +[0-9]+ +if \(what < 0\)'
	assert_match "$out" '^ NOT RUN +[0-9]+ +grumble\(\);'
	assert_match "$out" '^  partly +[0-9]+ +return what == 7'
	assert_match "$out" '^  partly +[0-9]+ +sink = halve'
	assert_match "$out" 'line  halve, inlined from branches.h$'
	assert_match "$out" '^ NOT RUN +[0-9]+ +return -1; /\* odd'
	assert_match "$(sprofalyze coverage -b vmlinux halve)" '^Function: choose in'
}

test_table_counts_blocks_with_the_least_tested_first() {
	make_profile <<-EOF
		covered [kernel] done
		block 0 4 run
		covered [kernel] half
		block 0 4 run
		block 4 4 unknown doubt=1
		covered [kernel] half.cold owner=1
		block 0 4 not-run
		covered [kernel] idle
		block 0 4 not-run
		block 4 4 not-run
		block 8 4 unknown doubt=2
	EOF
	run sprofalyze coverage
	assert_eq "$(tail -n 4 <<<"$out" | xargs -L1 | paste -sd'|')" \
		'0.0% 0 2 1 idle [kernel]|33.3% 1 1 1 half [kernel]|100.0% 1 0 0 done [kernel]|28.5% 2 3 2 (all)'
	assert_match "$out" '^Unknown: +1 block where the kernel allows no probe'
	assert_match "$out" '^Scope: +only the recorded processes'
	assert_eq "$err" ""
	assert_eq "$(covered .coverage.functions)" '{"not_run":1,"run":2,"unknown":0}'
	refused 1 "no covered function is called 'hal'; did you mean 'half'" coverage hal
}

test_recorded_instructions_stand_in_for_source() {
	small <<-'EOF'
		block 0 2 run
		block 2 5 not-run
		block 8 1 unknown doubt=1
		instruction 0 2 je flags=5 target_offset=8
		instruction 2 5 callq flags=2 'target=evil\033[2J'
		instruction 7 1 int3
		instruction 8 1 retq
	EOF
	assert_eq "$(sprofalyze coverage f | tail -n 3 | tr -s ' ' | paste -sd'|')" \
		' run 0 je 8 v| NOT RUN 2 callq <evil\x1b[2J>| unknown > 8 retq'
}

test_unknown_is_never_shown_or_exported_as_not_run() {
	build_kernel
	trace 200
	script | sed 's/not-run$/unknown doubt=1/' | make_profile
	assert_eq "$(marks -b vmlinux choose)" \
		"$(true_marks | sed 's/not_run/unknown/; s/partly_run/run/')"
	assert_eq "$(exported -b vmlinux 2>err)" \
		"$({ true_marks; heads choose halve; } | sed '/not_run/d; s/ .*//; s/$/ 1/' | sort)"
	assert_match "$(<err)" 'may or may not have run are left out'
	assert_eq "$(grep_any -cE '^FNDA:0|^BRDA.*,0$' run.info)" 0
	rendered
}

test_file_that_ends_early_proves_nothing_unrun() {
	small <<<$'block 0 4 run\nblock 4 4 not-run\ncut'
	assert_eq "$(states)" '0x0 run|0x4 unknown'
}

test_damaged_run_leaves_nothing_unrun_in_a_merge() {
	local at

	small a.out <<<'block 0 4 not-run'
	small b.out <<<'block 0 4 run'
	for ((at = 64; at < $(stat -c %s b.out); at += 16)); do
		cp b.out bad.out
		printf '\x55\xaa' | dd of=bad.out bs=1 seek="$at" conv=notrunc status=none
		assert_match "$(states -i a.out -i bad.out)" '^0x0 (run|unknown)$'
	done
}

test_undecoded_run_adds_doubt_but_no_blocks() {
	small a.out <<<'block 0 64 unknown doubt=4'
	small b.out <<<$'block 0 4 run\nblock 8 4 not-run'
	assert_eq "$(states -i a.out -i b.out)" '0x0 run|0x8 unknown'
}

test_later_rows_and_segments_raise_a_block() {
	small <<-EOF
		block 0 4 not-run
		block 4 4 not-run
		block 0 4 run
		segment
		object [kernel] kind=$KERNEL build_id=aabb
		function [kernel] f size=64
		covered [kernel] f
		block 0 4 not-run
		block 4 4 unknown
	EOF
	assert_eq "$(states)" '0x0 run|0x4 unknown'
}

test_run_beats_unknown_beats_not_run() {
	printf 'block %s 4 %s\n' 0 run 4 run 8 unknown 12 not-run 16 not-run | small a.out
	printf 'block %s 4 %s\n' 0 unknown 4 not-run 8 not-run 12 not-run 16 run | small b.out
	cat b.out a.out >joined.out
	assert_eq "$(states -i a.out -i b.out)" '0x0 run|0x4 run|0x8 unknown|0xc not_run|0x10 run'
	assert_eq "$(states -i joined.out)" "$(states -i a.out -i b.out)"
}

test_blocks_that_were_divided_differently_merge() {
	small a.out <<<$'block 0 8 run\nblock 8 8 not-run\nblock 20 4 not-run'
	small b.out <<<$'block 0 4 run\nblock 4 8 not-run\nblock 12 4 run'
	assert_eq "$(states -i a.out -i b.out)" \
		'0x0 run|0x4 run|0x8 not_run|0xc run|0x14 not_run'
}

test_different_builds_are_refused() {
	local message='a.out and b.out cover different builds of \[kernel\]'

	small a.out <<<'block 0 4 run'
	id=ccdd small b.out <<<'block 0 4 run'
	refused 1 "$message" coverage -i a.out -i b.out
	refused 1 "$message" export -t lcov a.out b.out

	id='' small a.out <<<'block 0 4 run'
	id='' release=2 small b.out <<<'block 0 4 run'
	refused 1 "$message" coverage -i a.out -i b.out
	id='' size=80 small b.out <<<'block 0 4 run'
	refused 1 "$message" coverage -i a.out -i b.out
	assert_match "$(covered .warnings -i a.out -i a.out)" 'has no build ID'
}

test_namesakes_of_one_size_in_a_module_stay_apart() {
	local twin

	for twin in one two; do
		echo 'static __attribute__((used)) void twin(void) {}' >"$twin.c"
		gcc -g -O1 -c "$twin.c"
	done
	ld -r --build-id one.o two.o -o twins.ko
	make_profile <<-EOF
		object twins kind=$MODULE build_id=$(build_id twins.ko)
		function twins twin size=1
		covered twins twin namesakes=1 rank=1
		block 0 1 run
		covered twins twin namesakes=1 rank=0
		block 0 1 not-run
	EOF
	assert_eq "$(marks -b twins.ko twin | xargs)" 'one.c:1 not_run two.c:1 run'
}

# module NAME SOURCE STATE: prints the statements for SOURCE's function NAME.
module() {
	gcc -g -O1 -fdebug-prefix-map="$PWD"=. -DNAME="$1" -c "$2" -o "$1.o"
	ld -r --build-id "$1.o" -o "$1.ko"
	cat <<-EOF
		object $1 kind=$MODULE build_id=$(build_id "$1.ko")
		function $1 $1 size=1
		covered $1 $1
		block 0 1 $3
	EOF
}

test_export_has_one_record_for_a_source_that_modules_share() {
	echo 'void NAME(void) {}' >shared.c
	{
		module one shared.c not-run
		module two shared.c unknown
	} | make_profile
	run sprofalyze export -t lcov -b one.ko -b two.ko
	assert_eq "$(grep -E '^(SF|DA):' <<<"$out")" "SF:$(realpath shared.c)"
}

test_export_warns_of_two_sources_found_as_one() {
	mkdir a b
	echo 'void NAME(void) {}' | tee a/util.c >b/util.c
	{
		module one a/util.c run
		module two b/util.c not-run
	} | make_profile
	mv a found
	rm -r b
	run sprofalyze export -t lcov -b one.ko -b two.ko -s found
	assert_match "$err" 'a/util.c and .*b/util.c were both found as .*found/util.c'
}

test_genhtml_shows_the_merged_runs() {
	local want

	build_kernel
	cover a.out -1
	cover b.out 7
	trace -1 7
	want=$({
		true_marks
		instructions vmlinux unused | cut -d' ' -f1 | places vmlinux |
			sed 's/.* \(.*\)/\1 not_run/'
		heads choose | sed 's/$/ run/'
		heads unused halve | sed 's/$/ not_run/'
	} | sed 's/not_run/0/; s/ .*run/ 1/' | sort -u)
	assert_eq "$(exported -b vmlinux a.out b.out)" "$want"
	rendered
	assert_eq "$rates" \
		"lines $(grep -c ' 1$' <<<"$want") of $(wc -l <<<"$want")|functions 1 of 3"
}

# cover_source <SOURCE: it has choose() and unused(), and main() is added.
cover_source() {
	cat >kernel.c
	echo 'int choose(int); int main(int count) { choose(count); return 0; }' >main.c
	gcc -g -O0 -no-pie kernel.c main.c -o vmlinux
	cover profile.stat.out
	run sprofalyze export -t lcov -b vmlinux -o run.info
}

# genhtml 2 takes a function to reach down to the next that it is told of.
test_genhtml_accepts_inlined_code_that_ran_below_a_function_that_did_not() {
	cover_source <<-'EOF'
		void unused(void)
		{
		}

		static inline __attribute__((always_inline)) int twice(int value)
		{
			return 2 * value;
		}

		int choose(int what)
		{
			return twice(what);
		}
	EOF
	assert_eq "$(grep -E '^FN(DA)?:' run.info | xargs)" \
		'FN:1,unused FNDA:0,unused FN:5,twice FNDA:1,twice FN:10,choose FNDA:1,choose'
	rendered
	assert_match "$rates" 'functions 2 of 3$'
}

test_genhtml_accepts_a_line_that_ran_within_a_function_that_did_not() {
	cover_source <<-'EOF'
		void unused(void)
		{
			/* A generator says that choose() has a line here. */
		}

		int choose(int what)
		{
		#line 3
			what++;
		#line 11
			return what;
		}
	EOF
	assert_match "$err" 'functions that did not run are left out .*: 1$'
	rendered
	assert_match "$rates" 'functions 1 of 1$'
}

test_export_says_what_it_lacks() {
	build_kernel
	cover profile.stat.out 1
	refused 1 'lcov needs source lines, and \[kernel\] has none: .*-b takes' export -t lcov
	mkdir 'moved here'
	mv branches.h 'moved here'
	run sprofalyze export -t lcov -b vmlinux -o run.info
	assert_match "$err" 'not found are left out: 1 of 2, such as .*branches.h'
	rendered
	mv branches.c 'moved here'
	refused 1 'no source file was found' export -t lcov -b vmlinux
	assert_match "$(exported -b vmlinux -s 'moved here')" '^branches.h'
	rendered
}

test_output_fits_80_columns() {
	local long

	long=$(printf 'long%.0s' {1..40})
	make_profile <<-EOF
		covered $long $long
		block 0 5 run
		instruction 0 5 callq flags=2 target=$long
	EOF
	{
		sprofalyze coverage
		sprofalyze coverage 'long*' | grep -vE '^(Function|Source):|^ {10}long'
		sprofalyze coverage --help
		sprofalyze export --help
	} >shown
	assert_between "$(wc -L <shown)" 70 80
}

test_other_views_point_here() {
	local view

	small <<<'block 0 4 run'
	for view in '' tree annotate 'export -t folded' 'html -o page.html'; do
		# shellcheck disable=SC2086
		refused 1 "no samples; read it with 'sprofalyze coverage'" $view
	done
	refused 1 'no filter applies' coverage --pid 1
	assert_eq "$(sprofalyze coverage profile.stat.out)" "$(sprofalyze coverage)"
	run sprofalyze info
	assert_match "$out" '^Cover: +f$'
	assert_eq "$(grep_any -c Samples <<<"$out")$err" 0
}

test_archive_lists_the_same_elsewhere() {
	local want

	mkdir here
	cd here || return
	build_kernel
	cover profile.stat.out 200
	want=$(sprofalyze coverage -b vmlinux --width 200 choose)
	run sprofalyze archive -b vmlinux -o ../run.tar.gz
	assert_match "$err" '--kernel packs'
	run sprofalyze archive -b vmlinux --kernel -o ../run.tar.gz
	assert_match "$err" 'sprofalyze coverage -i'
	cd ..
	rm -r here
	tar xf run.tar.gz
	assert_eq "$(sprofalyze coverage -i run/profile.stat.out --width 200 choose)" "$want"
}

run_tests
