#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The first screen of a report holds the answer that was planted in the profile.

. "$(dirname "$0")/analysis/common.sh"
. "$(dirname "$0")/analysis/path.sh"

LIBC=/usr/lib/libc.so.6
FUTEX='[kernel]!__x64_sys_futex;[kernel]!futex_wait'
# shop::checkout::fraud_screen<std::vector<int> >::is_blocked, and std::__find_if<int*>
BLOCKED=_ZN4shop8checkout12fraud_screenISt6vectorIiSaIiEEE10is_blockedEv
FIND=_ZSt9__find_ifIPiEvT_

# finds REGEX [ARGUMENT...]: in the findings, which are at most four lines that open the report.
finds() {
	run sprofalyze --brief "${@:2}"
	assert_eq "$status:$err" 0:
	assert_between "$(wc -l <<<"$out")" 2 4
	assert_match "$out" "$1"
	[[ $(sprofalyze "${@:2}") == "$out"$'\n'[SH]* ]] || fail "the report opens otherwise"
}

# Runs the command that the findings suggest.
next() {
	eval "$(sed -n 's/^Next: *//p' <<<"$out")"
}

test_a_library_is_charged_to_the_line_that_calls_it() {
	build_store -g
	profile_store <<-EOF
		sample 80 $LIBC!__libc_start_main;main@after_second;save@after_write;$LIBC!write;[kernel]!vfs_write
		sample 20 $LIBC!__libc_start_main;main@after_first;lookup@in_lookup
	EOF
	finds '^Verdict: +CPU-bound: .* mostly in the kernel$'
	assert_match "$out" "^Where: +80% of CPU time: save \\(store.c:$(line write)\\) > write$"
	assert_match "$out" "^ +20% of CPU time: lookup \\(store.c:$(line lookup)\\)$"
	assert_match "$(next)" '80.00% .*/\* write \*/'
}

test_templates_are_charged_to_their_caller_whose_name_stays_whole() {
	make_profile <<-EOF
		sample 90 main;$BLOCKED;$FIND
		sample 10 main;$BLOCKED
	EOF
	finds '^Where: +100% of CPU time: .*is_blocked > std::__find_if'
	assert_match "$(sprofalyze --width 48)" '%.*[ :]is_blocked +app$'
	assert_match "$(sprofalyze callers main --width 50)" '%.*[ :]is_blocked +app$'
	assert_match "$(sprofalyze tree --width 40)" '%.*[ :]is_blocked$'
}

test_shortening_keeps_a_method_of_java_and_two_instances_of_a_template_apart() {
	make_profile <<-EOF
		sample 30 com.example.shop.checkout.screening.FraudScreen.isCustomerBlocked
		sample 20 $BLOCKED
		sample 10 ${BLOCKED/IiSaIiEE/IlSaIlEE}
	EOF
	out=$(sprofalyze --width 64)
	assert_match "$out" '%.* com.*\.\.isCustomerBlocked +app$'
	assert_eq "$(sed -nE 's/^ *[0-9.]+% +[0-9.]+% +[0-9]+ (.*::is_blocked) +app$/\1/p' <<<"$out" | sort -u | wc -l)" 2
}

test_code_that_inlining_hides_is_given_by_its_lines() {
	build_store -g
	profile_store <<-EOF
		sample 70 main@after_first;lookup@in_mix
		sample 20 main@after_first;lookup@in_hash
		sample 10 main@after_first;lookup@in_lookup
	EOF
	finds "^Where: +70% of CPU time: mix \\(store.c:$(line mix)\\), inlined in lookup$"
	assert_match "$(next)" '70.00% .*/\* mix \*/'
	out=$(sprofalyze)
	assert_match "$out" '^Inlined: +90% of lookup is inlined calls'
	assert_match "$out" "^ 70.0% store.c:$(line mix) +mix +LABEL"
	assert_match "$out" "^ 20.0% store.c:$(line hash) +hash +LABEL"
	assert_lacks "$(sprofalyze --inline)" '^Inlined'
	profile_store <<<$'sample 4 lookup@in_mix\nsample 6 lookup@in_lookup'
	assert_lacks "$(sprofalyze)" '^Inlined'
}

