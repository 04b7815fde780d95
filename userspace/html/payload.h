/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HTML_PAYLOAD_H
#define HTML_PAYLOAD_H

#include "html/html.h"

/* The bytes that assets/profile.js describes and reads. */
GString *payload_create(const struct html_page *page);

#endif
