# SPDX-License-Identifier: GPL-2.0
# The kernel tree's way to run kselftests, on a machine with sprof.ko loaded:
#   make -C selftests [TARGETS="module profile"] run_tests

.PHONY: run_tests
run_tests:
	@$(MAKE) --no-print-directory -C .. test-local TESTS="$(TARGETS)"
