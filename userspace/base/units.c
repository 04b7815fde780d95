// SPDX-License-Identifier: GPL-2.0
#include "base/units.h"

#include <math.h>
#include <string.h>

/* Far above any real use, and safe to add up in 64 bits. */
#define LARGEST 1e18

struct unit {
	const char *spellings; /* between spaces */
	uint64_t factor;
};

static const struct unit sizes[] = {
	{ " b ", 1 },
	{ " k kb kib ", KIB },
	{ " m mb mib ", MIB },
	{ " g gb gib ", GIB },
	{ " t tb tib ", 1024 * GIB },
	{},
};

static const struct unit times[] = {
	{ " ns ", 1 },
	{ " us ", NS_PER_US },
	{ " ms ", NS_PER_MS },
	{ " s sec secs second seconds ", NS_PER_S },
	{ " m min mins minute minutes ", 60 * NS_PER_S },
	{ " h hr hour hours ", 3600 * NS_PER_S },
	{ " d day days ", 86400 * NS_PER_S },
	{},
};

/* Takes a number and its unit off @text. With no unit, the factor is @bare. */
static bool take_quantity(const char **text, const struct unit *units,
			  uint64_t bare, double *value)
{
	const char *at = *text + strspn(*text, " ");
	size_t length = strspn(at, "0123456789.");
	g_autofree char *number = g_strndup(at, length);
	g_autoptr(GString) name = g_string_new(" ");
	char *end;

	*value = g_ascii_strtod(number, &end);
	if (!length || *end)
		return false;
	for (at += length + strspn(at + length, " "); g_ascii_isalpha(*at);
	     at++)
		g_string_append_c(name, g_ascii_tolower(*at));
	*text = at + strspn(at, " ");
	if (name->len == 1) {
		*value *= (double)bare;
		return bare && !**text;
	}
	g_string_append_c(name, ' ');
	while (units->spellings && !strstr(units->spellings, name->str))
		units++;
	*value *= (double)units->factor;
	return units->spellings;
}

bool units_parse_size(const char *text, uint64_t *bytes, GError **error)
{
	const char *at = text;
	double value;

	if (!take_quantity(&at, sizes, MIB, &value) || *at || value > LARGEST)
		return fail(error,
			    "'%s' is not a size; write it like 512K, 64M or 1G",
			    text);
	*bytes = (uint64_t)value;
	return true;
}

bool units_parse_time(const char *text, uint64_t *ns, GError **error)
{
	const char *at = text;
	double total = 0.5, value;

	do {
		/* Only a lone number may be bare: "1m30" could mean much. */
		if (!take_quantity(&at, times, at == text ? NS_PER_S : 0,
				   &value) ||
		    total + value > LARGEST)
			return fail(
				error,
				"'%s' is not a time; write it like 500ms, 10s or 1h30m",
				text);
		total += value;
	} while (*at);
	*ns = (uint64_t)total;
	return true;
}

static bool parse_cpu(char *text, guint64 *cpu)
{
	return g_ascii_string_to_unsigned(g_strstrip(text), 10, 0,
					  UNITS_MAX_CPUS - 1, cpu, NULL);
}

static bool add_cpu_range(const char *text, uint8_t *bitmap)
{
	g_auto(GStrv) ends = g_strsplit(text, "-", 2);
	guint64 first, last;

	if (!ends[0] || !parse_cpu(ends[0], &first) ||
	    !parse_cpu(ends[1] ?: ends[0], &last) || first > last)
		return false;
	for (; first <= last; first++)
		bitmap[first / 8] |= 1 << first % 8;
	return true;
}

bool units_parse_cpus(const char *text, uint8_t bitmap[UNITS_MAX_CPUS / 8],
		      GError **error)
{
	g_auto(GStrv) ranges = g_strsplit(text, ",", -1);
	bool good = ranges[0];

	for (char **range = ranges; good && *range; range++)
		good = add_cpu_range(*range, bitmap);
	return good ||
	       fail(error,
		    "'%s' is not a list of CPUs; write it like 0,2-5, with no CPU above %d",
		    text, UNITS_MAX_CPUS - 1);
}

double units_percentage(const char *text)
{
	char *end;
	double value = g_ascii_strtod(text, &end);

	return end == text || (*end && strcmp(end, "%")) ? NAN : value;
}

char *units_format_size(uint64_t bytes)
{
	char *text = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
	g_autoptr(GString) plain = g_string_new(text);

	/* GLib's no-break space would trip scripts and ASCII terminals. */
	g_free(text);
	g_string_replace(plain, "\xc2\xa0", " ", 0);
	return g_strdup(plain->str);
}
