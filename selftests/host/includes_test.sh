#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The check behind "make lint" that includes follow the design's arrows.

. "$(dirname "$0")/../lib/tap.sh"

# includes FILE NAME: checks a FILE that includes NAME, in a small tree.
includes() {
	mkdir -p src/{top,left,right,side} "${1%/*}"
	touch src/{top,left,right,side}/it.h src/low.h
	printf '%s\n' 'src: top -> left right -> low' 'src: top -> side' >layers
	echo "#include $2" >"$1"
	run "$TEST_DIR/../lint/includes" layers "$1"
}

test_includes_along_the_arrows_pass() {
	local name

	for name in '"it.h"' '"left/it.h"' '"side/it.h"' '"low.h"' '<stdio.h>'; do
		includes src/top/a.c "$name"
		assert_eq "$status" 0
	done
}

test_upward_include_fails_however_it_is_spelt() {
	local name

	for name in '"top/it.h"' '<top/it.h>' '"../top/it.h"'; do
		includes src/left/a.c "$name"
		assert_eq "$status" 1
		assert_match "$out" '^src/left/a.c:1: src/left may not include src/top/it.h'
	done
}

test_parts_with_no_arrow_between_them_stay_apart() {
	includes src/left/a.c '"right/it.h"'
	assert_eq "$status" 1
	includes src/side/a.c '"low.h"'
	assert_eq "$status" 1
}

test_new_part_needs_a_place_in_the_table() {
	includes src/new.c '<stdio.h>'
	assert_eq "$status" 1
	assert_match "$out" 'src/new has no place'
}

test_directory_inside_a_part_has_arrows_of_its_own() {
	mkdir -p src/top/{upper,lower}
	touch src/top/{upper,lower}/it.h
	printf '%s\n' 'src: top' 'src/top: upper -> lower' >layers
	echo '#include "top/lower/it.h"' >src/top/upper/a.c
	echo '#include "top/upper/it.h"' >src/top/lower/b.c
	run "$TEST_DIR/../lint/includes" layers src/top/upper/a.c src/top/lower/b.c
	assert_eq "$status" 1
	assert_match "$out" '^src/top/lower/b.c:1: src/top/lower may not include src/top/upper/it.h; see layers$'
}

test_cycle_is_found_through_sources_and_their_headers() {
	mkdir -p src/a src/b
	touch src/a/one.h src/b/two.h
	printf '#include "%s"\n' one.h b/two.h >src/a/one.c
	"$TEST_DIR/../lint/cycles" src/*/*
	echo '#include "a/one.h"' >src/b/two.c
	run "$TEST_DIR/../lint/cycles" src/*/*
	assert_eq "$status" 1
	assert_match "$out$err" 'src/b/two'
}

run_tests
