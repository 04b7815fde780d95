#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# profile loads the module that was installed with it. Refusals that last until
# the next boot are in selftests/install.

. "$(dirname "$0")/lib.sh"

MODULE=lib/sprof/$(uname -r)/sprof.ko

install_and_unload() {
	install -D "$(command -v profile)" bin/profile
	install -D -m 644 "$SPROF_KO" "$MODULE"
	rmmod sprof || skip "the module is in use"
	undo load_again
}

test_the_installed_module_is_loaded() {
	install_and_unload
	bin/profile record -- touch ran
	assert_eq "$(</sys/module/sprof/initstate)" live
	[[ -e ran && -s profile.stat.out ]]
}

test_a_module_that_cannot_be_used_is_explained() {
	install_and_unload
	chmod 666 "$MODULE"
	refused 1 'another user could have written.*mode 644' bin/profile start --backend module
	chmod 644 "$MODULE"
	refused 1 'CAP_SYS_MODULE.*on the host' \
		setpriv --bounding-set -sys_module bin/profile start --backend module
	echo nonsense >"$MODULE"
	refused 1 'damaged.*install it again' bin/profile start --backend module
	[[ ! -e /sys/module/sprof ]]
}

run_tests
