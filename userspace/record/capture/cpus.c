// SPDX-License-Identifier: GPL-2.0
#include "record/capture/cpus.h"

#include <unistd.h>

#define CPU_DIRECTORY "devices/system/cpu/"

/* A timer this slow, as for continuous profiling, needs a quarter of the default. */
#define SLOW_HZ 250

/* Half of it has room for a few of the longest stack copies. */
#define MIN_DEFAULT_RING (1 * MIB)

/* By the kernel's command line, and by a cpuset partition. */
static const char *const isolation_files[] = {
	CPU_DIRECTORY "isolated",
	CPU_DIRECTORY "nohz_full",
	"fs/cgroup/cpuset.cpus.isolated",
};

/* Adds to @bitmap. For no CPUs, the kernel writes an empty line or "(null)". */
static bool read_list(const char *sysfs, const char *name, uint8_t *bitmap,
		      GError **error)
{
	g_autofree char *path = g_build_filename(sysfs, name, NULL);
	g_autofree char *list = NULL;

	return g_file_get_contents(path, &list, NULL, error) &&
	       (!g_ascii_isdigit(*list) ||
		units_parse_cpus(g_strstrip(list), bitmap, error));
}

/* NULL if it is empty. */
static char *format_list(const uint8_t *bitmap)
{
	GString *list = g_string_new(NULL);

	for (unsigned int cpu = 0; cpu < UNITS_MAX_CPUS; cpu++) {
		if (!units_has_cpu(bitmap, cpu))
			continue;
		if (!units_has_cpu(bitmap, cpu - 1))
			g_string_append_printf(list, "%s%u",
					       list->len ? "," : "", cpu);
		else if (!units_has_cpu(bitmap, cpu + 1))
			g_string_append_printf(list, "-%u", cpu);
	}
	return g_string_free(list, !list->len);
}

static bool take_named(struct cpu_choice *choice,
		       const struct record_config *config, const char *online,
		       unsigned int nr_cpus, GError **error)
{
	for (unsigned int cpu = nr_cpus; cpu < UNITS_MAX_CPUS; cpu++)
		if (units_has_cpu(config->cpus, cpu))
			return out_of_range(
				error, "there is no CPU %u; choose from %s",
				cpu, online);
	choice->list = g_strdup(config->cpu_list);
	memcpy(choice->bitmap, config->cpus, sizeof(choice->bitmap));
	return true;
}

/* A program that is named may be what the CPUs were isolated for, so it keeps them. */
static void spare_isolated(struct cpu_choice *choice,
			   const struct record_config *config,
			   const char *sysfs, const char *online,
			   unsigned int nr_cpus)
{
	uint8_t isolated[UNITS_MAX_CPUS / 8] = {};
	g_autofree char *list = NULL;

	/* A kernel that cannot isolate in some way lacks that file. */
	for (size_t i = 0; i < G_N_ELEMENTS(isolation_files); i++)
		read_list(sysfs, isolation_files[i], isolated, NULL);
	list = format_list(isolated);
	if (!list)
		return;
	if (config->pids->len || config->cgroup) {
		choice->remark = g_strdup_printf(
			"the isolated or nohz_full CPUs (%s) are sampled too, as the program may run there; -C can leave them out, and with them whatever runs there",
			list);
		return;
	}
	for (unsigned int cpu = 0; cpu < MIN(nr_cpus, UNITS_MAX_CPUS); cpu++)
		choice->bitmap[cpu / 8] |= !units_has_cpu(isolated, cpu)
					   << cpu % 8;
	choice->list = format_list(choice->bitmap) ?: g_strdup("none");
	choice->remark = g_strdup_printf(
		"the isolated or nohz_full CPUs (%s) are not sampled; -C %s includes them",
		list, online);
}

/* A minimal container has no /sys. */
static bool read_online(const char *sysfs, uint8_t *bitmap, GError **error)
{
	g_autofree char *path = g_build_filename(sysfs, CPU_DIRECTORY, NULL);
	g_autofree char *all = NULL;

	if (!access(path, F_OK))
		return read_list(sysfs, CPU_DIRECTORY "online", bitmap, error);
	all = g_strdup_printf("0-%ld", sysconf(_SC_NPROCESSORS_ONLN) - 1);
	return units_parse_cpus(all, bitmap, error);
}

bool cpus_choose(struct cpu_choice *choice, const struct record_config *config,
		 const char *sysfs, unsigned int nr_cpus, GError **error)
{
	uint8_t online[UNITS_MAX_CPUS / 8] = {};
	g_autofree char *list = NULL;

	*choice = (struct cpu_choice){};
	if (!read_online(sysfs, online, error))
		return false;
	list = format_list(online) ?: g_strdup("none");
	if (!config->cpu_list)
		spare_isolated(choice, config, sysfs, list, nr_cpus);
	else if (!take_named(choice, config, list, nr_cpus, error))
		return false;
	for (unsigned int cpu = 0; cpu < UNITS_MAX_CPUS; cpu++)
		choice->online +=
			units_has_cpu(online, cpu) &&
			(!choice->list || units_has_cpu(choice->bitmap, cpu));
	return choice->online ||
	       out_of_range(error, "no CPU in %s is online; choose from %s",
			    choice->list ?: "the machine", list);
}

void cpus_clear(struct cpu_choice *choice)
{
	g_clear_pointer(&choice->list, g_free);
	g_clear_pointer(&choice->remark, g_free);
}

uint64_t cpus_ring_size(const struct record_config *config, unsigned int online)
{
	bool slow = config->frequency <= SLOW_HZ && !config->events->len;

	if (config->memory)
		return config->memory / online;
	return MAX(RECORD_DEFAULT_MEMORY / (slow ? 4 : 1) / online,
		   MIN_DEFAULT_RING);
}
