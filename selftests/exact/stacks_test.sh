#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Stacks at every instruction of a call. Here an interrupt can come before any.

# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

MID='_start;__libc_start_main[^;]*;[^;]+;main;mid'
PROGRAMS=(hops hops-now hops-ibt)

# All cases read one recording. "unbound" binds its symbol anew at every call.
shared=$(mktemp -d)
trap 'rm -r "$shared"' EXIT
(
	cd "$shared" || exit
	ln -s "$WORKLOADS/hops" unbound
	# shellcheck disable=SC2016
	profile record --no-wall -f 9973 -- sh -c \
		'for name; do "$WORKLOADS/$name" 0.1; done; LD_BIND_NOT=1 ./unbound 0.1' \
		sh "${PROGRAMS[@]}"
	sprofalyze export -t folded >stacks
	sprofalyze export -t jsonl --mode user >samples
) >"$shared/log" 2>&1

# assert_only PROGRAM PART WHOLE: stacks that have PART exist, and start as WHOLE.
assert_only() {
	cat "$shared/log"
	grep -E "^$1;.*$2" "$shared/stacks" >found
	assert_eq "$(grep_any -vE "^$1;$3[; ]" found)" ""
}

# assert_all_sampled PROGRAM FUNCTION: up to its first return or jump.
assert_all_sampled() {
	objdump -d "$WORKLOADS/$1" | awk -v start="<$2>:" -F'[:\t ]+' '
		$0 ~ start { on = 1; next }
		on { print "0x" $2 }
		on && /\t(bnd )?(ret|jmp)/ { on = 0 }' >instructions
	grep -F "\"process\":\"$1\"" "$shared/samples" |
		sed -n "s/.*\"function\":\"$2\",[^{]*\"address\":\"\([^\"]*\)\"[^{]*}]}$/\1/p" |
		sort -u >sampled
	[[ -s instructions ]]
	assert_eq "$(<sampled)" "$(sort instructions)"
}

test_every_instruction_of_a_tiny_function_has_its_caller() {
	for name in "${PROGRAMS[@]}"; do
		assert_all_sampled "$name" tiny
		assert_only "$name" tiny "$MID;tiny"
		assert_only "$name" ';mid[; ]' "$MID"
	done
}

test_every_instruction_of_a_plt_stub_is_named_and_has_its_caller() {
	for name in "${PROGRAMS[@]}"; do
		assert_all_sampled "$name" ffs@plt
		assert_only "$name" ffs@plt "$MID;ffs@plt"
	done
	assert_eq "$(grep_any -E ';mid;(.*;)?_init[; ]' "$shared/stacks")" ""
}

test_lazy_binding_is_under_the_caller() {
	assert_only unbound ';mid;(ld-linux|_dl_)' "$MID"
	assert_eq "$(grep_any -E '^unbound;\[cut\]' "$shared/stacks")" ""
}

run_tests
