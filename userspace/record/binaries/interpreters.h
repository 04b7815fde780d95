/* SPDX-License-Identifier: GPL-2.0 */
/* Has the capture walk an interpreter's frames, or tells the user why it does not. */
#ifndef RECORD_BINARIES_INTERPRETERS_H
#define RECORD_BINARIES_INTERPRETERS_H

#include "digest/digest.h"
#include "record/capture/capture.h"

/* For a capture that can, and an interpreter that is supported. A failure is a warning. */
bool interpreter_load(struct capture *capture, uint32_t object,
		      const char *path,
		      const struct digest_interpreter *interpreter);

/* For any other. The warning is given once, however often this is called. */
void interpreter_explain(struct capture *capture, const char *path,
			 const struct digest_interpreter *interpreter);

#endif