test_python_is_led_by_the_users_functions_and_lines() {
	local file=$TEST_DIR/data/python.out

	finds 'python3 rivals.py, in compute \(rivals.py:12\)$' "$file" --width 200
	assert_lacks "$(sprofalyze lines "$file" 2>/dev/null)" importlib
	assert_match "$(sprofalyze lines --all "$file" 2>/dev/null)" importlib
	out=$(sprofalyze diff -p 0 "$file" "$file" | grep '<module>')
	assert_match "$out" '<module> \(.*\.py\)'
	assert_lacks "$out" '<module>$'
}

test_stripped_code_is_placed_by_its_named_neighbours() {
	make_profile <<-EOF
		sample 90 $LIBC!__libc_start_main;+0x1130;/usr/lib/libz.so.1!compress2;/usr/lib/libz.so.1!deflate;/usr/lib/libz.so.1!+0x60;/usr/lib/libz.so.1!+0x40
		sample 6 $LIBC!__libc_start_main;+0x1130;/usr/lib/libz.so.1!deflate;/usr/lib/libz.so.1!+0x80
		sample 4 $LIBC!__libc_start_main;+0x1130;/usr/lib/libz.so.1!inflate;/usr/lib/libz.so.1!+0x80
		sample 10 $LIBC!__libc_start_main;+0x1130
	EOF
	finds '^Where: +100% of CPU time: app\+0x1130 > compress2$'
	out=$(sprofalyze)
	assert_match "$out" ' libz.so.1\+0x40, under deflate$'
	assert_match "$out" ' libz.so.1\+0x80, partly under deflate$'
	assert_match "$(sprofalyze --width 62)" ' lib.*0x80, partly under deflate$'
	assert_match "$out" '% .* app\+0x1130$'
	assert_eq "$(counts .samples --focus 'libz.so.1+0x40, under deflate')" '[90]'
}

test_a_stall_comes_before_the_hot_code() {
	build_store -g
	profile_store <<-EOF
		thread 10 11 holder process=store
		sample 1 main@after_first $(blocked sleep 700 750) flags=$TIMEOUT
		thread 10 10 store
		sample 1 save@after_lock;$LIBC!pthread_mutex_lock;$FUTEX $(blocked lock 700 750) waker=11
		sample 250 lookup@in_lookup time=751000000
	EOF
	finds '^Verdict: +Stalled: store waited for a lock for 700.0 ms'
	assert_match "$out" 'holder'
	assert_match "$out" "save \\(store.c:$(line 'take lock')\\) > pthread_mutex_lock$"
	assert_match "$(next)" '^lock '
}

test_idle_workers_do_not_hide_the_busy_thread() {
	{
		echo "describe '{\"wall\": true}'"
		echo $'thread 10 10 pool\nsample 1000 main;burn'
		for tid in 11 12 13 14; do
			echo "thread 10 $tid pool"
			echo "sample 1 worker;$LIBC!pthread_cond_wait;$FUTEX $(blocked lock 1000) waker=10"
		done
	} | make_profile
	finds '^Verdict: +CPU-bound: pool ran for 100% of the 1.00 s$'
	assert_match "$out" '^Where: +100% of CPU time: burn$'
	assert_lacks "$(sprofalyze)" '^Waiting'
}

test_a_build_is_held_up_by_its_serial_step_and_not_by_its_compilers() {
	make_ticked '"scope": "command"' <<-EOF
		thread 11 11 perl args=gen.pl
		$(ran 0 600 'main;generate')
		$(for pid in 12 13 14 15; do
			echo "thread $pid $pid cc1 args=u$pid.c"
			ran 600 1000 'main;compile'
		done)
		thread 10 10 make
		$(waited 0 600 'main;wait' child 11)
		$(waited 600 1000 'main;wait' child 15)
	EOF
	assert_match "$(sprofalyze -d)" $'^cc1\tcompile\t1600$'
	finds '^Where: +60% of the critical path: perl gen.pl; 40%: cc1 u15.c$'
	assert_match "$(next)" 'perl gen.pl'
}

test_each_cause_of_a_mixed_run_gets_its_place() {
	make_ticked <<-EOF
		thread 10 10 app
		$(ran 0 400 'main;parse')
		$(waited 400 1000 "main;save;$LIBC!fsync" file) flags=32
	EOF
	finds '^Where: +100% of file time: save > fsync$' --width 100
	assert_match "$out" '^ +100% of CPU time: parse$'
}

