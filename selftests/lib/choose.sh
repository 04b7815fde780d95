# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Which tests run where. A test is named COLLECTION/FILE, as kselftest's runner has
# it. These functions run in selftests/.

all_tests() {
	local settings file

	for settings in */settings; do
		for file in "${settings%/*}"/*_test.{c,sh}; do
			echo "${file%.c}"
		done
	done | sort
}

# is_named TEST WORD: by collection, file or both, with or without "_test.*".
is_named() {
	local word=${2#selftests/}

	word=${word%/}
	word=${word%.c}
	if [[ -e $word/settings ]]; then
		[[ $1 == "$word"/* ]]
	else
		[[ /$1 == */$word || /${1%.sh} == */$word || /${1%_test*} == */$word ]]
	fi
}

# tests_named WORD...
tests_named() {
	local all word test found

	all=$(all_tests)
	for word; do
		found=
		for test in $all; do
			is_named "$test" "$word" && found=1 && echo "$test"
		done
		[[ $found ]] || die "no collection or test is named '$word'"
	done
}

# suite_tests [SUITE]: prints "TEST [GLOB]..." for each, in the suite's order. The
# globs choose among its cases. suites/README describes the files.
suite_tests() {
	local word globs test tests order=()
	local -A cases=()

	if [[ -z $1 ]]; then
		all_tests
		return
	fi
	[[ -f suites/$1 ]] || die "no suite named '$1' is in selftests/suites"
	while read -r word globs; do
		[[ $word && $word != '#'* ]] || continue
		tests=$(tests_named "${word#-}")
		for test in $tests; do
			if [[ $word == -* ]]; then
				unset 'cases[$test]'
				continue
			fi
			[[ " ${order[*]} " == *" $test "* ]] || order+=("$test")
			cases[$test]+=${globs:+ $globs}
		done
	done <"suites/$1"
	for test in "${order[@]}"; do
		[[ ! -v cases[$test] ]] || echo "$test${cases[$test]}"
	done
}

# These collections rely on a clock that counts instructions.
counts_instructions() {
	[[ $1 == exact || $1 == arm64 ]]
}

# runs_in PLACE COLLECTION
runs_in() {
	case $1/$2 in
	plain/* | asan/*) [[ $2 == host ]] ;;
	perf/* | *+perf/*) [[ $2 == profile ]] ;;
	*/host) false ;;
	local/*) ! counts_instructions "$2" && [[ ! -e $2/boot-options ]] ;;
	*/arm64) [[ $(arch_of "$1") == arm64 ]] ;;
	esac
}

# tests_for PLACE SUITE NAMED: the suite's lines for those of the NAMED tests that
# can run there.
tests_for() {
	local lines line test

	# Other cases need the module, or would disturb a machine that is in use.
	case $1 in
	perf) lines=$(suite_tests perf-host) ;;
	*+perf) lines=$(suite_tests perf-guest) ;;
	*) lines=$(suite_tests "$2") ;;
	esac
	while read -r line; do
		test=${line%% *}
		if [[ $'\n'$3$'\n' == *$'\n'$test$'\n'* ]] && runs_in "$1" "${test%/*}"; then
			echo "$line"
		fi
	done <<<"$lines"
}

# guests SUITE KERNEL...: a guest of another architecture is slow, so it has a suite
# of its own, unless both the tests and the kernels were named.
guests() {
	local version

	for version in "${@:2}"; do
		if [[ $(arch_of "$version") == "$HOST_ARCH" || ${TESTS:+$kernels_named} ]]; then
			echo "$version:$1"
		else
			echo "$version:arm64"
		fi
	done
}

# places_of WORD: prints PLACE:SUITE for each part of the plan that is so named.
# shellcheck disable=SC2086,SC2154
places_of() {
	local core=core host=quick version

	[[ -z ${TESTS-}${CASES-} ]] || core='' host=
	case $1 in
	quick)
		printf "%s:$host\n" ${BUILDS:-plain}
		echo perf:
		guests "$core" ${kernels_named:-${KERNELS%% *}}
		;;
	ci)
		echo asan:sanitizers
		# "quick" has the first of the default kernels, and this the second.
		read -r _ version _ <<<"$KERNELS"
		guests kernel ${kernels_named:-$version}
		places_of short-debug
		;;
	full)
		places_of host
		places_of guest
		places_of short-debug
		;;
	short-debug)
		[[ $HOST_ARCH != amd64 || ${KERNEL_IMAGE-} || " $KERNELS " == *' debug '* ]] ||
			echo debug:debug
		;;
	host)
		printf '%s:\n' ${BUILDS:-plain asan} perf
		;;
	guest)
		guests '' $KERNELS
		version=${KERNELS%% *}
		[[ $(arch_of "$version") != "$HOST_ARCH" ]] || echo "$version+perf:"
		;;
	*:*) echo "$1" ;;
	*) echo "$1:" ;;
	esac
}
