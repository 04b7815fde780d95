/* SPDX-License-Identifier: GPL-2.0 */
/* Where profile writes and the analysers read, unless told otherwise. */
#ifndef CMD_DEFAULTS_H
#define CMD_DEFAULTS_H

#define DEFAULT_OUTPUT "profile.stat.out"
#define DEFAULT_CALL_OUTPUT "profile.call.out"

#endif
