#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Lines and inlined calls against other symbolizers, and the search for them.

# shellcheck source=selftests/host/elf/common.sh
. "$(dirname "$0")/elf/common.sh"

# build COMPILER FLAG...: builds ./program, and keeps a copy as ./recorded.
build() {
	need "$1"
	"$1" -O2 -g "${@:2}" "$TEST_DIR/elf/inlined.cc" -o program
	cp -p program recorded
}

# A quick one, for tests of the search. Arguments are flags.
build_small() {
	build_calls -g "$@"
	mv calls program
	cp -p program recorded
	address_of recorded main >addresses
}

instructions() {
	objdump -d -j .text --no-show-raw-insn "$1" |
		awk '/^ +[0-9a-f]+:/ && !/nop|xchg +%ax,%ax|int3/ { sub(/:/, ""); print "0x" $1 }'
}

# One line an address: its chain of FILE:LINE, for those that have lines.
places() {
	sed 's/ (discriminator.*//; s|.*/||' |
		awk '/^0x/ { sub(/^0x0*/, ""); printf "\n%s", $0; n = 0; next } n++ % 2 { printf " %s", $0 }' |
		grep -v '^$\|^[0-9a-f]* [^ ]*:[0?]$'
}

agrees_with_llvm() {
	need llvm-symbolizer
	instructions recorded >addresses
	"$TOOLS/lines_dump" recorded program <addresses >ours
	llvm-symbolizer --output-style=GNU --no-demangle -afi -e "${1-recorded}" <addresses >theirs
	diff <(places <ours) <(places <theirs)
	(($(places <ours | wc -l) > 500))
	# Only the outermost names differ: LLVM takes those from the symbols.
	diff <(inlined_names <ours) <(inlined_names <theirs)
	assert_match "$(address_of recorded outer | "$TOOLS/lines_dump" recorded program | xargs)" \
		'inner[^ ]* /[^ ]*inlined.cc:10 [^ ]*mid[^ ]* [^ ]*:15 outer [^ ]*:20$'
}

inlined_names() {
	awk '/^0x/ { n = 0; next } n++ % 2 == 0 { if (n > 1) print last; last = $0 }'
}

# finds_lines [PLACE...]
finds_lines() {
	run timeout 60 "$TOOLS/lines_dump" recorded "$PWD/program" "$@" <addresses
	assert_match "$out" 'calls\.c:[1-9]'
}

# is_refused REGEX [PLACE...]
is_refused() {
	run timeout 60 "$TOOLS/lines_dump" recorded "$PWD/program" "${@:2}" <addresses
	assert_match "$status $err" "^1 .*$1"
}

split_off_debug_file() {
	objcopy --only-keep-debug program program.debug
	objcopy --strip-all --add-gnu-debuglink=program.debug program
	cp -p program recorded
}

build_id() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

test_gcc_agrees_with_addr2line() {
	build g++ -gdwarf-4
	instructions recorded >addresses
	diff <("$TOOLS/lines_dump" recorded program <addresses | places) \
		<(addr2line -afi -e recorded <addresses | places)
	agrees_with_llvm
}

test_gcc_with_dwarf_5_compressed() {
	build g++ -gdwarf-5 -gz
	agrees_with_llvm
}

test_gcc_with_lto() {
	build g++ -flto
	agrees_with_llvm
}

test_clang_which_writes_no_aranges() {
	for version in 4 5; do
		build clang++ -gdwarf-"$version"
		agrees_with_llvm
	done
}

test_split_dwarf_gives_what_whole_dwarf_does() {
	for compiler in g++ clang++; do
		for version in 4 5; do
			build "$compiler" -gdwarf-"$version"
			mv program whole
			"$compiler" -O2 -gdwarf-"$version" -gsplit-dwarf -c "$TEST_DIR/elf/inlined.cc"
			"$compiler" inlined.o -o program
			cp program recorded
			agrees_with_llvm whole
		done
	done
}

