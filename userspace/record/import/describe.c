// SPDX-License-Identifier: GPL-2.0
#include "record/import/describe.h"

#include <inttypes.h>

#include "base/sort.h"
#include "base/text.h"
#include "format/schema.h"
#include "record/describe.h"

#define BIT(n) (1ULL << (n))

bool import_takes_event(const struct perf_event_attr *attr)
{
	/* With no period, it is only counted, in its group leader's samples. */
	if (!attr->sample_period)
		return false;
	return attr->type != PERF_TYPE_SOFTWARE ||
	       (attr->config != PERF_COUNT_SW_DUMMY &&
		attr->config != PERF_COUNT_SW_BPF_OUTPUT);
}

bool import_is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE &&
	       attr->config <= PERF_COUNT_SW_TASK_CLOCK;
}

/* Events that sprof records too get its names, so that files of both can be compared. */
static const char *own_name(const struct perf_event_attr *attr)
{
	g_autoptr(GArray) all = events_all();

	if (import_is_clock(attr))
		return "timer";
	for_each_item(struct event, event, all)
		if (event->source == SPROF_SOURCE_COUNTER &&
		    event->type == attr->type &&
		    event->config == attr->config &&
		    strcmp(event->name, PROF_EVENT_STALLS))
			return event->name;
	return NULL;
}

static char *plain_name(const struct perf_data_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	const char *own = own_name(attr);

	if (own)
		return g_strconcat(own,
				   attr->exclude_kernel ? ":u" :
				   attr->exclude_user	? ":k" :
							  "",
				   NULL);
	if (event->name)
		return g_utf8_make_valid(event->name, -1);
	return g_strdup_printf("type-%u-config-%llx", attr->type, attr->config);
}

/* Events of one name would be summed. */
static const char *unique_name(const struct perf_data_event *event,
			       const GArray *taken)
{
	g_autofree char *plain = plain_name(event);
	g_autofree char *name = g_strdup(plain);

	for (int n = 2; events_find(taken, name); n++) {
		g_free(name);
		name = g_strdup_printf("%s#%d", plain, n);
	}
	return g_intern_string(name);
}

static void list_event(struct capture *capture,
		       const struct perf_data_event *recorded, uint8_t source)
{
	const struct perf_event_attr *attr = &recorded->attr;
	struct event event = { .name = unique_name(recorded, capture->events),
			       .source = SPROF_SOURCE_COUNTER,
			       .source_name = "counter" };

	if (attr->freq)
		event.frequency = MIN(attr->sample_freq, NS_PER_S);
	else
		event.period = MIN(attr->sample_period, INT64_MAX);
	if (import_is_clock(attr)) {
		event.source = SPROF_SOURCE_TIMER;
		event.source_name = attr->config ? "task-clock" : "cpu-clock";
		if (event.frequency)
			event.period = NS_PER_S / event.frequency;
	} else if (attr->type == PERF_TYPE_TRACEPOINT) {
		event.source_name = "tracepoint";
	}
	capture->event_of[source] = capture->events->len;
	capture->type_of[source] = event.source;
	g_array_append_val(capture->events, event);
}

/* Views show the first event, so those with no samples come last. */
void import_list_events(const struct survey *survey, struct capture *capture)
{
	const struct perf_data_event *all = (void *)survey->file->events->data;

	for (int empty = 0; empty < 2; empty++)
		for (guint i = 0; i < survey->file->events->len; i++)
			if (import_takes_event(&all[i].attr) &&
			    (survey->samples[i] == 0) == empty)
				list_event(capture, &all[i], i);
}

static void set_text(json_t *json, const char *key, const char *text)
{
	if (text)
		json_object_set_new(json, key, text_to_json(text));
}

/* Only "--" tells perf's options from the command for certain. */
static char **command_of(char **words)
{
	for (; words && *words; words++)
		if (!strcmp(*words, "--"))
			return words + 1;
	return NULL;
}

