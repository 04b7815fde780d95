#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The judge of "make test", fed by the real kselftest runner.

. "$(dirname "$0")/../lib/tap.sh"

RUNNER=$(realpath "$(dirname "$0")/..")

# collection SCRIPT...: runs each as a test, and leaves the runner's "output".
collection() {
	local script number=0

	mkdir made
	echo "${skips-*}" >skips
	cp -r "$RUNNER"/{run_kselftest.sh,kselftest} .
	echo "timeout=${limit:-300}" >made/settings
	for script; do
		number=$((number + 1))
		printf '#!/bin/bash\n%s\n' "$script" >"made/$number"
		chmod +x "made/$number"
		echo "made:$number" >>kselftest-list.txt
	done
	./run_kselftest.sh | cat >output
}

# assert_verdict PASSED FAILED SKIPPED
assert_verdict() {
	local kind counts=()

	: >tally
	run "$TEST_DIR/../lib/judge" made tally skips <output
	for kind in passed failed skipped; do
		counts+=("$(grep_any -c "^$kind" tally)")
	done
	assert_eq "${counts[*]}" "$*"
	assert_eq "$status" $(($2 > 0))
}

test_counts_cases_not_files() {
	collection 'echo 1..2; echo ok 1 a; echo ok 2 b' 'echo ok 1; echo 1..1'
	assert_verdict 3 0 0
}

test_failed_case_counts_once_and_shows_its_output() {
	collection 'echo 1..2; echo "# why"; echo not ok 1 a; echo ok 2 b; exit 1'
	assert_verdict 1 1 0
	assert_match "$out" '# why'
	assert_eq "$(<tally.why)" $'made/1: a\n1..2\n# why'
}

test_not_ok_fails_despite_status_zero() {
	collection 'echo 1..1; echo not ok 1 a' 'echo 1..1; echo "not ok 1 # SKIP x"'
	assert_verdict 0 2 0
}

test_nested_not_ok_fails() {
	collection 'echo 1..1; echo "# not ok 1 inner"; echo ok 1 a' \
		'echo 1..1; echo "  not ok 1 inner"; echo ok 1 a'
	assert_verdict 2 2 0
}

test_short_long_and_missing_plans_fail() {
	collection 'echo 1..2; echo ok 1' 'echo 1..1; echo ok 1; echo ok 2' \
		'echo ok 1' true 'echo 1..0'
	assert_verdict 4 5 0
}

test_repeated_result_does_not_fill_the_plan() {
	collection 'echo 1..2; echo ok 1; echo ok 1'
	assert_verdict 2 1 0
}

test_bad_exit_or_bail_out_after_a_whole_plan_fails() {
	collection 'echo 1..1; echo ok 1; exit 3' \
		'echo 1..1; echo ok 1; kill -KILL $$' \
		'echo 1..1; echo ok 1; echo "Bail out!"'
	assert_verdict 3 3 0
}

test_hang_fails() {
	limit=1 collection 'echo 1..1; exec sleep 1000'
	assert_verdict 0 1 0
	assert_match "$out" TIMEOUT
}

test_skip_needs_a_reason() {
	collection 'echo 1..2; echo "ok 1 a # SKIP no disk"; echo "ok 2 b # SKIP"' \
		'echo "1..0 # SKIP no counters"; exit 4' 'exit 4'
	assert_verdict 0 2 2
}

test_skip_that_is_not_listed_fails() {
	skips='made/1: a - no disk' collection \
		'echo 1..2; echo "ok 1 a # SKIP no disk"; echo "ok 2 b # SKIP no clang"' \
		'echo 1..1; echo "ok 1 a # SKIP no disk"' 'echo "1..0 # SKIP no disk"; exit 4'
	assert_verdict 0 3 1
	assert_match "$out" 'b - no clang .*expected-skips'
}

