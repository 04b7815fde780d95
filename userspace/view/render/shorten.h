/* SPDX-License-Identifier: GPL-2.0 */
/* Printable text within a width. The caller frees what these return. */
#ifndef VIEW_RENDER_SHORTEN_H
#define VIEW_RENDER_SHORTEN_H

#include <stddef.h>

/* Points into @name, at what is left without its namespaces and classes. */
const char *name_last_component(const char *name);

/*
 * Template arguments go first, innermost first, and then the scopes. The last component
 * loses its middle only if it is too long by itself.
 */
char *shorten_name(const char *name, size_t width);

/* For names that would look alike: shows what follows their @common bytes. */
char *shorten_apart(const char *name, size_t common, size_t width);

char *shorten_end(const char *text, size_t width);

#endif