/* The fields that the samples of all events have. */
static uint64_t common_fields(const struct survey *survey)
{
	uint64_t fields = UINT64_MAX;

	for_each_item(struct perf_data_event, event, survey->file->events)
		if (import_takes_event(&event->attr))
			fields &= event->attr.sample_type;
	return fields;
}

static const char *lacks(const struct survey *survey)
{
	static const char *const texts[2][2] = {
		{ "waits", "waits or kernel time" },
		{ "waits or stacks", "waits, stacks or kernel time" },
	};
	bool no_kernel = false, no_stacks = false;

	for_each_item(struct perf_data_event, event, survey->file->events) {
		if (!import_takes_event(&event->attr))
			continue;
		no_kernel |= event->attr.exclude_kernel;
		no_stacks |=
			!(event->attr.sample_type &
			  (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER));
	}
	return texts[no_stacks][no_kernel];
}

json_t *import_describe(const struct survey *survey,
			const struct origin *origin,
			const struct capture *capture)
{
	const struct perf_data *file = survey->file;
	bool of_command = survey_is_of_command(survey);
	json_t *json = json_pack(
		"{ss ss ss ss so so so so sb}", "version", SPROF_VERSION,
		"kind", "sampled", "backend", capture->ops->name, "scope",
		of_command	    ? "command" :
		survey->system_wide ? "system" :
				      "processes",
		"recorder", describe_words(file->command_line), "command",
		describe_words(of_command ? command_of(file->command_line) :
					    NULL),
		"pids", of_command ? describe_pids(survey->pids) : json_array(),
		"events", describe_events(capture), "wall", false);

	set_text(json, "lacks", lacks(survey));
	set_text(json, "host", file->host);
	set_text(json, "kernel", file->release);
	set_text(json, "arch", file->arch);
	set_text(json, "cpu_model", file->cpu_model);
	if (file->cpus_online)
		json_object_set_new(json, "cpus",
				    json_integer(file->cpus_online));
	if (origin->epoch)
		json_object_set_new(
			json, "started",
			json_integer(origin->epoch + (int64_t)survey->first));
	if (!(common_fields(survey) & PERF_SAMPLE_CPU))
		json_object_set_new(json, "cpus_unknown", json_true());
	return json;
}

static void add_to_list(GString *list, const char *text)
{
	g_string_append_printf(list, "%s%s", list->len ? ", " : "", text);
}

/* Those that are used, and those that only say how the recording was set up. */
static bool is_understood(unsigned int type)
{
	const uint64_t kernel =
		BIT(PERF_RECORD_MMAP) | BIT(PERF_RECORD_LOST) |
		BIT(PERF_RECORD_COMM) | BIT(PERF_RECORD_EXIT) |
		BIT(PERF_RECORD_THROTTLE) | BIT(PERF_RECORD_UNTHROTTLE) |
		BIT(PERF_RECORD_FORK) | BIT(PERF_RECORD_SAMPLE) |
		BIT(PERF_RECORD_MMAP2) | BIT(PERF_RECORD_LOST_SAMPLES) |
		BIT(PERF_RECORD_KSYMBOL) | BIT(PERF_RECORD_BPF_EVENT) |
		BIT(PERF_RECORD_CGROUP);
	static const uint8_t own[] = {
		PERF_DATA_TRACING_DATA,	 PERF_DATA_FINISHED_ROUND,
		PERF_DATA_ID_INDEX,	 PERF_DATA_THREAD_MAP,
		PERF_DATA_CPU_MAP,	 PERF_DATA_TIME_CONV,
		PERF_DATA_FINISHED_INIT,
	};

	return type < PERF_DATA_ATTR ? kernel & BIT(type) :
				       !!memchr(own, (int)type, sizeof(own));
}

