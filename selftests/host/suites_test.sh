#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The runner's choice of tests.

. "$(dirname "$0")/../lib/tap.sh"

# choose FUNCTION [ARGUMENT]...: of lib/choose.sh, here, on an x86-64 host.
choose() {
	# shellcheck disable=SC2016
	env -u KERNEL_IMAGE bash -c 'kernels_named=${KERNELS-} HOSTTYPE=x86_64
		. "$0/lib/common.sh"; . "$0/vm/kernel.sh"; . "$0/lib/choose.sh"; "$@"' \
		"$TEST_DIR/.." "$@"
}

test_suite_adds_narrows_and_takes_back_in_its_own_order() {
	mkdir a b suites
	touch {a,b}/{settings,x_test.sh,y_test.c}
	printf '%s\n' '# A comment' 'b/y one' a -a/x '' 'b/y -two' >suites/made
	assert_eq "$(choose suite_tests made)" $'b/y_test one -two\na/y_test'
	echo a/gone >>suites/made
	run choose suite_tests made
	assert_match "$status $err" "^1 .*no collection or test is named 'a/gone'"
}

test_plans_have_their_places() {
	unset KERNELS BUILDS
	assert_eq "$(choose places_of quick | xargs)" 'plain:quick perf: 6.1:core'
	assert_eq "$(choose places_of ci | xargs)" 'asan:sanitizers newest:kernel debug:debug'
	assert_eq "$(choose places_of full | xargs)" \
		'plain: asan: perf: 6.1: newest: 6.12: 6.1-arm64:arm64 newest-arm64:arm64 6.1+perf: debug:debug'
}

test_a_kernel_that_is_named_is_booted() {
	assert_eq "$(KERNELS=6.12 choose places_of ci | xargs)" 'asan:sanitizers 6.12:kernel debug:debug'
	assert_eq "$(KERNELS=debug choose places_of ci | xargs)" 'asan:sanitizers debug:kernel'
}

test_a_test_that_is_named_runs_whatever_the_suite() {
	unset KERNELS BUILDS
	assert_eq "$(TESTS=x choose places_of quick | xargs)" 'plain: perf: 6.1:'
	assert_eq "$(TESTS=x KERNELS=6.1-arm64 choose places_of guest)" 6.1-arm64:
}

test_only_listed_commands_tests_run_on_the_host_whatever_is_named() {
	cd "$TEST_DIR/.." || exit
	assert_eq "$(choose tests_for perf kernel $'profile/loader_test.sh\nprofile/wreck_test.sh')" \
		profile/wreck_test.sh
}

test_core_has_part_of_every_collection_and_ends_with_the_readme() {
	cd "$TEST_DIR/.." || exit
	out=$(choose suite_tests core)
	assert_eq "$(cut -d/ -f1 <<<"$out" | sort -u)" \
		"$(dirname ./*/settings | cut -c3- | grep -vxE 'host|arm64')"
	assert_eq "${out##*$'\n'}" profile/readme_test.sh
}

run_tests
