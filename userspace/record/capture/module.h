/* SPDX-License-Identifier: GPL-2.0 */
/* The back end that reads /dev/sprof. It has every ioctl of the recorder. */
#ifndef RECORD_CAPTURE_MODULE_H
#define RECORD_CAPTURE_MODULE_H

#include "record/capture/capture.h"

/* The code of open()'s error if the module is not there, or not for this user. */
#define MODULE_UNAVAILABLE ENOPKG

/* It loads the module if need be. */
extern const struct capture_ops capture_module;

/* What commands use as the module, so that tests can put another in its place. */
extern const struct capture_ops *capture_backend;

/* module_loader.c. Loads an installed sprof.ko, or says why the kernel will not have it. */

/* True once the module is loaded, whoever did it. */
bool loader_load(GError **error);

#endif
