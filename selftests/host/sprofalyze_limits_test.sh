#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The analyser under a cap on memory.

. "$(dirname "$0")/analysis/common.sh"

test_profile_that_does_not_fit_is_a_message_and_no_crash() {
	! grep -q __asan_init "$(command -v sprofalyze)" ||
		skip "AddressSanitizer cannot start under a cap"
	make_profile <<-'EOF'
		thread 10 10 app
		sample 1000000 main;work
	EOF
	ulimit -d $((16 << 10))
	run sprofalyze
	assert_eq "$status" 1
	assert_match "$err" '^sprofalyze: out of memory.*ulimit'
}

run_tests