test_output_cut_at_any_line_fails() {
	local lines

	collection 'echo 1..1; echo ok 1' 'echo 1..1; echo ok 1'
	for ((lines = 0; lines < $(wc -l <output); lines++)); do
		run "$TEST_DIR/../lib/judge" made tally skips < <(head -n "$lines" output)
		assert_eq "$status" 1
	done
}

test_shell_cases_fail_skip_and_pass() {
	collection ". '$TEST_DIR/../lib/tap.sh'
		test_errexit() { false; true; }
		test_hidden() { : \$(assert_eq 1 2); }
		test_not_a_number() { assert_between '' 0 1; }
		test_skips() { skip 'no disk'; }
		test_passes() { assert_between 0.5 0 1; }
		run_tests"
	assert_verdict 1 3 1
}

# shell_cases BODY...: a script with a case for each.
shell_cases() {
	local number=0 body script=". '$TEST_DIR/../lib/tap.sh'
		crash() { sh -c 'kill -KILL \$\$'; }"

	for body; do
		script+=$'\n'"test_$((++number))() { $body; }"
	done
	collection "$script"$'\nrun_tests'
}

# shellcheck disable=SC2016
test_command_that_fails_unseen_fails_its_case() {
	shell_cases 'assert_eq "$(crash)" ""' 'assert_eq "$(crash | sort)" ""' \
		'assert_eq "$(crash)" "$(crash)"' 'assert_lacks "$(crash)" x' \
		'local text=$(crash)' 'diff <(crash) /dev/null' 'crash | cat' \
		'for word in $(crash); do :; done' '[[ $(crash) != *x* ]]' \
		'assert_eq "$(grep_any x missing)" ""' 'assert_lacks x "("'
	assert_verdict 0 11 0
	assert_match "$out" 'status 137 from'
}

# shellcheck disable=SC2016
test_failure_that_a_case_expects_does_not() {
	shell_cases 'run crash' 'crash || true' 'assert_eq "$(grep_any x <<<y)" ""' \
		'poll() { (($(crash) + 0)); }; holds poll || true' 'assert_lacks x y'
	assert_verdict 5 0 0
}

# cases_of TEST [ARGUMENT]...
cases_of() {
	"$@" | sed -nE 's/^ok [0-9]+ (global\.)?//p' | xargs
}

test_arguments_choose_and_leave_out_cases_in_both_harnesses() {
	local test kselftest

	kselftest=$("$TEST_DIR/../vm/fetch" tools)/tools/testing/selftests
	printf '%s\n' '#!/bin/bash' ". '$TEST_DIR/../lib/tap.sh'" \
		test_{one,two,three}'() { :; }' run_tests >script
	chmod +x script
	printf '%s\n' 'TEST('{one,two,three}') {}' TEST_HARNESS_MAIN >program.c
	# shellcheck disable=SC2046
	cc -D_GNU_SOURCE -I"$kselftest" -include "$TEST_DIR/../lib/harness.h" program.c \
		$(pkg-config --cflags --libs glib-2.0) -o program
	for test in ./script ./program; do
		assert_eq "$(cases_of "$test")" 'one two three'
		assert_eq "$(cases_of "$test" three one)" 'one three'
		assert_eq "$(cases_of "$test" -two)" 'one three'
		assert_eq "$(cases_of "$test" 't*' -three)" two
		assert_eq "$(CASES='nothing one two' cases_of "$test" 't*')" two
		run "$test" one -nothing
		assert_match "$status $out" "^1 .*Bail out! No case matches 'nothing'"
	done
}

test_kernel_warning_counts_only_after_the_mark() {
	local warning='[ 9.1] WARNING: CPU: 0 PID: 7 at ring.c:10'

	. "$TEST_DIR/../vm/kernel.sh"
	run show_trouble "mark"$'\n'"$warning" mark
	assert_eq "$status" 0
	run show_trouble "$warning"$'\n'"mark" mark
	assert_eq "$status" 1
}

run_tests
