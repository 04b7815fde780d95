# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Test cases in bash, reported as TAP. A script sources this file, defines
# functions named test_<behaviour> and ends with run_tests.
#
# Cases run in the order written, each in a subshell, in a fresh directory. A
# function named setup runs before each, and one named teardown after it, however it
# ended. What a case prints
# is shown only if it fails.
#
# A command that fails outside a condition fails its case, even in $(...), in
# <(...) or at the start of a pipeline. So "assert_eq "$(command)" ''" cannot
# pass by a crash. Bash hides failures within a condition, such as
# "[[ $(command) ]] || fail": use an assertion there. A pipeline's last command
# must read all of its input, which "head" and "grep -q" do not.
#
# The script's arguments choose cases by glob, and "-GLOB" leaves some out. Each
# must match a case. $CASES narrows the choice further; it is meant for many
# scripts at once, and need not match anything in this one.

tap_arguments=("$@")
read -ra tap_wanted <<<"${CASES-}"
unset CASES

# The script's folder in the source tree, for finding files beside it.
TEST_DIR=$(dirname "$(realpath "$0")")
export TEST_DIR

# jq 1.6 is slow to start under emulation, and 1.7 prints numbers differently from it.
jq() {
	gojq "$@"
}

# note MESSAGE: shown whether or not the case passes.
note() {
	printf '%s\n' "$*" >>"$tap_state/notes"
}

# fail MESSAGE: the mark makes it count inside $(...) and pipelines too.
fail() {
	local frame=1

	while [[ ${BASH_SOURCE[frame]} == "${BASH_SOURCE[0]}" ]]; do
		frame=$((frame + 1))
	done
	printf '%s:%s: %s\n' "${BASH_SOURCE[frame]##*/}" \
		"${BASH_LINENO[frame - 1]}" "$*" >>"$tap_state/failure"
	exit 1
}

# skip REASON
skip() {
	printf '%s' "${*//$'\n'/ }" >"$tap_state/skip"
	exit 0
}

# assert_eq GOT WANT
assert_eq() {
	[[ $1 == "$2" ]] || fail "got '$1', wanted '$2'"
}

tap_matches() {
	local result=0

	# shellcheck disable=SC2319
	[[ $1 =~ $2 ]] || result=$?
	((result < 2)) || fail "/$2/ is no regular expression"
	((!result)) || { [[ $1 == *$'\n'* && $2 != *$'\n'* ]] && grep -qE -- "$2" <<<"$1"; }
}

# assert_match TEXT REGEX: an extended regex; ^ and $ anchor the whole text or
# any one line of it.
assert_match() {
	tap_matches "$1" "$2" || fail "no match for /$2/ in:"$'\n'"$1"
}

# assert_lacks TEXT REGEX: the opposite of assert_match.
assert_lacks() {
	! tap_matches "$1" "$2" || fail "/$2/ is in:"$'\n'"$1"
}

