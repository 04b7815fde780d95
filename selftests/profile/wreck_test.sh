#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrecked stack pointers, frame chains that loop, and unwind data that lies.

. "$(dirname "$0")/lib.sh"

# The program fails if sampling has brought a page of its own into memory.
test_wrecked_stacks_are_sampled_harmlessly_and_marked_as_cut() {
	local name cut all room=12

	# The kernel itself warns if this makes the size of a perf sample odd.
	[[ ${SPROF_BACKEND-} != perf ]] || room=8
	record --depth 64 --no-wall -- "$WORKLOADS/wrecker" 0.15 1 "$room"
	assert_balanced
	assert_eq "$(wc -l <truth)" 19
	cut -c-200 stacks
	awk 'NR == FNR { wanted[$1]; next }
		{ split($0, frames, ";") }
		/;(undescribed|by_[sf]p|says_[a-z]+|<signal frame>)[; ]/ {
			all[frames[1]] += $NF
			if (frames[2] == "[cut]") cut[frames[1]] += $NF
		}
		END { for (name in wanted) print name, cut[name] + 0, all[name] + 0 }' \
		truth stacks >counts
	# The function's first and last instructions have the stack that it was called on.
	while read -r name cut all; do
		((cut && 2 * cut > all)) || fail "$name: $cut of $all stacks are cut"
	done <counts
}

run_tests
