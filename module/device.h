/* SPDX-License-Identifier: GPL-2.0 */
/* /dev/sprof: who may open it, and the checks that every ioctl shares. */
#ifndef SPROF_DEVICE_H
#define SPROF_DEVICE_H

int sprof_device_init(void);
void sprof_device_deinit(void);

#endif
