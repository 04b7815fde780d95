# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A command in a terminal of 80 by 24, for cases of tap.sh. Their teardown must
# call close_terminal.

terminals=0

terminal() {
	LC_ALL=C.UTF-8 tmux -u -f /dev/null -S "terminal.$terminals" "$@"
}

# open_terminal COMMAND...: its standard error goes to ./terminal.err.
open_terminal() {
	terminals=$((terminals + 1))
	rm -f terminal.status
	# shellcheck disable=SC2016
	terminal new-session -d -x 80 -y 24 -c "$PWD" bash -c \
		'"$@" 2>terminal.err; echo $? >terminal.status; read -r' - "$@"
}

close_terminal() {
	terminal kill-server 2>/dev/null || true
}

screen() {
	terminal capture-pane -p
}

press() {
	terminal send-keys "$@"
}

# resize COLUMNS LINES
resize() {
	terminal resize-window -x "$1" -y "$2"
}

# eventually COMMAND...: the limit only keeps a hang readable.
eventually() {
	local limit=$((SECONDS + 60 * ${PATIENCE:-1}))

	until holds "$@"; do
		((SECONDS < limit)) ||
			fail "never true: $*"$'\n'"$(screen; cat terminal.err)"
		sleep 0.1
	done
}

shows() {
	grep -qE -- "$1" <<<"$(screen)"
}

# sees REGEX: waits for a line that matches.
sees() {
	eventually shows "$1"
}

lacks() {
	! shows "$1" || fail "/$1/ is on the screen:"$'\n'"$(screen)"
}

# Waits for the command to end.
exit_status() {
	eventually test -s terminal.status
	cat terminal.status
}