test_a_near_tie_is_not_called_mostly_in_the_kernel() {
	make_ticked <<<"$(ran 0 240 main; ran 240 490 'main;[kernel]!read')"
	assert_match "$(sprofalyze activity --width 200)" '^Verdict: .*about half in the kernel'
}

test_the_suggested_command_reads_the_same_samples() {
	make_profile 'my run.out' <<-'EOF'
		thread 1 1 other
		sample 70 main;work
		thread 2 2 app
		sample 30 main;work
	EOF
	finds '^Next: +sprofalyze --comm other ' 'my run.out'
	assert_match "$(next)" '^Samples: +70 selected'
	finds '^Next: +sprofalyze callers work ' --sort total --comm app -p 5 'my run.out'
	assert_match "$(next)" '^Samples: +30 selected'
}

test_a_busy_machine_fits_60_lines_with_the_profiler_in_one_row() {
	local pid

	{
		echo "describe '{\"scope\": \"system\"}'"
		for pid in {1..20}; do
			echo "thread $pid $pid app$pid"
			seq -f "sample $((pid < 6 ? 24 : 5)) main;f%g" 12
			seq -f 'sample 1 main;rare%g' 12
		done
		echo $'thread 90 90 profile\nsample 500 main;encode\nsample 100 main;walk'
		echo $'thread 91 91 profile-digest\nsample 300 main;digest'
	} | make_profile
	out=$(sprofalyze)
	assert_between "$(wc -l <<<"$out")" 30 60
	assert_lacks "$out" 'rare|encode|digest|^Quality|^Split'
	assert_match "$out" "^ 25.9% +900 +\\(the profiler's own processes\\)$"
	assert_match "$out" '^Where: +9% of CPU time: app1$'
	assert_match "$out" '^Process: +app1 \(PID 1\): 8.6% of samples'
	assert_match "$(sprofalyze --comm profile)" '% .* encode '
	assert_match "$(sprofalyze -p 0)" ' app20 +rare12 '
	assert_match "$(sprofalyze -d)" $'^profile\tencode\t500$'
}

test_rows_of_a_few_samples_are_summed() {
	make_profile <<<$'sample 90 main;hot\nsample 5 main;warm\nsample 3 main;a\nsample 2 main;b'
	out=$(sprofalyze)
	assert_match "$out" '% .* warm +app$'
	assert_match "$out" '^  5.0% +5 +\(2 more functions'
}

test_a_probe_is_reported_by_its_callers() {
	local call="$LIBC!fsync;[kernel]!do_syscall_64;[kernel]!syscall_trace_enter"

	make_profile <<-EOF
		describe '{"events": [{"name": "uprobe:app:get", "source": "uprobe", "unit": "count", "period": 1}, {"name": "sys:fsync", "source": "tracepoint", "unit": "count", "period": 1}]}'
		sample 30 main;parse;get weight=1
		sample 10 main;print;get weight=1
		sample 6 main;save;$call weight=1 event=1
		sample 2 main;quit;$call weight=1 event=1
	EOF
	finds '^Where: +75% of hits: parse$' -e get
	out=$(sprofalyze -e get)
	assert_match "$out" '^ 25.0%  25.0% +10 #+ +print '
	assert_lacks "$out" '%.* get '
	out=$(sprofalyze -e sys:fsync)
	assert_match "$out" '^Table: +the callers of fsync$'
	assert_match "$out" '^ 75.0%  75.0% +6 #+ +save '
	assert_eq "$(sprofalyze -d -e get)" $'app\tget\t40'
}

test_a_probe_on_several_functions_is_not_named_for_one() {
	make_profile <<-EOF
		describe '{"events": [{"name": "uprobe:app:buy", "source": "uprobe", "unit": "count", "period": 1}]}'
		sample 3 main;one;_Z3buyi weight=1
		sample 2 main;two;_Z3buyic weight=1
	EOF
	assert_match "$(sprofalyze)" '^Table: +the callers of uprobe:app:buy$'
}

test_lines_are_the_users_own_and_are_not_cut_at_80_columns() {
	build_store -g
	profile_store <<<"sample 10 main@after_second;save@after_lock;$LIBC!getpid"
	out=$(sprofalyze lines)
	assert_lacks "$out" 'system.h'
	assert_match "$out" '^Lines: +your own; --all adds 1 '
	assert_match "$(sprofalyze lines --all)" 'system.h:'
	assert_eq "$(sprofalyze lines --json | jq '.lines | length')" 3
	assert_match "$(sprofalyze lines --width 52)" '^ {16}CALL\(second\); /\* second call \*/$'
}

