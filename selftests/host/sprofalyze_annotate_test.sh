#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The annotate view's source: real binaries, and profiles of known contents.

# shellcheck source=selftests/host/annotate/common.sh
. "$(dirname "$0")/annotate/common.sh"

profile_lookups() {
	profile_file store <<-EOF
		sample 50 main@after_first;lookup@in_mix
		sample 20 main@after_first;lookup@after_lookup;lookup@after_lookup;lookup@in_hash
		sample 10 main@after_second;lookup@in_lookup
		thread 100 101 saver
		sample 19 main@after_second;save@in_save
		sample 1 main@after_second;save@after_write;[kernel]!vfs_write:7
		sample 1 main@after_second;save@after_lock;[kernel]!schedule:9 $(blocked lock 300)
	EOF
}

store() {
	build_store
	profile_lookups
}

# text_of COMMENT [ARGUMENT...]: that line of lookup, as shown.
text_of() {
	annotated ".source[].lines[] | select(.line == $(line "$1")) | .text" lookup "${@:2}"
}

# rewrite COMMAND...: filters the source before it is built.
rewrite() {
	build_store
	"$@" <"$TEST_DIR/analysis/store.c" >src/store.c
	gcc -O2 -g -Iinclude src/store.c -o store
	profile_lookups
}

test_lines_have_their_shares_and_recursion_counts_once() {
	store
	assert_eq "$(hot_lines lookup | tr '|' '\n')" "lookup:$(line 'call hash') 70 0
lookup:$(line recurse) 20 0
lookup:$(line lookup) 10 10
hash:$(line 'call mix') 50 0
hash:$(line hash) 20 20
mix:$(line mix) 50 50"
}

test_whole_function_is_shown_in_source_order() {
	store
	assert_eq "$(annotated '.source[0].lines[].text' main)" \
		"$(sed -n '/^int main/,/^}/p' src/store.c | expand | paste -sd'|')"
	run sprofalyze annotate main
	assert_match "$out" "^ 70.00% +$(line 'first call') +CALL\(first\);"
	assert_match "$out" '^ +[0-9]+  int main\(void\)$'
	assert_eq "$err" ""
}

test_functions_agree_with_report_under_every_filter() {
	local options shares='"\(.function) \(.total_samples) \(.self_samples)"'

	store
	for options in "" --wall --inline --tid=101 --mode=user --focus=save --ignore=lookup; do
		assert_eq "$(annotated "$shares" ${options:+"$options"} | tr '|' '\n' | sort)" \
			"$(sprofalyze report --json ${options:+"$options"} |
				jq -r ".functions[] | select(.self_samples > 0 and .object != \"\") | $shares" | sort)"
		assert_eq "$(annotated 'select(.self_samples !=
			([.source[].lines[], .no_line | .self_samples] | add))' ${options:+"$options"})" ""
	done
}

test_wall_clock_time_is_on_the_line_that_waited() {
	store
	assert_match "$(hot_lines save --wall)" "^save:$(line 'take lock') 300 0\|"
}

test_without_a_name_those_above_the_cut_off_come_hottest_first() {
	store
	assert_eq "$(annotated .function)" 'lookup|save|vfs_write'
	run sprofalyze annotate -p 5
	assert_eq "$(awk '/^Function:/ { print $2 }' <<<"$out" | xargs)" 'lookup save'
	assert_match "$out" '^\(1 more function under 5%\)$'
}

test_inlined_function_can_be_named() {
	store
	assert_eq "$(hot_lines --inline hash)" "hash:$(line 'call mix') 50 0|hash:$(line hash) 20 20"
	assert_eq "$(annotated .function -a --inline hash)" lookup
	assert_eq "$(hot_code -a --inline hash)" "$(hot_code -a lookup)"
	assert_eq "$(hot_lines hash)" "$(hot_lines --inline hash)"
}

test_relative_shares_are_of_the_function() {
	store
	assert_match "$(sprofalyze annotate --relative save)" "^ 95.00%  95.00% +$(line save) "
}

test_library_is_annotated() {
	build_store -shared -fPIC
	profile_lookups
	assert_match "$(hot_lines save)" "save:$(line save) 19 19"
}

test_bad_requests_are_refused() {
	store
	refused 1 "did you mean 'lookup'" annotate lokup
	refused 1 'none of the selected samples' annotate --tid 101 lookup
	refused 2 'one function' annotate lookup save
	refused 2 "number of lines, or 'all'" annotate --context some
}

