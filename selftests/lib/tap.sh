# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Test cases in bash, reported as TAP. A script sources this file, defines
# functions named test_<behaviour> and ends with run_tests.
#
# Cases run in the order written, each in a subshell with errexit, in a fresh
# folder. A function named teardown runs after each, however it ended. What a
# case prints is shown only if it fails. The script's arguments select cases:
# names or glob patterns, with or without "test_". So does $CASES, which is
# meant for many scripts at once and need not match anything in this one.

read -ra tap_patterns <<<"${*:-${CASES-}}"
tap_must_match=$#
unset CASES

# The script's folder in the source tree, for finding files beside it.
TEST_DIR=$(dirname "$(realpath "$0")")
export TEST_DIR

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

# assert_match TEXT REGEX: an extended regex; ^ and $ anchor the whole text or
# any one line of it.
assert_match() {
	[[ $1 =~ $2 ]] ||
		{ [[ $2 != *$'\n'* ]] && grep -qE -- "$2" <<<"$1"; } ||
		fail "no match for /$2/ in:"$'\n'"$1"
}

# assert_between VALUE LOW HIGH: decimals, both ends included.
assert_between() {
	local number='^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$' value

	for value in "$1" "$2" "$3"; do
		[[ $value =~ $number ]] || fail "'$value' is not a number"
	done
	LC_ALL=C awk -v value="$1" -v low="$2" -v high="$3" \
		'BEGIN { exit !(value + 0 >= low + 0 && value + 0 <= high + 0) }' ||
		fail "$1 is not between $2 and $3"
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

tap_selected() {
	local pattern

	((${#tap_patterns[@]})) || return 0
	for pattern in "${tap_patterns[@]}"; do
		[[ $1 == test_${pattern#test_} ]] && return 0
	done
	return 1
}

# Prints the selected cases in the order of their definitions.
tap_cases() (
	shopt -s extdebug
	for name in $(compgen -A function test_); do
		tap_selected "$name" && declare -F "$name"
	done | sort -k2,2n | cut -d' ' -f1
)

tap_report_error() {
	echo "${BASH_SOURCE[1]##*/}:${BASH_LINENO[0]}: status $1 from: $2" >&2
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
		set -eE
		shopt -s inherit_errexit
		trap 'tap_report_error $? "$BASH_COMMAND"' ERR
		trap tap_end_case EXIT
		cd "$tap_state/case"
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
	local tap_names tap_name tap_number=0 tap_failed=0

	set +e
	mapfile -t tap_names < <(tap_cases)
	echo "TAP version 13"
	if ((tap_must_match && !${#tap_names[@]})); then
		echo "Bail out! No case matches '${tap_patterns[*]}'"
		exit 1
	fi
	echo "1..${#tap_names[@]}"
	for tap_name in "${tap_names[@]}"; do
		tap_number=$((tap_number + 1))
		tap_run_case "$tap_number" "$tap_name"
	done
	exit $((tap_failed > 0))
}