test_a_function_goes_by_any_name_that_a_view_printed() {
	local name

	build_store -g
	profile_store <<-EOF
		sample 7 main@after_first;lookup@in_mix
		sample 5 main@after_first;$BLOCKED
		sample 3 main@after_first;[kernel]!vfs_read
		sample 2 'main@after_first;odd\\033name'
	EOF
	for name in mix 'mix (inlined)' 'lookup  [store]' 'lookup and others'; do
		assert_eq "$(sprofalyze callers "$name" --json | jq .total_samples)" 7
		assert_eq "$(counts .samples --focus "$name")" '[7]'
	done
	for name in is_blocked '..::fraud_screen<..>::is_blocked' 'shop:..locked'; do
		assert_eq "$(counts .samples --focus "$name")" '[5]'
	done
	assert_eq "$(counts .samples --focus 'vfs_read_[k]' --focus 'odd\x1bname')" '[5]'
	assert_match "$(sprofalyze annotate mix)" '% .*/\* mix \*/'
	refused 1 "no sampled function is called 'mix'" callers mix --no-inline
	# A name that needs no inlined frames brings none.
	assert_eq "$(folded --focus lookup)" 'app;main;lookup 7'
}

test_callers_and_annotate_take_profiles_among_their_operands() {
	build_store -g
	profile_store <<<'sample 7 main@after_first;lookup@in_lookup'
	mv profile.stat.out first
	cp first second
	cp store lookup
	assert_eq "$(sprofalyze callers lookup first --json | jq .total_samples)" 7
	assert_eq "$(sprofalyze callers first lookup - --json <second | jq .total_samples)" 14
	assert_match "$(sprofalyze annotate first)" '/\* lookup \*/'
	assert_match "$(sprofalyze annotate lookup first)" '/\* lookup \*/'
	refused 2 'name a FUNCTION' callers first
	refused 2 "neither 'lookup' nor 'gone' is a profile" callers lookup gone
}

test_a_comm_that_matches_nothing_gets_a_name_that_would() {
	make_profile <<-'EOF'
		thread 1 1 sh
		sample 1 main
		thread 2 2 a-very-long-pro
		sample 9 main
		thread 3 3 python3 args=app.py
		sample 5 main
	EOF
	run sprofalyze --comm ./bin/a-very-long-program --comm app.py --comm ls
	assert_match "$err" "program'; the kernel calls it 'a-very-long-pro'$"
	assert_match "$err" "'app.py'; 'python3' has that argument, in PID 3$"
	assert_match "$err" "'ls'; there are a-very-long-pro, python3, sh$"
}

test_cprofalyze_fits_a_terminal_and_keeps_whole_paths_in_a_pipe() {
	local hooks='"source": "hooks", "period": 1' path order

	path=$(seq -f 'level_%g' -s';' 30)\;$BLOCKED
	make_profile profile.call.out <<-EOF
		describe '{"kind": "calls", "events": [{"name": "time", "unit": "ns", $hooks}, {"name": "calls", "unit": "count", $hooks}]}'
		sample 1 $path
		sample 1 $path event=1 weight=1
	EOF
	for order in -a -t -f; do
		out=$(script -qec "stty cols 70; cprofalyze $order" /dev/null | tr -d '\r')
		assert_between "$(wc -L <<<"$out")" 50 70
		assert_match "$out" '[ :]is_blocked$'
	done
	assert_match "$(cprofalyze -t)" ' level_1 > .* > level_30 > shop::checkout::fraud_screen<std::vector<int'
}

test_advice_on_lost_samples_names_only_what_would_help() {
	local loss=$'sample 5 main\ntally taken=9 lost=4 lost_weight=4000000'

	make_profile <<<"describe '{\"memory\": $((600 << 20))}'"$'\n'"$loss"
	assert_match "$(sprofalyze)" '^Lost: .*; record with a lower rate \(-f\)$'
	make_profile <<<"describe '{\"memory\": $((1 << 20))}'"$'\n'"$loss"
	assert_match "$(sprofalyze)" '^Lost: .*; record with more memory \(-m\) or a lower rate \(-f\)$'
}

run_tests