# The unit under test comes second, so that none of its slices starts at 0.
test_a_dwp_package_gives_what_whole_dwarf_does() {
	local recipe compiler packer flags

	echo 'int other(int n) { return n * n; } int (*kept)(int) = other;' >other.cc
	for recipe in 'g++ dwp -gdwarf-4' 'g++ dwp -gdwarf-4 -ffunction-sections' \
		'clang++ llvm-dwp -gdwarf-4' 'clang++ llvm-dwp -gdwarf-5'; do
		read -r compiler packer flags <<<"$recipe"
		need "$packer"
		# shellcheck disable=SC2086
		"$compiler" -O2 $flags other.cc "$TEST_DIR/elf/inlined.cc" -o whole
		# shellcheck disable=SC2086
		"$compiler" -O2 $flags -gsplit-dwarf -c other.cc "$TEST_DIR/elf/inlined.cc"
		"$compiler" other.o inlined.o -o program
		"$packer" other.dwo inlined.dwo -o program.dwp
		rm ./*.dwo
		cp program recorded
		agrees_with_llvm whole
	done
	llvm-objcopy --compress-debug-sections program.dwp
	agrees_with_llvm whole
}

test_a_fifo_in_place_of_a_dwo_file_leaves_the_lines() {
	build_small -gsplit-dwarf
	for file in *.dwo; do
		rm "$file"
		mkfifo "$file"
	done
	finds_lines
}

test_dwz_files_are_followed_and_checked() {
	need dwz
	build g++ -gdwarf-4
	cp program twin
	dwz -m shared.debug program twin
	agrees_with_llvm
	cp recorded shared.debug
	is_refused 'another file: .*build ID differs'
}

test_a_discarded_function_lends_no_lines() {
	{
		echo 'volatile int v; int main(void) { v = 1; v = 2; v = 3; return v; }'
		echo 'void unused(void) {'
		printf 'v++;\n%.0s' {1..1000}
		echo '}'
	} >gc.c
	gcc -O1 -g -ffunction-sections -Wl,--gc-sections gc.c -o program
	for byte in {0..31}; do
		printf '%x\n' $((0x$(address_of program main) + byte))
	done | "$TOOLS/lines_dump" program program >ours
	grep -x main ours
	assert_eq "$(grep_any -v '^0x\|^main$\|^??\|gc.c:1$' ours)" ""
}

test_another_build_is_refused() {
	build_small
	build_calls -g -O1
	mv calls program
	is_refused 'build ID differs'
	finds_lines recorded
}

test_with_no_build_id_size_and_time_decide() {
	build_small -Wl,--build-id=none
	finds_lines
	touch -d yesterday program
	is_refused 'size or modification time differs'
}

test_each_failure_has_its_reason() {
	build_small
	strip program
	is_refused 'has no debug information'
	echo text >program
	is_refused 'not an ELF file'
	rm program
	is_refused 'No such file'
	mkfifo program
	is_refused 'not a regular file'
}

test_a_debug_link_is_followed_and_checked() {
	for id in sha1 none; do
		build_small -Wl,--build-id="$id"
		split_off_debug_file
		finds_lines
		mkdir -p .debug
		mv program.debug .debug
		mkfifo program.debug
		finds_lines
		build_calls -g -O1 -Wl,--build-id="$id"
		mv calls .debug/program.debug
		is_refused 'program.debug is not from the build'
		rm program.debug
	done
}

test_folders_are_searched_by_name_path_and_build_id() {
	local id

	build_small
	id=$(build_id program)
	for name in program "$PWD/program" ".build-id/${id:0:2}/${id:2}.debug"; do
		rm -rf program place
		install -D recorded "place/$name"
		finds_lines place
	done
}

test_debuginfod_is_asked_last() {
	[[ $(gcc -print-file-name=libdebuginfod.so.1) == /* ]] ||
		skip "libdebuginfod is not installed"
	build_small
	install -D program "server/buildid/$(build_id program)/debuginfo"
	rm program
	DEBUGINFOD_URLS=file://$PWD/server DEBUGINFOD_CACHE_PATH=$PWD/cache finds_lines
}

run_tests
