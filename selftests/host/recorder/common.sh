# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For tests of the recorder's commands on the host. Here "profile" replays samples in
# place of the module (see live_replay.c), and has a /run of its own.

# shellcheck disable=SC2034
SHARED_MACHINE=1
# shellcheck source=selftests/profile/lib.sh
. "$(dirname "$(realpath "$0")")/../profile/lib.sh"

PATH=$TOOLS/replay:$PATH

setup() {
	[[ -v PRIVATE_RUN ]] || skip "needs root, for a mount namespace"
}
