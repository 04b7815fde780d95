#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# libcprof, on programs whose calls are known from their source.

. "$(dirname "$(realpath "$0")")/calls/common.sh"

CHAIN=("1 main" "1000 main;a" "1000 main;a;b" "1000 main;a;b;c")
JUMPERS=(jumper-{gcc,clang}{,-inlined})

test_counts_each_path() {
	record "$HOOKED" tree 7
	assert_paths "1 main" "1 main;also" "1 main;also;leaf" "7 main;twice" \
		"14 main;twice;leaf"
}

test_eight_threads_are_exact_under_get_and_after_a_kill() {
	start "$HOOKED" threads 8 6250000
	reach ready
	go_on
	until read -rt 0 <&7; do
		profile get >/dev/null
	done
	reach "done"
	profile get
	assert_paths "1 main" "8 worker" "50000000 worker;leaf"
	kill_it
	run profile get
	assert_match "$out" '50000009 calls .* 0 live, 1 ended'
	assert_match "$err" 'ended by a signal'
	assert_eq "$(cprofalyze --threads --json |
		jq -c '[.threads[] | select(.thread == "busy").calls]')" \
		"[$(printf '6250001,%.0s' {1..7})6250001]"
}

test_a_snapshot_is_of_one_moment() {
	start "$HOOKED" alternate
	reach ready
	for _ in {1..12}; do
		profile get >/dev/null
		assert_between "$(cprofalyze -c -n 3 -i | awk '
			/ main > leaf$/ { n += $1 } / main > also$/ { n -= $1 }
			END { print n }')" 0 1
	done
}

test_blocked_time_counts() {
	local most

	most=$(record "$HOOKED" sleeper)
	assert_between "$(figure_of nap self_ns)" 99000000 $((most + most / 100))
	assert_eq "$(figure_of main total_ns)" \
		$(($(figure_of main self_ns) + $(figure_of nap total_ns)))
}

test_exceptions_end_the_functions_that_they_pass() {
	for program in thrower-{gcc,clang,gcc-inlined}; do
		record "$WORKLOADS/$program"
		assert_paths "${CHAIN[@]}" "1000 main;after"
	done
	record "$WORKLOADS/thrower-clang-after"
	assert_paths "1 main" "1000 main;after"
}

test_a_catch_among_inlined_functions_is_marked() {
	record "$WORKLOADS/thrower-clang-inlined"
	assert_paths "1 main" "0 main;[uncertain]" "999 main;[uncertain];a" \
		"999 main;[uncertain];a;b" "999 main;[uncertain];a;b;c" \
		"1000 main;[uncertain];after" "1 main;a" "1 main;a;b" "1 main;a;b;c"
}

test_a_c_program_may_load_a_plugin_that_catches() {
	record "$HOOKED" plugins "$WORKLOADS/thrower.so"
	assert_match "$(paths)" '^1000 main;entry;after$'
}

test_longjmp_ends_the_functions_that_it_passes() {
	for program in "${JUMPERS[@]}" jumper-fortified; do
		record "$WORKLOADS/$program" longjmp
		assert_paths "${CHAIN[@]}" "1000 main;after"
	done
}

test_a_jump_inside_code_without_hooks_spares_its_callers() {
	for program in "${JUMPERS[@]}"; do
		record "$WORKLOADS/$program" library
		assert_paths "1 main" "1 main;guarded" "1 main;guarded;after" \
			"1 main;guarded;fails"
	done
}

test_siglongjmp_leaves_a_handler_on_either_stack() {
	for program in "${JUMPERS[@]}"; do
		for scene in signal signal-altstack; do
			record "$WORKLOADS/$program" "$scene"
			assert_paths "${CHAIN[@]}" "1000 main;a;b;c;handler" \
				"1000 main;after"
		done
	done
}

test_exit_from_deep_down_loses_nothing() {
	for program in "${JUMPERS[@]}"; do
		record "$WORKLOADS/$program" exit
		assert_paths "${CHAIN[@]}" "999 main;after"
	done
}

test_each_coroutine_has_its_own_paths() {
	for program in jumper-{gcc,clang}; do
		record "$WORKLOADS/$program" swap
		assert_paths "3 coroutine" "1000 coroutine;after" \
			"1003 coroutine;yield" "1 main" "1003 main;resume"
	done
}

