/* SPDX-License-Identifier: GPL-2.0 */
/* Tests build with this folder's copy of it mapped to /usr/include. */
static inline __attribute__((always_inline)) void system_lock(void)
{
	asm volatile("call getpid@PLT; after_lock:");
}
