/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a hang into a failure, with every task's stack in the kernel's log. */
#ifndef SUPPORT_WATCHDOG_H
#define SUPPORT_WATCHDOG_H

/* It ends the caller's process group unless it is fed every @seconds. */
void watchdog_start(unsigned int seconds);
void watchdog_feed(void);

/* With $STRESS_VERBOSE, says what is about to be done. */
void narrate(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
