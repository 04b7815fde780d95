/* SPDX-License-Identifier: GPL-2.0 */
static inline __attribute__((always_inline)) int halve(int value)
{
	if (value & 1)
		return -1; /* odd */
	return value / 2; /* even */
}
