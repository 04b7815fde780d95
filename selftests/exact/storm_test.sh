#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Threads that often block. Here no host can hold up a tick until another runs.

. "$(dirname "$(realpath "$0")")/../profile/lib.sh"

test_mmap_storm_keeps_its_time() {
	record -f 4999 -- "$WORKLOADS/shapes" storm 0.2
	assert_seconds '^mapper;[^;[]+;[^;]+;mapper' mapper 1 4999
}

run_tests
