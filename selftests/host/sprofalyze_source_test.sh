#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# lines, stacks and inlined frames, on samples placed in analysis/store.c.

. "$(dirname "$0")/analysis/common.sh"

LIBC=/usr/lib/libc.so.6

# 100 samples, and a wait as long.
make_store() {
	build_store "$@"
	profile_store <<-EOF
		sample 50 main@after_first;lookup@in_mix
		sample 20 main@after_first;lookup@after_lookup;lookup@after_lookup;lookup@in_hash
		sample 27 main@after_second;save@in_save
		sample 3 main@after_second;save@after_write;$LIBC!write
		sample 1 main@after_second;save@after_write;$LIBC!write $(blocked file 100 200) flags=32
	EOF
}

# shares COMMENT [ARGUMENT...]: the line's total and self percent.
shares() {
	sprofalyze lines --json "${@:2}" | jq -r --argjson n "$(line "$1")" \
		'.lines[] | select(.line == $n and (.file | endswith("/store.c"))) |
		"\(.total_percent) \(.self_percent)"'
}

test_a_line_counts_once_for_each_sample_that_it_is_in() {
	make_store
	assert_eq "$(shares 'first call')" "70 0"
	assert_eq "$(shares 'second call')" "30 0"
	assert_eq "$(shares 'call hash')" "70 0"
	assert_eq "$(shares 'call mix')" "50 0"
	assert_eq "$(shares mix)" "50 50"
	assert_eq "$(shares recurse)" "20 0"
	assert_eq "$(shares write)" "3 0"
	assert_eq "$(shares lookup)" ""
	assert_eq "$(shares write --wall)" "51.5 0"
	assert_eq "$(shares 'call hash' --no-inline)" "70 70"
	assert_eq "$(shares mix --no-inline)" ""
}

test_lines_shows_function_and_text() {
	make_store
	run sprofalyze lines --sort self
	assert_eq "$status:$err" "0:"
	assert_match "$(sed -n 4p <<<"$out")" "^ 50.0%  50.0% store.c:$(line mix) mix +LABEL\(in_mix\);"
	assert_match "$(sprofalyze lines -p 60)" '\(7 more under 60%\)$'
}

test_inlined_calls_are_marked_frames_on_request() {
	make_store
	assert_eq "$(folded --time ,51ms)" "app;main;lookup 50"
	assert_eq "$(folded --time ,51ms --inline)" "app;main;lookup;hash_[i];mix_[i] 50"
	assert_eq "$(sprofalyze -d --inline | cut -f2,3 | paste -sd'|' | tr '\t' ' ')" \
		"mix (inlined) 50|save 27|hash (inlined) 20|write 3"
	assert_eq "$(counts .samples --inline --focus hash --ignore mix)" "[20]"
}

test_a_function_without_a_symbol_is_named_from_its_source() {
	build_store
	profile_store <<<"sample 1 $PWD/store!+0x10:0x$(nm store | awk '/in_save/ { print $1 }')"
	assert_eq "$(sprofalyze lines --json | jq -r '.lines[].function')" save
	assert_match "$(sprofalyze stacks -n 1)" '^  save +store.c'
}

test_only_the_recorded_build_gives_lines() {
	local id

	for id in sha1 none; do
		make_store -Wl,--build-id="$id"
		cp -p store kept
		build_store -O1 -Wl,--build-id="$id"
		run sprofalyze lines
		assert_match "$out" '^No lines: 100.0% of samples'
		assert_match "$err" 'no source lines for store: .*not from the build that was recorded.*-b'
		assert_eq "$(wc -l <<<"$err")" 1
		assert_eq "$(sprofalyze lines --json | jq '.warnings | length')" 1
		assert_eq "$(shares mix -b src -b kept)" "50 50"
	done
}

test_views_without_lines_need_no_binary() {
	make_store
	rm store
	run sprofalyze
	assert_eq "$status:$err" "0:"
	run sprofalyze --inline
	assert_match "$status:$err" '^0:.*no source lines for store: .*No such file'
}

