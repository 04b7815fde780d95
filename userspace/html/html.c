// SPDX-License-Identifier: GPL-2.0
/*
 * Fills in the {{slots}} of assets/page.html. The profile goes in as base64, so
 * no name from it ever meets the browser's HTML or script parser.
 */
#include "html/html.h"

#include <zlib.h>

/* Speed matters more here than the last few percent of size. */
#define DEFLATE_LEVEL 4

/* The files in assets/, as strings. */
extern const char html_markup[], html_style[], html_script[];

#define BEGIN(symbol) ".pushsection .rodata; .globl " #symbol "; " #symbol ":\n"
#define ASSET(name) ".incbin \"userspace/html/assets/" name "\"\n"
#define END ".byte 0; .popsection\n"

asm(BEGIN(html_markup) ASSET("page.html") END);
asm(BEGIN(html_style) ASSET("page.css") END);

/* clang-format off */
asm(BEGIN(html_script)
    ASSET("profile.js")
    ASSET("weigh.js")
    ASSET("idle.js")
    ASSET("spelling.js")
    ASSET("search.js")
    ASSET("address.js")
    ASSET("widgets.js")
    ASSET("surface.js")
    ASSET("summary.js")
    ASSET("activity.js")
    ASSET("lanes.js")
    ASSET("timeline.js")
    ASSET("timeline_input.js")
    ASSET("boxes.js")
    ASSET("flame.js")
    ASSET("table.js")
    ASSET("detail.js")
    ASSET("main.js")
    END);
/* clang-format on */

/* As a content security policy names an inline script or style. */
static char *hash_of(const char *text)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	uint8_t digest[32];
	size_t size = sizeof(digest);

	g_checksum_update(checksum, (const uint8_t *)text, -1);
	g_checksum_get_digest(checksum, digest, &size);
	return g_base64_encode(digest, size);
}

static char *pack(const struct html_page *page)
{
	g_autoptr(GString) payload = payload_create(page);
	uLongf size = compressBound(payload->len);
	g_autofree uint8_t *packed = g_malloc(size);

	if (compress2(packed, &size, (uint8_t *)payload->str, payload->len,
		      DEFLATE_LEVEL) != Z_OK)
		return NULL;
	return g_base64_encode(packed, size);
}

bool html_write(const struct html_page *page, FILE *out, GError **error)
{
	g_autoptr(GString) text = g_string_new(html_markup);
	g_autofree char *script_hash = hash_of(html_script);
	g_autofree char *style_hash = hash_of(html_style);
	g_autofree char *profile = pack(page);

	if (!profile)
		return fail(error, "out of memory while compressing the page");

	g_string_replace(text, "{{style-hash}}", style_hash, 1);
	g_string_replace(text, "{{script-hash}}", script_hash, 1);
	g_string_replace(text, "{{style}}", html_style, 1);
	g_string_replace(text, "{{script}}", html_script, 1);
	g_string_replace(text, "{{profile}}", profile, 1);
	fputs(text->str, out);
	return true;
}
