/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CMD_SPROFALYZE_PROGRESS_H
#define CMD_SPROFALYZE_PROGRESS_H

/* From now on, downloads from debuginfod show on standard error. */
void progress_show_downloads(void);

#endif
