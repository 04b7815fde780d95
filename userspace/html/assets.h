/* SPDX-License-Identifier: GPL-2.0 */
/* The files in assets/, as strings. */
#ifndef HTML_ASSETS_H
#define HTML_ASSETS_H

extern const char html_markup[];
extern const char html_style[];
extern const char html_script[];

#endif
