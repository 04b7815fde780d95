# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of Python's frames share. $PYTHONS lists the interpreters to try.

# shellcheck disable=SC2034
SCRIPTS=$(realpath "$TEST_DIR/../workloads/python")
DEBIAN_PYTHON=/usr/bin/python3
export PYTHONDONTWRITEBYTECODE=1

# with_each_python FUNCTION: calls it with $python set, in a directory of its own.
with_each_python() {
	local python

	for python in ${PYTHONS:-$DEBIAN_PYTHON}; do
		echo "With $python:"
		cd "$(mktemp -dp .)" || exit
		"$1"
		cd ..
	done
}

# Starts $python on stuck.py, as $stuck, and waits until ./truth has its stacks.
start_stuck() {
	"$python" -S "$SCRIPTS/stuck.py" truth &
	stuck=$!
	until [[ -e truth ]]; do
		kill -0 "$stuck"
		sleep 0.1
	done
}
