# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for profile, sprofalyze and cprofalyze. Every command and flag is
# read from the program's own --help, so none is listed here.

_sprof_commands() {
	sed -nE '/^(Commands|Views)/,/^$/s/^  ([a-z-]+) .*/\1/p'
}

# A line for each spelling, with the name of its value if it needs one.
_sprof_flags() {
	awk '/^Examples/ { exit }
	/^(  -|      --)/ {
		sub(/^ +/, "")
		sub(/  .*/, "")
		short = /^-[^-], / ? substr($0, 1, 2) : ""
		$0 = substr($0, index($0, "--"))
		sub(/\[=.*/, "")
		sub(/=/, " ")
		value = $2 ~ /^[A-Z][A-Z]|^[A-Z]$/ ? $2 : ""
		print $1, value
		if (short)
			print short, value
	}'
}

# _sprof_offer WORD COMPGEN-OPTION...: these, and no file names.
_sprof_offer() {
	compopt +o default 2>/dev/null
	mapfile -t COMPREPLY < <(compgen "${@:2}" -- "$1")
}

# _sprof_value PROGRAM WORD NAME
_sprof_value() {
	case $3 in
	FILE | PATH | DIR | PROGRAM) ;;
	USER) _sprof_offer "$2" -u ;;
	PID*) _sprof_offer "$2" -W "$(compgen -G '/proc/[0-9]*' | cut -d/ -f3)" ;;
	FORMAT) _sprof_offer "$2" -W "$("$1" export 2>&1 | sed -n 's/.*-t: //p' | tr -d ,)" ;;
	*) _sprof_offer "$2" -W '' ;;
	esac
}

# What follows "profile record --" is a command line of its own.
_sprof_recorded_command() {
	local i

	for ((i = 2; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -- ]] || continue
		if declare -F _command_offset >/dev/null; then
			_command_offset $((i + 1))
		elif ((i + 1 == COMP_CWORD)); then
			mapfile -t COMPREPLY < <(compgen -c -- "$1")
		fi
		return 0
	done
	return 1
}

_sprof() {
	local program=${1/#\~\//$HOME/} word=$2 flag=$3 commands command='' flags value

	COMPREPLY=()
	commands=$("$program" --help 2>/dev/null | _sprof_commands)
	if ((COMP_CWORD > 1)) && grep -qxFe "${COMP_WORDS[1]}" <<<"$commands"; then
		command=${COMP_WORDS[1]}
	fi
	[[ $command != record ]] || ! _sprof_recorded_command "$word" || return 0

	# Bash makes three words of "--flag=value".
	[[ $flag != = ]] || flag=${COMP_WORDS[COMP_CWORD - 2]}
	flags=$("$program" ${command:+"$command"} --help 2>/dev/null | _sprof_flags)
	value=$(flag=$flag awk '$1 == ENVIRON["flag"] { print $2; exit }' <<<"$flags")
	if [[ $value ]]; then
		_sprof_value "$program" "${word#=}" "$value"
	elif [[ $word == -* ]]; then
		_sprof_offer "$word" -W "$(grep -o '^--[^ ]*' <<<"$flags")"
	elif ((COMP_CWORD == 1)); then
		# Where no command matches, bash goes on to file names.
		mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$word")
	fi
}

complete -o default -F _sprof profile sprofalyze sprofalyze.pl cprofalyze cprofalyze.pl