static void warn_of_records(const struct survey *survey,
			    struct capture *capture)
{
	static const char *const names[SURVEY_TYPES] = {
		[PERF_RECORD_READ] = "READ",
		[PERF_RECORD_AUX] = "AUX",
		[PERF_RECORD_ITRACE_START] = "ITRACE_START",
		[PERF_RECORD_SWITCH] = "SWITCH",
		[PERF_RECORD_SWITCH_CPU_WIDE] = "SWITCH_CPU_WIDE",
		[PERF_RECORD_NAMESPACES] = "NAMESPACES",
		[PERF_RECORD_TEXT_POKE] = "TEXT_POKE",
		[PERF_DATA_AUXTRACE_INFO] = "AUXTRACE_INFO",
		[PERF_DATA_AUXTRACE] = "AUXTRACE",
		[SURVEY_TYPES - 1] = "of higher types",
	};
	g_autoptr(GString) list = g_string_new(NULL);

	for (unsigned int type = 0; type < SURVEY_TYPES; type++) {
		if (!survey->records[type] || is_understood(type))
			continue;
		add_to_list(list, "");
		g_string_append_printf(list, "%" PRIu64 " ",
				       survey->records[type]);
		if (names[type])
			g_string_append(list, names[type]);
		else
			g_string_append_printf(list, "of type %u", type);
	}
	if (list->len)
		capture_warn(
			capture,
			"these records were not understood, and are left out: %s; 'perf script' may show them",
			list->str);
}

/* Not the data's address and source, which --call-graph dwarf asks for by itself. */
static void warn_of_fields(const struct survey *survey, struct capture *capture)
{
	static const struct {
		uint64_t bits;
		const char *name;
	} unused[] = {
		{ PERF_SAMPLE_READ, "the counts of other events" },
		{ PERF_SAMPLE_RAW, "the arguments of tracepoints" },
		{ PERF_SAMPLE_BRANCH_STACK, "branch records, and LBR stacks" },
		{ PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, "latencies" },
		{ PERF_SAMPLE_AUX, "instruction traces" },
		{ -BIT(25), "fields that are newer than this program" },
	};
	g_autoptr(GString) list = g_string_new(NULL);
	uint64_t fields = 0;

	for_each_item(struct perf_data_event, event, survey->file->events)
		if (import_takes_event(&event->attr))
			fields |= event->attr.sample_type;
	for (size_t i = 0; i < G_N_ELEMENTS(unused); i++)
		if (fields & unused[i].bits)
			add_to_list(list, unused[i].name);
	if (list->len)
		capture_warn(capture,
			     "these parts of the samples are not used: %s",
			     list->str);
	if (!(common_fields(survey) & PERF_SAMPLE_TIME))
		capture_warn(
			capture,
			"the samples have no times, so all are at 0 s, and some may have met the wrong mappings; record with -T");
}

static void warn_of_events(const struct survey *survey, struct capture *capture)
{
	const struct perf_data_event *all = (void *)survey->file->events->data;

	for (guint i = 0; i < survey->file->events->len; i++) {
		if (!import_takes_event(&all[i].attr) && survey->samples[i])
			capture_warn(
				capture,
				"the samples of the event '%s' were not understood, and are left out",
				all[i].name ?: "bpf-output");
	}
}

static void warn_of_damage(const struct perf_data *file,
			   struct capture *capture)
{
	if (file->damage)
		capture_warn(capture,
			     "the file is damaged: %s; its last %" PRIu64
			     " bytes of data, from byte %" PRIu64
			     " on, are left out",
			     file->damage, file->data_end - file->damage_at,
			     file->damage_at);
	if (file->unfinished)
		capture_warn(
			capture,
			"perf was killed, or is still recording, so the file has no build IDs yet");
}

void import_warn_of_contents(const struct survey *survey,
			     struct capture *capture)
{
	warn_of_damage(survey->file, capture);
	warn_of_events(survey, capture);
	warn_of_records(survey, capture);
	warn_of_fields(survey, capture);
}