test_only_objects_that_matter_get_a_warning() {
	build_store
	profile_store <<-EOF
		sample 800 $LIBC!start;main@after_first;lookup@in_mix
		sample 1 $LIBC!start;main@after_first;/opt/rare.so!f
		sample 50 $LIBC!start;main@after_first;/opt/often.so!f;$LIBC!read
		sample 149 $LIBC!start;main@after_first;/usr/lib/libhot.so!f
	EOF
	run sprofalyze lines
	assert_eq "$(grep -oP 'lines for \K[^:]*' <<<"$err" | xargs)" "often.so libhot.so"
}

test_file_offsets_are_not_taken_for_addresses() {
	build_store
	make_profile <<-EOF
		object $PWD/store flags=8 problem=timeout build_id=$(readelf -n store | awk '/Build ID/ { print $3 }')
		sample 1 $PWD/store!?:0x$(nm store | awk '/in_mix/ { print $1 }')
	EOF
	run sprofalyze lines
	assert_match "$out" '^No lines: 100.0%'
	assert_match "$err" 'could not read it \(timeout\)'
}

test_sources_are_found_elsewhere_and_checked() {
	make_store
	mkdir old
	mv src old
	[[ $(sprofalyze lines) != *LABEL* ]]
	run sprofalyze lines -s include -s old
	assert_match "$err:$out" '^:.*LABEL\(in_mix\)'

	mkdir src
	mkfifo src/store.c
	[[ $(timeout 60 sprofalyze lines) == *store.c:* ]]
	rm src/store.c
	sed 's/LABEL(in_mix)/\x1b[2J/' old/src/store.c >src/store.c
	touch -d tomorrow src/store.c
	run sprofalyze lines
	assert_match "$out" 'mix +\\x1b\[2J'
	assert_match "$err" 'store.c is newer than store'
	run sprofalyze lines -s old
	assert_match "$err:$out" '^:.*LABEL\(in_mix\)'
	refused 2 '-s takes a folder' lines -s store
	refused 2 '-b missing: No such file' lines -b missing
}

test_files_of_one_name_are_told_apart() {
	local name

	for name in a b; do
		mkdir "$name"
		echo "void $name(void) {}" >"$name/util.c"
	done
	gcc -g -shared a/util.c b/util.c -o store
	nm store | awk -v path="$PWD/store" '/ T [ab]$/ { print "sample 1 " path "!" $3 ":0x" $1 }' |
		profile_store
	assert_eq "$(sprofalyze lines | grep -oE '[^ ]*util.c:1' | sort | xargs)" "a/util.c:1 b/util.c:1"
}

test_stacks_are_drawn_by_weight() {
	local query='[.stacks[] | select(.state == "blocked")] | length'

	make_store
	assert_eq "$(sprofalyze stacks -n 500 --json | jq "$query")" 0
	# One sample of 101 has half the weight. Five deviations are 112.
	assert_between "$(sprofalyze stacks -n 2000 --seed 1 --wall --json | jq "$query")" 888 1112
	assert_eq "$(sprofalyze stacks -n 7 | grep -c '^Sample:')" 7
	assert_eq "$(sprofalyze stacks --json --pid 1 | jq -c .stacks)" "[]"
	refused 2 'from 1 to' stacks -n 0
	refused 2 'takes a number' stacks --seed x
}

test_a_seed_repeats_the_draw() {
	local seed

	make_store
	sprofalyze stacks -n 30 >first
	seed=$(grep -oP -- '--seed \K[0-9]+' first)
	assert_eq "$(sprofalyze stacks -n 30 --seed "$seed")" "$(<first)"
	[[ $(sprofalyze stacks -n 30 | grep ^Sample:) != "$(grep ^Sample: first)" ]]
}

test_a_stack_has_its_lines_and_state() {
	make_store
	assert_eq "$(sprofalyze stacks -n 1 --focus mix --json |
		jq -c '[.stacks[0].frames[] | [.function, .line, .inlined]]')" \
		"[[\"mix\",$(line mix),true],[\"hash\",$(line 'call mix'),true],[\"lookup\",$(line 'call hash'),false],[\"main\",$(line 'first call'),false]]"
	run sprofalyze stacks -n 1 --wall --time 150ms,
	assert_match "$out" '^State: +blocked \(file\) for 100.0 ms, woken by an interrupt$'
	assert_match "$out" '^  write +libc.so.6$'
	assert_match "$out" "^  save +store.c:$(line write) +CALL\(write\);"
}

run_tests
