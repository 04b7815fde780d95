// SPDX-License-Identifier: GPL-2.0
#include "query/clock_range.h"

#include "base/units.h"

#define HOUR (3600 * NS_PER_S)

/* "23:50,0:10" passes midnight, but "14:10,14:05" is a mistake. */
#define LONGEST_NIGHT (12 * HOUR)

struct span {
	uint64_t start;
	uint64_t end;
};

bool clock_time_parse(const char *text, struct clock_time *time)
{
	g_autoptr(GRegex) regex = g_regex_new(
		"^(?:(\\d{4}-\\d\\d-\\d\\d)(?:[ T]|$))?"
		"(?:(\\d\\d?)(:\\d\\d)(:\\d\\d(?:\\.\\d+)?)?(Z|[+-]\\d\\d:?\\d\\d)?)?$",
		G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *normal = NULL;
	g_auto(GStrv) found = NULL;
	const char *parts[6] = { NULL, NULL, "00", ":00", ":00", "" };

	*time = (struct clock_time){};
	if (!*text || !g_regex_match(regex, text, 0, &match))
		return false;
	found = g_match_info_fetch_all(match);
	for (size_t i = 0; found[i]; i++)
		parts[i] = *found[i] ? found[i] : parts[i];
	normal = g_strconcat(parts[2][1] ? "" : "0", parts[2], parts[3],
			     parts[4], parts[5], NULL);
	*time = (struct clock_time){ g_intern_string(parts[1]),
				     g_intern_string(normal) };
	return true;
}

/* The local date, @days after that of @time. The caller frees it. */
static char *date_of(uint64_t time, int days)
{
	g_autoptr(GDateTime) moment =
		g_date_time_new_from_unix_local(time / NS_PER_S);
	g_autoptr(GDateTime) later = g_date_time_add_days(moment, days);

	return g_date_time_format(later, "%F");
}

/* 0 if there is no such moment. @date is used if @time has none. */
static uint64_t instant(const struct clock_time *time, const char *date,
			int days)
{
	g_autofree char *text =
		g_strconcat(time->date ?: date, "T", time->time, NULL);
	g_autoptr(GTimeZone) local = g_time_zone_new_local();
	g_autoptr(GDateTime) moment = g_date_time_new_from_iso8601(text, local);
	g_autoptr(GDateTime) later =
		moment ? g_date_time_add_days(moment, days) : NULL;
	int64_t seconds = later ? g_date_time_to_unix(later) : 0;

	if (seconds <= 0 || seconds >= (int64_t)(UINT64_MAX / NS_PER_S))
		return 0;
	return seconds * NS_PER_S +
	       g_date_time_get_microsecond(later) * NS_PER_US;
}

static bool place(const struct clock_range *range, const char *date,
		  struct span *span, GError **error)
{
	const struct clock_time *from = &range->from, *until = &range->until;
	struct span night;

	span->start = from->time ? instant(from, date, 0) : 1;
	span->end = until->time ? instant(until, date, 0) : UINT64_MAX;
	if (!span->start || !span->end)
		return fail(error,
			    "--time: there is no such date or time of day");
	if (span->start < span->end)
		return true;

	night = *span;
	if (!until->date)
		night.end = instant(until, date, 1);
	else if (from->time && !from->date)
		night.start = instant(from, date, -1);
	*span = night;
	return (night.start < night.end &&
		night.end - night.start <= LONGEST_NIGHT) ||
	       fail(error, "the range of --time must end after it begins");
}

static bool overlap(struct span a, struct span b)
{
	return a.start < b.end && b.start < a.end;
}

/* An open range overlaps on most days, so its one end must lie within the recordings. */
static bool fits(const struct clock_range *range, struct span span,
		 struct span recorded)
{
	return overlap(span, recorded) &&
	       (range->until.time || span.start >= recorded.start) &&
	       (range->from.time || span.end <= recorded.end);
}

static char *spell(uint64_t time)
{
	g_autoptr(GDateTime) moment =
		g_date_time_new_from_unix_local(time / NS_PER_S);

	return g_date_time_format(moment, "%F %T");
}

static bool refuse(const char *problem, struct span recorded, GError **error)
{
	g_autofree char *start = spell(recorded.start),
			*end = spell(recorded.end);

	return fail(error,
		    "--time: %s; the recordings run from %s to %s, local time",
		    problem, start, end);
}

static bool find_day(const struct clock_range *range, struct span recorded,
		     struct span *span, GError **error)
{
	g_autofree char *fallback =
		date_of(range->from.time ? recorded.start : recorded.end, 0);
	int days = (recorded.end - recorded.start) / (24 * HOUR), count = 0;

	for (int day = -1; day <= days + 2 && count < 2; day++) {
		g_autofree char *date = date_of(recorded.start, day);
		struct span candidate;

		if (!place(range, date, &candidate, error))
			return false;
		if (fits(range, candidate, recorded) && !count++)
			*span = candidate;
	}
	if (count > 1)
		return refuse(
			"that time comes on several days, so give a date too",
			recorded, error);
	return count || place(range, fallback, span, error);
}

bool clock_range_settle(struct clock_range *range, uint64_t first,
			uint64_t last, GError **error)
{
	const char *date = range->from.date ?: range->until.date;
	struct span recorded = { first, MAX(first, last) }, span = {};

	if (range->end)
		return true;
	if (date ? !place(range, date, &span, error) :
		   !find_day(range, recorded, &span, error))
		return false;
	if (!overlap(span, recorded))
		return refuse("nothing was recorded then", recorded, error);
	range->start = span.start;
	range->end = span.end;
	return true;
}
