/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HTML_ABOUT_H
#define HTML_ABOUT_H

#include "html/html.h"

/* What the page says of the profile as a whole. @selection is the wider one. */
json_t *about_json(const struct html_page *page,
		   const struct selection *selection);

#endif
