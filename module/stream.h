/* SPDX-License-Identifier: GPL-2.0 */
/* Merges a session's queues into the one stream that read() returns. */
#ifndef SPROF_STREAM_H
#define SPROF_STREAM_H

#include <linux/poll.h>

ssize_t sprof_stream_read(struct file *file, char __user *to, size_t size,
			  loff_t *position);
__poll_t sprof_stream_poll(struct file *file, poll_table *table);

#endif