test_a_jump_that_cannot_be_seen_is_marked_and_bounded() {
	for program in jumper-{gcc,clang}; do
		record "$WORKLOADS/$program" builtin
		assert_eq "$(figure_of c calls)" 1000
		assert_match "$(paths)" '^999 main;unseen_jumps;\[uncertain\];a;b;c$'
	done
}

# storm SCENE: the handler calls tick() twice.
storm() {
	local handled least most

	read -r handled least most < <(record "$WORKLOADS/jumper-gcc" "$1")
	wait $!
	assert_eq "$(figure_of alarmed calls)" "$handled"
	assert_between $(($(figure_of tick calls) - 2 * handled)) "$least" "$most"
	assert_eq "$(paths | grep -Ev ' main(;storm(;tick)?(;alarmed(;tick)?)?)?$' ||
		     true)" ""
}

test_handlers_that_interrupt_a_hook_are_counted() {
	storm storm
	storm storm-altstack
}

test_handlers_may_jump_out_of_a_hook() {
	storm storm-jumping
	storm storm-jumping-altstack
}

test_a_child_counts_only_its_own_calls() {
	local child=(-- "0 main" "0 main;spawn" "1 main;spawn;also"
		     "1 main;spawn;also;leaf")

	record "$HOOKED" forks
	assert_paths "1 main" "2 main;leaf" "2 main;spawn" "${child[@]}" "${child[@]}"
}

test_exec_keeps_both_programs() {
	record "$HOOKED" execs "$HOOKED" tree 0
	assert_paths "1 main" "1 main;leaf" -- "1 main" "1 main;also" "1 main;also;leaf"
}

test_threads_that_come_and_go_share_trees() {
	record "$HOOKED" churn 2000
	assert_paths "2000 brief" "2000 brief;leaf" "2000 brief;quit" "1 main"
	assert_eq "$(cprofalyze --threads --json | jq '.threads | length')" 256
	assert_match "$(cprofalyze --threads)" 'thread \[many threads\]: 5238 calls'
}

test_libraries_at_one_address_keep_their_names() {
	run record "$HOOKED" plugins "$WORKLOADS"/hooked_{a,b,a}.so
	[[ $(uniq <<<"$out") != *$'\n'* ]] || note "they were loaded apart"
	assert_paths "1 main" "4 main;entry (hooked_a.so)" "4 main;entry (hooked_a.so);in_a" \
		"2 main;entry (hooked_b.so)" "2 main;entry (hooked_b.so);in_b"
}

test_names_outlast_their_files() {
	cp "$HOOKED" "$WORKLOADS/hooked_a.so" .
	preloaded ./hooked plugins ./hooked_a.so
	rm hooked
	cp "$WORKLOADS/hooked_b.so" hooked_a.so
	profile get
	assert_paths "1 main" "1 main;entry" "1 main;entry;in_a"
}

test_a_stripped_program_is_named_from_its_debug_file() {
	objcopy --only-keep-debug "$HOOKED" hooked.debug
	objcopy --strip-all --add-gnu-debuglink=hooked.debug "$HOOKED" hooked
	record ./hooked tree 0
	assert_paths "1 main" "1 main;also" "1 main;also;leaf"
}

test_a_replaced_library_never_gets_the_new_names() {
	cp "$WORKLOADS"/hooked_{a,b}.so .
	run record "$HOOKED" replaced ./hooked_a.so ./hooked_b.so
	assert_match "$err" 'hooked_a.so has no names'
	assert_match "$(paths)" '^1 main(;hooked_a.so\+0x[0-9a-f]+){2}$'
}

test_recursion_past_the_depth_limit_is_still_counted() {
	run record "$HOOKED" deep 100000
	assert_match "$err" 'under \[overflow\]: 98977; raise CPROF_DEPTH'
	assert_eq "$(figure_of recurse calls)" 100000
	CPROF_DEPTH=3 record "$HOOKED" deep 10
	assert_paths "1 main" "1 main;also" "1 main;also;leaf" "1 main;recurse" \
		"1 main;recurse;recurse" "0 main;recurse;recurse;[overflow]" \
		"8 main;recurse;recurse;[overflow];recurse"
}

