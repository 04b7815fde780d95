// SPDX-License-Identifier: GPL-2.0
#include "record/import/kernel.h"

#include "base/sort.h"
#include "base/text.h"
#include "debuginfo/search.h"
#include "record/import/binaries.h"
#include "record/resolve/kernel_symbols.h"

/* The name of its mapping goes on with that of a symbol, as a rule "_text". */
#define PROPER "[kernel.kallsyms]"

static bool is_running_build(const char *module, const struct build_id *id)
{
	g_autofree char *recorded = format_build_id(id->bytes, id->size);
	g_autofree char *running = kernel_build_id(module);

	return id->size && !strcmp(recorded, running);
}

static struct kallsyms *running_symbols(struct recorded_kernel *kernel,
					GError **error)
{
	if (!kernel->looked_for_running)
		kernel->running = kallsyms_read(KALLSYMS_PATH, error);
	kernel->looked_for_running = true;
	return kernel->running;
}

static bool take_symbols(const struct candidate *candidate, void *result,
			 GError **error)
{
	struct kallsyms **symbols = result;

	*symbols = kallsyms_from_elf(candidate->elf);
	return *symbols || search_lacks(candidate, "symbols", error);
}

/* It is quicker to read than /proc/kallsyms, of which it is a copy. */
static struct kallsyms *cached_symbols(const struct recorded_kernel *kernel)
{
	g_autofree char *path = binaries_cached(&kernel->id, "kallsyms");

	return kallsyms_read(path, NULL);
}

static struct kallsyms *vmlinux_symbols(const struct recorded_kernel *kernel)
{
	static const struct search_spec spec = { .take = take_symbols };
	struct kallsyms *symbols = NULL;
	struct recorded_file file = {
		.kind = RECORDED_KERNEL,
		.path = "[kernel]",
		.release = kernel->survey->file->release,
		.build_id = kernel->id.bytes,
		.build_id_size = kernel->id.size,
		.offline = true,
	};

	search_build(&file, kernel->places, &spec, &symbols, NULL);
	return symbols;
}

static bool find_symbols(struct recorded_kernel *kernel, GError **error)
{
	g_autoptr(GError) hidden = NULL;

	if (kernel->id.size)
		kernel->symbols = cached_symbols(kernel);
	if (!kernel->symbols && kernel->is_running)
		kernel->symbols = running_symbols(kernel, &hidden);
	if (!kernel->symbols && kernel->id.size)
		kernel->symbols = vmlinux_symbols(kernel);
	if (kernel->symbols)
		return true;
	if (kernel->is_running)
		return fail(error, "%s",
			    hidden ? hidden->message :
				     KALLSYMS_PATH " shows no addresses");
	return fail(
		error, "%s",
		kernel->id.size ?
			"the recorded kernel is not the running one; give its vmlinux with -b, or unpack its 'perf archive' in ~/.debug" :
			"the recording has no build ID for the kernel, and nothing shows that it is from this boot; record with --buildid-mmap");
}

/* Each boot puts the kernel elsewhere. */
static bool find_shift(struct recorded_kernel *kernel, GError **error)
{
	const struct kernel_code *proper = kernel->proper;
	const struct kallsym *anchor =
		kallsyms_find(kernel->symbols, proper->name + strlen(PROPER));

	if (!anchor)
		return fail(error,
			    "its symbols lack the one that perf went by");
	kernel->shift = anchor->address - proper->offset;
	return kernel->id.size || !kernel->shift ||
	       fail(error,
		    "the running kernel is at another address than the recorded one, which has no build ID; record with --buildid-mmap");
}

static bool has_symbols(struct recorded_kernel *kernel)
{
	g_autoptr(GError) error = NULL;

	if (kernel->looked)
		return !kernel->problem;
	kernel->looked = true;
	if (!kernel->proper)
		fail(&error,
		     "perf was not allowed to see where the kernel is; record as root");
	else if (find_symbols(kernel, &error))
		find_shift(kernel, &error);
	kernel->problem = error ? g_strdup(error->message) : NULL;
	return !error;
}

/* @shift leads from @ksym's address to its place in @symbols. */
static bool look_up(const struct kallsyms *symbols, const char *module,
		    uint64_t shift, struct sprof_ksym *ksym)
{
	const struct kallsym *all = (void *)symbols->list->data;
	size_t next = array_rank(symbols->list, ksym->address + shift);
	const struct kallsym *found;

	if (!next || next == symbols->list->len)
		return false;
	/* Of several names for an address, the kernel goes by the first. */
	for (found = &all[next - 1];
	     found > all && found[-1].address == found->address;)
		found--;
	if (!kallsym_is_code(found) || strcmp(found->module, module))
		return false;
	ksym->start = found->address - shift;
	ksym->length = all[next].address - found->address;
	g_strlcpy(ksym->name, found->name, sizeof(ksym->name));
	g_strlcpy(ksym->module, module, sizeof(ksym->module));
	return true;
}

/* Of "[a_b]" or "/lib/modules/6.1/a-b.ko.xz". */
static char *module_name(const struct kernel_code *code)
{
	char *name = g_path_get_basename(code->name + (*code->name == '['));

	name[strcspn(name, ".]/")] = '\0';
	return g_strdelimit(name, "-", '_');
}

