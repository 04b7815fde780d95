#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each input that has broken a fuzz target is a case: fuzz/findings/TARGET/NAME.

. "$(dirname "$0")/../lib/tap.sh"

replay() {
	"$TOOLS/replay_${1%/*}" "$TEST_DIR/../fuzz/findings/$1"
}

for path in "$TEST_DIR"/../fuzz/findings/*/*; do
	finding=${path##*/findings/}
	name=${finding/\//_survives_}
	eval "test_${name//[^a-z0-9]/_}() { replay ${finding@Q}; }"
done

run_tests
