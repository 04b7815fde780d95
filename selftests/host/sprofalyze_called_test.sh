#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Coverage by call hooks, against gcov.

# shellcheck source=selftests/host/coverage/common.sh
. "$(dirname "$0")/coverage/common.sh"

export CPROF_DIR=.
unset CPROF_PATHS CPROF_DEPTH CPROF_KEEP SUDO_UID SUDO_GID

# build COMPILER FLAG...
build() {
	cp "$TEST_DIR/coverage/hooked.c" .
	"$@" -g hooked.c -o app
}

record() {
	profile record --calls -o profile.stat.out -- ./app "$@" 2>/dev/null
}

# calls [ARGUMENT...]: "FUNCTION CALLS", or the state of one that has none.
calls() {
	covered '.functions[] | "\(.function) \(if .state == "called" then .calls else .state end)"' "$@" |
		sort | paste -sd'|'
}

# gcov_run ARGUMENT...: adds a run, and leaves gcov's counts in ./gcov.json.
gcov_run() {
	[[ -e counted ]] || gcc -O0 --coverage "$TEST_DIR/coverage/hooked.c" -o counted
	./counted "$@"
	gcov --json-format --stdout ./*.gcda |
		jq '.files[].functions[] | select(.name | startswith("unhooked") | not)' >gcov.json
}

# As calls().
gcov_calls() {
	jq -r '"\(.name) \(.execution_count)"' gcov.json | sed 's/ 0$/ not_called/' |
		sort | paste -sd'|'
}

test_functions_and_counts_are_those_of_gcov() {
	local way

	gcov_run
	for way in 'gcc -O0' 'gcc -O2' 'gcc -O2 -fno-pie -no-pie' 'gcc -O3 -fno-plt' \
		'clang -O2' 'clang -O0 -fno-pie -no-pie'; do
		# shellcheck disable=SC2086
		build $way -finstrument-functions
		record
		assert_eq "$way: $(calls)" "$way: $(gcov_calls)"
		assert_eq "$(covered .warnings)" '[]'
	done
}

test_arm64_code_shows_which_functions_have_hooks() {
	local flag

	for flag in -fPIC -fPIE; do
		build clang --target=aarch64-linux-gnu -O2 "$flag" -finstrument-functions \
			-fvisibility="$([[ $flag == -fPIC ]] && echo default || echo hidden)" \
			-shared -nostdlib -fuse-ld=lld -Wl,--build-id
		called <<<"$(object app)"$'\n'"sample 1 $PWD/app!main event=1 weight=1"
		assert_eq "$(covered '[.functions[].function] | sort | join(" ")')" \
			'fib main never rare shared tiny tiny_unused'
	done
}

# called [KEY] <SCRIPT: a call profile, with KEY in its description.
called() {
	local hooks='"source": "hooks", "period": 1'

	make_profile <<-EOF
		describe '{${1-} "kind": "calls", "events": [{"name": "time", "unit": "ns", $hooks}, {"name": "calls", "unit": "count", $hooks}]}'
		$(cat)
	EOF
}

test_runs_merge_and_genhtml_agrees_with_gcov() {
	gcov_run
	gcov_run more
	build gcc -O2 -finstrument-functions
	record
	mv profile.stat.out first.out
	record more
	assert_eq "$(calls -i first.out -i profile.stat.out)" "$(gcov_calls)"
	assert_eq "$(exported first.out profile.stat.out)" \
		"$(jq -r '"hooked.c:\(.start_line) \(.execution_count)"' gcov.json | sort)"
	rendered
	assert_eq "$rates" 'lines 5 of 7|functions 5 of 7'

	build gcc -O1 -finstrument-functions
	record
	refused 1 'different builds of .*/app' coverage -i first.out -i profile.stat.out
}

test_library_function_whose_address_the_program_takes_is_called() {
	echo 'void used(void) {} void plain(void) {} void spare(void) {}' >lib.c
	echo 'void used(void), plain(void), (*volatile p)(void);
		int main(void) { p = used; p(); plain(); }' >app.c
	gcc -O2 -finstrument-functions -fPIC -shared lib.c -o libmine.so
	gcc -O2 -finstrument-functions -fno-pie -no-pie app.c "$PWD/libmine.so" -o app
	record
	assert_eq "$(calls)" 'main 1|plain 1|spare not_called|used 1'
}