static struct build_id module_id(const struct recorded_kernel *kernel,
				 const struct kernel_code *code)
{
	return code->build_id.size ?
		       code->build_id :
		       perf_data_build_id(kernel->survey->file, code->name);
}

/* perf took the start of a module from /proc/modules too. 0 if it is not there. */
static uint64_t loaded_at(const char *module)
{
	g_autofree char *text = text_read("/proc/modules");
	g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);
	size_t length = strlen(module);

	for (char **line = lines; *line; line++) {
		const char *address = strstr(*line, " 0x");

		if (address && !strncmp(*line, module, length) &&
		    (*line)[length] == ' ')
			return g_ascii_strtoull(address, NULL, 16);
	}
	return 0;
}

/* Even in one boot, a module may have made way for another build of itself. */
static uint64_t find_module(struct recorded_kernel *kernel,
			    const struct kernel_code *code, const char *module)
{
	struct build_id id = module_id(kernel, code);
	void *start;

	if (g_hash_table_lookup_extended(kernel->modules, code, NULL, &start))
		return (uintptr_t)start;
	start = NULL;
	if (kernel->is_running && is_running_build(module, &id) &&
	    running_symbols(kernel, NULL))
		start = (void *)loaded_at(module);
	g_hash_table_insert(kernel->modules, (void *)code, start);
	if (!start)
		g_ptr_array_add(kernel->unnamed_modules, g_strdup(module));
	return (uintptr_t)start;
}

static bool name_in_module(struct recorded_kernel *kernel,
			   const struct kernel_code *code,
			   struct sprof_ksym *ksym)
{
	g_autofree char *module = module_name(code);
	uint64_t start = find_module(kernel, code, module);

	return start &&
	       look_up(kernel->running, module, start - code->start, ksym);
}

static const struct kernel_code *code_at(GArray *list, uint64_t address)
{
	size_t rank = array_rank(list, address);
	const struct kernel_code *code =
		rank ? &g_array_index(list, struct kernel_code, rank - 1) :
		       NULL;

	return code && address - code->start < code->size ? code : NULL;
}

bool recorded_kernel_name(struct recorded_kernel *kernel,
			  struct sprof_ksym *ksym)
{
	const struct survey *survey = kernel->survey;
	const struct kernel_code *code =
		code_at(survey->generated, ksym->address);

	if (code) {
		ksym->start = code->start;
		ksym->length = code->size;
		g_strlcpy(ksym->name, code->name, sizeof(ksym->name));
		return *code->name;
	}
	code = code_at(survey->kernel_maps, ksym->address);
	if (code && !g_str_has_prefix(code->name, PROPER))
		return name_in_module(kernel, code, ksym);
	return has_symbols(kernel) && code &&
	       look_up(kernel->symbols, "", kernel->shift, ksym);
}

char *recorded_kernel_build_id(const struct recorded_kernel *kernel,
			       const char *module)
{
	/* A module has names only if it is the running build. */
	if (*module || (!kernel->id.size && kernel->looked && !kernel->problem))
		return kernel_build_id(module);
	return format_build_id(kernel->id.bytes, kernel->id.size);
}

/* Generated code that shared its place with other code, at any time, loses its name. */
static void drop_overlapping(GArray *list)
{
	struct kernel_code *all = (void *)list->data;

	for (size_t first = 0, next; first < list->len; first = next) {
		uint64_t end = all[first].start + all[first].size;
		bool mixed = false;

		for (next = first + 1;
		     next < list->len && all[next].start < end; next++) {
			end = MAX(end, all[next].start + all[next].size);
			mixed |= all[next].start != all[first].start ||
				 strcmp(all[next].name, all[first].name);
		}
		for (size_t i = first; mixed && i < next; i++)
			*all[i].name = '\0';
	}
}

void recorded_kernel_init(struct recorded_kernel *kernel, struct survey *survey,
			  const struct origin *origin,
			  const char *const *places)
{
	*kernel = (struct recorded_kernel){
		.survey = survey,
		.places = places,
		.id = perf_data_build_id(survey->file, PROPER),
		.modules = g_hash_table_new(NULL, NULL),
		.unnamed_modules = g_ptr_array_new_with_free_func(g_free),
	};
	sort_by_key(survey->kernel_maps);
	sort_by_key(survey->generated);
	drop_overlapping(survey->generated);
	for_each_item(struct kernel_code, code, survey->kernel_maps)
		if (g_str_has_prefix(code->name, PROPER) && code->offset)
			kernel->proper = code;
	if (kernel->proper && kernel->proper->build_id.size)
		kernel->id = kernel->proper->build_id;
	kernel->is_running = kernel->id.size ?
				     is_running_build("", &kernel->id) :
				     origin->same_boot;
}

void recorded_kernel_deinit(struct recorded_kernel *kernel)
{
	if (kernel->symbols != kernel->running)
		kallsyms_destroy(kernel->symbols);
	kallsyms_destroy(kernel->running);
	g_hash_table_unref(kernel->modules);
	g_ptr_array_unref(kernel->unnamed_modules);
	g_free(kernel->problem);
}