# assert_between VALUE LOW HIGH: decimals, both ends included.
assert_between() {
	local number='^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$' value

	for value in "$1" "$2" "$3"; do
		[[ $value =~ $number ]] || fail "'$value' is not a number"
	done
	if [[ "$1 $2 $3" =~ ^[0-9]{1,18}\ [0-9]{1,18}\ [0-9]{1,18}$ ]]; then
		((10#$2 <= 10#$1 && 10#$1 <= 10#$3))
	else
		LC_ALL=C awk -v value="$1" -v low="$2" -v high="$3" \
			'BEGIN { exit !(value + 0 >= low + 0 && value + 0 <= high + 0) }'
	fi || fail "$1 is not between $2 and $3"
}

# grep_any ARGUMENT...: grep, where finding no line is not a failure.
grep_any() {
	grep "$@" || (($? == 1))
}

# holds COMMAND...: for polling. Nothing that fails within it fails the case.
holds() {
	local tap_polling=1

	"$@"
}

# For teardown.
has_failed() {
	[[ -e $tap_state/failure ]]
}

# run COMMAND...: never fails; sets $status, $out and $err.
run() {
	status=0
	"$@" >"$tap_state/out" 2>"$tap_state/err" || status=$?
	out=$(<"$tap_state/out")
	err=$(<"$tap_state/err")
	printf '$ %s (status %s)\n' "$*" "$status"
	[[ -z $out ]] || printf '%s\n' "${out:0:2000}"
	[[ -z $err ]] || printf '%s\n' "${err:0:2000}"
}

# tap_is_among FUNCTION GLOB...
tap_is_among() {
	local glob

	for glob in "${@:2}"; do
		[[ $1 == test_${glob#test_} ]] && return 0
	done
	return 1
}

# Sets tap_names to the chosen cases, in the order of their definitions.
tap_choose() {
	local all name line glob chosen=() left_out=() by_line=()

	mapfile -t all < <(shopt -s extdebug
		# shellcheck disable=SC2046
		declare -F "" $(compgen -A function test_))
	for name in "${all[@]}"; do
		line=${name#* }
		by_line[${line%% *}]+=" ${name%% *}"
	done
	read -ra all <<<"${by_line[*]}"
	for glob in "${tap_arguments[@]}"; do
		if [[ $glob == -* ]]; then
			left_out+=("${glob#-}")
		else
			chosen+=("$glob")
		fi
		for name in "${all[@]}"; do
			tap_is_among "$name" "${glob#-}" && continue 2
		done
		echo "Bail out! No case matches '${glob#-}'"
		exit 1
	done
	for name in "${all[@]}"; do
		tap_is_among "$name" "${chosen[@]:-*}" &&
			tap_is_among "$name" "${tap_wanted[@]:-*}" &&
			! tap_is_among "$name" "${left_out[@]}" && tap_names+=("$name")
	done
}

# The ERR trap. Subshells inherit it, and the file outlives them.
tap_report_error() {
	[[ ${tap_polling-} ]] || echo "${BASH_SOURCE[1]##*/}:${BASH_LINENO[0]}: status $1 from: $2" \
		>>"$tap_state/failure"
}

# Teardown shares the case's shell, so that it sees its variables and jobs.
tap_end_case() {
	local result=$?

	set +e
	trap - ERR
	declare -F teardown >/dev/null && teardown
	exit "$result"
}

tap_comment() {
	local file

	for file; do
		[[ ! -s $file ]] || tail -n 200 "$file" | awk '{ print "# " $0 }'
	done
}

# tap_run_case NUMBER FUNCTION. Bash ignores errexit anywhere below a condition,
# so this must not be called in one; it counts into tap_failed instead.
tap_run_case() {
	local tap_state tap_result tap_title="$1 ${2#test_}"

	tap_state=$(mktemp -d) || exit
	# Open to others, for cases that drop their privileges.
	mkdir "$tap_state/case" && chmod 755 "$tap_state" "$tap_state/case"
	(
		set -eE -o pipefail
		shopt -s inherit_errexit
		trap 'tap_report_error "${PIPESTATUS[*]}" "$BASH_COMMAND"' ERR
		trap tap_end_case EXIT
		cd "$tap_state/case"
		! declare -F setup >/dev/null || setup
		"$2"
	) </dev/null >"$tap_state/log" 2>&1
	tap_result=$?

	tap_comment "$tap_state/notes"
	if ((tap_result)) || [[ -e $tap_state/failure ]]; then
		tap_comment "$tap_state/log" "$tap_state/failure"
		echo "not ok $tap_title"
		tap_failed=$((tap_failed + 1))
	elif [[ -e $tap_state/skip ]]; then
		echo "ok $tap_title # SKIP $(<"$tap_state/skip")"
	else
		echo "ok $tap_title"
	fi
	rm -rf "$tap_state"
}

run_tests() {
	local tap_names=() tap_name tap_number=0 tap_failed=0

	set +e
	echo "TAP version 13"
	tap_choose
	echo "1..${#tap_names[@]}"
	for tap_name in "${tap_names[@]}"; do
		tap_number=$((tap_number + 1))
		tap_run_case "$tap_number" "$tap_name"
	done
	exit $((tap_failed > 0))
}