test_paths_past_the_limit_spoil_no_others() {
	CPROF_PATHS=1000 record "$HOOKED" wide 12
	assert_match "$(paths)" '^4 main;twice;leaf$'
	assert_match "$(paths)" ';\[overflow\]'
	assert_eq "$(paths | grep -v overflow | grep -cv '^1 ')" 2
	assert_eq "$(cprofalyze --json | jq '.processes[0].calls')" $((1 + 6 + 8191))
}

test_the_program_notices_nothing() {
	local plain

	plain=$("$HOOKED" observe 2>&1)
	assert_eq "$(preloaded "$HOOKED" observe 2>&1)" "$plain"
	assert_eq "$(CPROF_DIR=missing preloaded "$HOOKED" observe 2>&1)" "$plain"
	[[ -z ${GCOV_ERROR_FILE-} ]] || skip "gcov writes files of its own"
	assert_eq "$(ulimit -f 1; preloaded "$HOOKED" observe 2>&1)" "$plain"
}

test_full_shared_memory_costs_paths_and_no_calls() {
	mkdir small
	unshare -rm mount -t tmpfs none small || skip "a tmpfs cannot be mounted"
	unshare -rm sh -ec "mount -t tmpfs -o size=128k none small
		CPROF_DIR=small profile record --calls -- ${HOOKED@Q} wide 12"
	assert_match "$(paths)" 'overflow'
	assert_eq "$(cprofalyze --json | jq '.processes[0].calls')" $((1 + 6 + 8191))
}

test_every_way_to_link_gives_the_same_paths() {
	local flags way

	read -ra flags < <(PKG_CONFIG_PATH=$LIB/pkgconfig pkg-config --cflags --libs cprof)
	cc -O2 -c "${flags[0]}" "$TEST_DIR/../workloads/jumper.c"
	cc jumper.o -o shared "${flags[@]}"
	cc jumper.o -o archive "$LIB/libcprof.a"
	cc jumper.o -o static -static -L"$LIB" -lcprof
	for way in shared archive static; do
		profile reset
		"./$way" longjmp
		"./$way" swap
		profile get
		assert_eq "$(paths | sed -n 1,5p)" \
			"$(printf '%s\n' "${CHAIN[@]}" "1000 main;after")"
		assert_eq "$(figure_of yield calls)" 1003
	done
}

test_the_library_needs_only_libc() {
	assert_eq "$(readelf -d "$LIB/libcprof.so" | grep NEEDED |
		     grep_any -cvE '\[(libc\.so|ld-linux)')" 0
}

# gcov counts entries into a function's first block, and knows no hooks. It has no
# counts for what some versions of GLib's headers force inline.
test_sprofalyze_gets_the_counts_that_gcov_gives() {
	local top=$TEST_DIR/../.. out=$TOOLS/counted

	MAKEFLAGS='' make -s -C "$top" -j"$(nproc)" O="$out" SANITIZE= \
		CFLAGS='-O0 --coverage -finstrument-functions' "$out/bin/sprofalyze"
	find "$out" -name '*.gcda' -delete
	for view in report tree html "export -t pprof" "export -t svg"; do
		read -ra words <<<"$view"
		preloaded "$out/bin/sprofalyze" "${words[@]}" -o output \
			"$TEST_DIR/data/format-1.out"
	done
	profile get
	find "$out" -name '*.gcda' -exec gcov --json-format --stdout {} + |
		jq -r '.files[].functions[] | "\(.name) \(.execution_count)"' |
		sum_by_name >gcov.txt
	cprofalyze -f --json |
		jq -r '.processes[].functions[] | "\(.function | split(" (")[0]) \(.calls)"' |
		sum_by_name >cprof.txt
	diff gcov.txt cprof.txt
	assert_between "$(wc -l <gcov.txt)" 100 10000
	note "$(awk '{ n += $2 } END { print NR " functions, " n " calls" }' gcov.txt)"
}

# gcov has no count for a function that is always inlined.
sum_by_name() {
	awk '$2 && $1 !~ /^(g_[a-z_]*_inline|prefetch_after|prefetch_column)$/ { sum[$1] += $2 }
		END { for (name in sum) print name, sum[name] }' | sort
}

run_tests
