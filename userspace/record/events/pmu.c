// SPDX-License-Identifier: GPL-2.0
#include "record/events/pmu.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

#define X86(event, umask, cmask) ((event) | (umask) << 8 | (cmask) << 24)

/*
 * From tools/perf/pmu-events in Linux 6.12. On a hybrid CPU the kind of core
 * decides too.
 */
static const struct {
	const char *cpus;
	const char *pmu;
	const char *name;
	uint64_t config;
} stall_counters[] = {
	/* Ivy Bridge, Haswell and Broadwell. */
	{ "GenuineIntel-6-(3[ACDEF]|4[567F]|56)", "cpu",
	  "CYCLE_ACTIVITY.STALLS_LDM_PENDING", X86(0xa3, 0x06, 6) },
	/* Skylake to Rocket Lake. */
	{ "GenuineIntel-6-(4E|5[5E]|6[AC]|7[DE]|8[CDE]|9E|A[567])", "cpu",
	  "CYCLE_ACTIVITY.STALLS_MEM_ANY", X86(0xa3, 0x14, 20) },
	/* Sapphire to Granite Rapids; the large cores of Alder to Meteor Lake. */
	{ "GenuineIntel-6-(8F|9[7A]|A[ACDE]|B[7AF]|CF)", "cpu|cpu_core",
	  "EXE_ACTIVITY.BOUND_ON_LOADS", X86(0xa6, 0x21, 5) },
	/* Tremont and Gracemont. */
	{ "GenuineIntel-6-(86|9[67AC]|B[7AEF])", "cpu|cpu_atom",
	  "MEM_BOUND_STALLS.LOAD", X86(0x34, 0x07, 0) },
	/* Crestmont. */
	{ "GenuineIntel-6-(A[ACF]|B6)", "cpu|cpu_atom",
	  "MEM_BOUND_STALLS_LOAD.ALL", X86(0x34, 0x7f, 0) },
	/* Zen 4 and 5. */
	{ "AuthenticAMD-(25-[16-9A].|26-.+)", "cpu",
	  "ex_no_retire.load_not_complete", X86(0xd6, 0xa2, 0) },
};

/* Units outside the cores have a "cpumask" instead of "cpus". */
static void add_pmu(GArray *pmus, const char *directory, const char *name)
{
	g_autofree char *type = text_read("%s/%s/type", directory, name);
	g_autofree char *cpus = text_read("%s/%s/cpus", directory, name);
	struct pmu pmu = { .everywhere = !cpus };

	if (!type || (cpus ? !units_parse_cpus(cpus, pmu.cpus, NULL) :
			     strcmp(name, "cpu")))
		return;
	g_strlcpy(pmu.name, name, sizeof(pmu.name));
	pmu.type = strtoul(type, NULL, 10);
	g_array_append_val(pmus, pmu);
}

GArray *pmus_find(const char *directory)
{
	GArray *pmus = g_array_new(false, false, sizeof(struct pmu));
	g_autoptr(GDir) dir = g_dir_open(directory, 0, NULL);
	const char *name;

	while (dir && (name = g_dir_read_name(dir)))
		add_pmu(pmus, directory, name);
	g_array_sort(pmus, (GCompareFunc)strcmp);
	return pmus;
}

char *pmu_cpu_id(const char *cpuinfo)
{
	char line[256], vendor[32] = "", family[16] = "", model[16] = "";
	FILE *file = fopen(cpuinfo, "re");

	while (file && fgets(line, sizeof(line), file) &&
	       sscanf(line, "model : %15s", model) != 1)
		if (sscanf(line, "vendor_id : %31s", vendor) != 1)
			sscanf(line, "cpu family : %15s", family);
	if (file)
		fclose(file);
	return *model ? g_strdup_printf("%s-%s-%lX", vendor, family,
					strtoul(model, NULL, 10)) :
			g_strdup("");
}

static bool matches(const char *pattern, const char *text)
{
	g_autofree char *whole = g_strdup_printf("^(%s)$", pattern);

	return g_regex_match_simple(whole, text, 0, 0);
}

const char *pmu_stall_counter(const char *directory, const struct pmu *pmu,
			      const char *cpu_id, uint64_t *config)
{
	/* Arm's cores say what they have, and the kernel passes that on. */
	g_autofree char *own = text_read("%s/%s/events/stall_backend_mem",
					 directory, pmu->name);

	if (own && g_str_has_prefix(own, "event=")) {
		*config = strtoull(own + strlen("event="), NULL, 0);
		return "STALL_BACKEND_MEM";
	}
	for (size_t i = 0; i < G_N_ELEMENTS(stall_counters); i++) {
		if (matches(stall_counters[i].cpus, cpu_id) &&
		    matches(stall_counters[i].pmu, pmu->name)) {
			*config = stall_counters[i].config;
			return stall_counters[i].name;
		}
	}
	return NULL;
}

uint64_t pmu_rate_limit(void)
{
	g_autofree char *text =
		text_read("/proc/sys/kernel/perf_event_max_sample_rate");

	return text ? strtoull(text, NULL, 10) : 0;
}
