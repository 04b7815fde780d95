// SPDX-License-Identifier: GPL-2.0
#include "sources.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/mman.h>

#include "dice.h"
#include "module/support/kernel.h"

static const struct {
	const char *name;
	uint64_t feature;
} types[] = {
#define TYPE(type, name) [SPROF_SOURCE_##type] = { name, SPROF_FEATURE_##type }
	TYPE(TIMER, "timer"),
	TYPE(WAIT, "wait"),
	TYPE(NMI, "NMI"),
	TYPE(COUNTER, "counter"),
	TYPE(TRACEPOINT, "tracepoint"),
	TYPE(KPROBE, "kprobe"),
	TYPE(UPROBE, "uprobe"),
	TYPE(COVER, "cover"),
};

/* Under the scheduler's locks, in allocators, and in what sprof itself uses. */
static const char *const tracepoints[] = {
	"sched:sched_switch",  "sched:sched_waking", "sched:sched_process_exit",
	"kmem:kmalloc",	       "kmem:mm_page_alloc", "raw_syscalls:sys_enter",
	"timer:hrtimer_start", "irq:softirq_entry",
};

static const char *const functions[] = {
	"try_to_wake_up", "kfree",    "handle_mm_fault", "down_read_trylock",
	"up_read",	  "find_vma", "hrtimer_forward", "fput",
};

static const char *const covered[] = { "pipe_",	 "vma_",      "hrtimer_",
				       "rwsem_", "irq_work_", "enqueue_",
				       "mmput" };

static uint64_t tracepoint_ids[G_N_ELEMENTS(tracepoints)];
static uint64_t function_addresses[G_N_ELEMENTS(functions)];
static GArray *cover_addresses;
static Dl_info libc;
static int probed_fd = -1;
static uint64_t probed_offset;

static uint64_t find_tracepoint(const char *name)
{
	g_autofree char *path =
		g_strdup_printf("/sys/kernel/tracing/events/%s/id", name);
	g_autofree char *text = NULL;

	must(g_file_get_contents(g_strdelimit(path, ":", '/'), &text, NULL,
				 NULL));
	return atoi(text);
}

static void note_function(const char *name, uint64_t address)
{
	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
		if (!strcmp(name, functions[i]))
			function_addresses[i] = address;
	for (size_t i = 0; i < G_N_ELEMENTS(covered); i++)
		if (*name == *covered[i] && g_str_has_prefix(name, covered[i]))
			g_array_append_val(cover_addresses, address);
}

/* The kernel's own code comes first, by address. */
static void find_functions(void)
{
	FILE *symbols = fopen("/proc/kallsyms", "r");
	char line[1024];

	must(symbols);
	cover_addresses = g_array_new(false, false, sizeof(uint64_t));
	while (fgets(line, sizeof(line), symbols) && !strstr(line, " _etext"))
		if (line[17] == 'T' || line[17] == 't')
			note_function(g_strchomp(line + 19),
				      strtoull(line, NULL, 16));
	fclose(symbols);
	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
		must(function_addresses[i]);
	must(cover_addresses->len > MAX_SITES);
	for (size_t i = 0; i < cover_addresses->len; i++) {
		uint64_t *place = &g_array_index(cover_addresses, uint64_t, i);

		*place = past_ftrace(*place);
	}
}

void sources_probe_file(const char *path, uint64_t offset)
{
	close(probed_fd);
	probed_fd = open(path, O_RDONLY | O_CLOEXEC);
	probed_offset = offset;
	must(probed_fd >= 0);
}

void sources_init(void)
{
	int err = insert_test_module("sprof_repoke");

	/* Sources patch code that is running, which an emulator gets wrong. */
	must(!err || err == -EEXIST);
	for (size_t i = 0; i < G_N_ELEMENTS(tracepoints); i++)
		tracepoint_ids[i] = find_tracepoint(tracepoints[i]);
	find_functions();
	must(dladdr(mprotect, &libc));
	/* Its code lies as far into the file as into its memory. */
	sources_probe_file(libc.dli_fname, libc.dli_saddr - libc.dli_fbase);
}

const char *source_name(uint32_t type)
{
	return types[type].name;
}

bool source_exists(const struct sprof_info *info, uint32_t type)
{
	return info->features & types[type].feature;
}

static void add_site(struct source *source, uint64_t place)
{
	struct sprof_site *next = source->sites + source->arg.nr_sites;

	if (source->arg.nr_sites && next[-1].place >= place)
		return;
	next->place = place;
	source->arg.sites = address_of(source->sites);
	source->arg.nr_sites++;
}

static void describe_cover(struct source *source)
{
	uint32_t first = below(cover_addresses->len - MAX_SITES);

	source->arg.period = 0;
	source->arg.budget = 0;
	for (uint32_t i = 0, count = PICK(2, 4, MAX_SITES); i < count; i++)
		add_site(source,
			 g_array_index(cover_addresses, uint64_t, first + i));
}

void source_describe(struct source *source, const struct sprof_info *info,
		     uint32_t type)
{
	struct sprof_source *arg = &source->arg;

	*source = (struct source){ .arg = { sizeof(*arg), .type = type,
					    .period = 1 } };
	switch (type) {
	case SPROF_SOURCE_COUNTER:
		arg->event_type = PERF_TYPE_SOFTWARE;
		arg->event_config = PICK(PERF_COUNT_SW_PAGE_FAULTS,
					 PERF_COUNT_SW_CONTEXT_SWITCHES,
					 PERF_COUNT_SW_CPU_MIGRATIONS);
		break;
	case SPROF_SOURCE_TRACEPOINT:
		arg->event_config = ANY_OF(tracepoint_ids);
		break;
	case SPROF_SOURCE_KPROBE:
		add_site(source, ANY_OF(function_addresses));
		break;
	case SPROF_SOURCE_UPROBE:
		arg->fd = probed_fd;
		add_site(source, probed_offset);
		break;
	case SPROF_SOURCE_COVER:
		describe_cover(source);
		break;
	default:
		arg->period = info->min_period;
	}
}

const char *any_tracepoint(void)
{
	return ANY_OF(tracepoints);
}

const char *any_kernel_function(void)
{
	return ANY_OF(functions);
}

const char *libc_path(void)
{
	return libc.dli_fname;
}