test_stub_leads_past_a_namesake_in_the_program() {
	echo 'void used(void) {} void plain(void) {}' >lib.c
	echo 'static void used(void) {} void (*other)(void) = used;' >other.c
	echo 'void used(void), plain(void), (*volatile p)(void);
		int main(void) { p = used; p(); plain(); }' >app.c
	gcc -O2 -finstrument-functions -fPIC -shared lib.c -o libmine.so
	gcc -O2 -finstrument-functions -fno-pie -no-pie app.c other.c "$PWD/libmine.so" -o app
	record
	assert_eq "$(covered '.functions[] | select(.calls == 1 and .function == "used") | .object')" \
		libmine.so
}

test_stub_that_may_lead_to_two_libraries_leaves_both_unknown() {
	echo 'void used(void) {} void plain(void) {}' >lib.c
	echo 'static void used(void) {} void *other(void) { return used; }' >other.c
	echo 'void used(void), plain(void), *other(void), (*volatile p)(void);
		int main(void) { p = used; p(); other(); plain(); }' >app.c
	gcc -O2 -finstrument-functions -fPIC -shared lib.c -o libmine.so
	gcc -O2 -finstrument-functions -fPIC -shared other.c -o libother.so
	gcc -O2 -finstrument-functions -fno-pie -no-pie app.c "$PWD"/lib*.so -o app
	record
	assert_eq "$(calls)" 'main 1|other 1|plain 1|used 1|used unknown|used unknown'
}

test_copy_in_a_function_that_a_stub_stood_for_is_unknown() {
	echo 'volatile int n; void inner(void) { n++; } void used(void) { inner(); }
		void plain(void) {}' >lib.c
	echo 'void used(void), plain(void), (*volatile p)(void);
		int main(void) { p = used; p(); plain(); }' >app.c
	clang -O2 -g -finstrument-functions-after-inlining -fPIC -shared lib.c -o libmine.so
	gcc -O2 -finstrument-functions -fno-pie -no-pie app.c "$PWD/libmine.so" -o app
	record
	assert_eq "$(calls)" 'inner unknown|main 1|plain 1|used 1'
}

test_functions_from_system_headers_are_left_out() {
	echo '#include <string>
		int spare(int n) { return std::to_string(n).size(); }
		int main(int, char **argv) { return std::string(*argv).empty(); }' >app.cc
	g++ -O1 -g -finstrument-functions app.cc -o app
	record
	assert_eq "$(calls)" 'main 1|spare not_called'
	assert_match "$(calls --all)" 'to_string not_called'
}

test_copies_inlined_before_the_hooks_make_a_function_unknown() {
	build clang -O2 -finstrument-functions-after-inlining
	record
	assert_match "$(calls)" '\|never not_called\|.*shared unknown$'
}

test_overflow_with_names_stays_exact() {
	gcov_run
	build gcc -O0 -finstrument-functions
	CPROF_DEPTH=2 record
	assert_match "$(folded profile.stat.out)" overflow
	assert_eq "$(calls)" "$(gcov_calls)"
}

test_calls_without_names_leave_the_rest_unknown() {
	local main

	build gcc -O0 -finstrument-functions
	main="$(object app)"$'\n'"sample 1 $PWD/app!main event=1 weight=1"
	called <<<"$main"
	assert_eq "$(covered .coverage.functions)" '{"called":1,"not_called":6,"unknown":0}'
	called <<<"$main"$'\n'"sample 1 $PWD/app!main;![overflow] event=1 weight=1"
	assert_eq "$(covered .coverage.functions)" '{"called":1,"not_called":0,"unknown":6}'
	assert_eq "$(exported | cut -d' ' -f2)" 1
	called '"uncounted": true,' <<<"$main"
	assert_eq "$(covered .coverage.functions.unknown)" 6
}

test_stripped_program_gets_names_from_its_debug_file() {
	gcov_run
	build gcc -O2 -finstrument-functions
	objcopy --only-keep-debug app app.debug
	strip app
	record
	assert_eq "$(covered .coverage.functions)" '{"called":4,"not_called":3,"unknown":0}'
	assert_eq "$(calls -b app.debug)" "$(gcov_calls)"
}

test_without_the_binary_there_is_no_percentage() {
	build gcc -O2 -finstrument-functions
	record
	rm app
	run sprofalyze coverage
	assert_match "$err" 'only the functions of app that ran are listed'
	assert_eq "$(grep_any -c % <<<"$out")" 0
	assert_eq "$(covered .coverage.partial)" true
}

test_info_has_no_unwind_column() {
	build gcc -O2 -finstrument-functions
	record
	assert_match "$(sprofalyze info)" 'names +lines +object$'
	assert_eq "$(counts '.objects[].unwind')" '[null]'
}

run_tests