test_profile_without_samples_has_no_functions() {
	make_profile </dev/null
	assert_eq "$(annotated .function)" ""
	sprofalyze annotate -a
}

test_moved_source_gives_instructions_until_it_is_found() {
	store
	mv src elsewhere
	run sprofalyze annotate save
	assert_match "$(xargs <<<"$out")" 'src/store.c was not found; -s takes'
	assert_match "$out" "store.c:$(line save)"$'\n'" 19.00%  19.00% +[0-9a-f]+  nop"
	assert_match "$(text_of lookup -s elsewhere)" 'LABEL\(in_lookup\)'
}

test_newer_source_gets_one_warning() {
	store
	touch -d '1 hour' src/store.c
	run sprofalyze annotate
	assert_eq "$(grep -c 'src/store.c is newer than store' <<<"$err")" 1
}

test_line_ends_and_a_byte_order_mark_change_nothing() {
	local plain filter

	rewrite cat
	plain=$(sprofalyze annotate)
	for filter in 's/\n/\r\n/g' 's/\n/\r/g' 's/^/\xef\xbb\xbf/' 's/\n$//'; do
		rewrite sed -z "$filter"
		assert_eq "$(sprofalyze annotate)" "$plain"
	done
	assert_match "$(annotated '.source[0].lines[-1].text' main)" '^}$'
}

test_byte_order_mark_is_not_part_of_the_first_line() {
	printf '\xef\xbb\xbfint main(void) { return 0; }' >one.c
	gcc -g one.c -o one
	profile_everything one
	assert_eq "$(annotated '.source[].lines[].text' main)" 'int main(void) { return 0; }'
}

test_odd_bytes_are_spelled_out_and_the_rest_is_as_written() {
	LC_ALL=C rewrite sed 's|/\* lookup \*/|/* caf\xe9 \x1b[2J \x00 "\\x41" \xe4\xb8\xad\tend */|'
	assert_eq "$(text_of lookup)" \
		'        LABEL(in_lookup); /* caf\xe9 \x1b[2J \x00 "\x41" 中     end */'
}

test_long_lines_fit_and_those_with_samples_are_continued() {
	rewrite sed "s|/\* lookup \*/|/* $(printf 'word %.0s' {1..20})last */|"
	run sprofalyze annotate
	assert_match "$out" 'last \*/$'
	assert_between "$(wc -L <<<"$out")" 79 80
	assert_between "$(sprofalyze annotate -a | wc -L)" 79 80
}

test_long_stretches_without_samples_are_folded() {
	rewrite sed "s|/\* recurse \*/|$(printf '\\n%.0s' {1..30})|"
	assert_match "$(sprofalyze annotate lookup)" '\(20 lines without samples\)'
	assert_match "$(sprofalyze annotate lookup --context 1)" '\(28 lines without'
	assert_eq "$(sprofalyze annotate lookup --context all | grep_any -c without)" 0
}

test_a_function_inlined_into_its_own_part_is_itself() {
	local pieces='[.functions[].source[] | [.function, .inlined]]' address

	cat >part.c <<-'EOF'
		volatile int v;
		#define MUCH v++; v++; v++; v++; v++; v++; v++; v++;
		int f(int n)
		{
			if (__builtin_expect(n < 5, 1))
				return 0;
			MUCH MUCH MUCH MUCH
			return f(v) * v - n;
		}
		int g(int n) { return f(n) + 1; }
		int main(int argc, char **argv) { return f(argc) + g(argc); }
	EOF
	gcc -O2 -g part.c -o part
	# The test on line 5, as inlined by the call on line 8.
	address=$(objdump --disassemble=f.part.0 part | awk '$1 ~ /^[0-9a-f]+:$/ { print $1 }' |
		tr -d : | addr2line -aip -e part | sed 's/ (discriminator.*//' | paste -sd' ' |
		grep -oE '0x[0-9a-f]+: [^ ]*:5 +\(inlined by\) [^ ]*:8' | sed -n '1s/:.*//p')
	make_profile <<-EOF
		$(object part)
		sample 2 $PWD/part!f.part.0:$address
	EOF
	assert_eq "$(sprofalyze annotate --json f.part.0 | jq -c "$pieces")" '[["f.part.0",false]]'
	assert_eq "$(sprofalyze coverage --json f.part.0 | jq -c "$pieces")" '[["f.part.0",false]]'
	assert_eq "$(hot_lines f.part.0)" "f.part.0:5 2 2|f.part.0:8 2 0"
}

run_tests
