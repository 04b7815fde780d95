// SPDX-License-Identifier: GPL-2.0
#include "record/events/probe.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/sort.h"
#include "base/text.h"
#include "debuginfo/entries.h"
#include "elf/demangle.h"
#include "elf/image.h"
#include "helper/helper.h"

#define TIMEOUT_S 60

/* The helper's request. */
struct question {
	bool sdt;
	char path[PATH_MAX];
	char target[]; /* as in struct event; empty to list the SDT probes */
};

/* One pass over a file's functions, by either mangled or demangled names. */
struct match {
	struct symbol_match symbols;
	GPtrArray *names;
	GHashTable *offsets;
	bool indirect;
	bool imported;
};

static json_t *site_json(const struct sdt_site *site)
{
	return json_pack("{sI sI so}", "offset", (json_int_t)site->offset,
			 "semaphore", (json_int_t)site->semaphore_offset,
			 "arguments", text_to_json(site->arguments));
}

static int by_name(const void *a, const void *b)
{
	const struct sdt_site *x = a, *y = b;

	return strcmp(x->provider, y->provider) ?: strcmp(x->name, y->name);
}

static json_t *list_probes(GArray *all)
{
	const struct sdt_site *sites = (struct sdt_site *)all->data;
	json_t *probes = json_array(), *list = NULL;

	g_array_sort(all, by_name);
	for (guint i = 0; i < all->len; i++) {
		if (!i || by_name(&sites[i - 1], &sites[i])) {
			list = json_array();
			json_array_append_new(
				probes,
				json_pack("{so so so}", "provider",
					  text_to_json(sites[i].provider),
					  "name", text_to_json(sites[i].name),
					  "sites", list));
		}
		json_array_append_new(list, site_json(&sites[i]));
	}
	return probes;
}

static void explain_no_probe(const GArray *all, const char *target,
			     GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *advice = NULL;

	for_each_item(const struct sdt_site, site, all)
		g_ptr_array_add(names, g_strconcat(site->provider, ":",
						   site->name, NULL));
	advice = names_suggest(target, names);
	if (!all->len)
		fail(error,
		     "it has no SDT probes; uprobe:BINARY:FUNCTION needs none");
	else
		fail(error, "it has no probe '%s'%s", target,
		     *advice ? advice : "; 'profile list BINARY' shows them");
}

static json_t *find_probe(const GArray *all, const char *target, GError **error)
{
	json_auto_t *sites = json_array();

	for_each_item(const struct sdt_site, site, all) {
		g_autofree char *name =
			g_strconcat(site->provider, ":", site->name, NULL);

		if (strcmp(name, target))
			continue;
		if (site->semaphore && !site->semaphore_offset) {
			fail(error,
			     "the semaphore of '%s' is not in the file, so the kernel cannot raise it; define it in the section .probes",
			     name);
			return NULL;
		}
		json_array_append_new(sites, site_json(site));
	}
	if (json_array_size(sites))
		return json_pack("{sO}", "sites", sites);
	explain_no_probe(all, target, error);
	return NULL;
}

static void match_deinit(struct match *match)
{
	if (!match->offsets)
		return;
	symbol_match_deinit(&match->symbols);
	g_ptr_array_unref(match->names);
	g_hash_table_unref(match->offsets);
}

/* Replaces @match. Returns whether @name_of gives @wanted for any defined function. */
static bool match_names(struct match *match, const struct entries *entries,
			const char *wanted, char *(*name_of)(const char *))
{
	match_deinit(match);
	*match = (struct match){
		.names = g_ptr_array_new_with_free_func(g_free),
		.offsets = g_hash_table_new(NULL, NULL),
	};
	symbol_match_init(&match->symbols, wanted);
	for_each_item(const struct entry, entry, entries->list) {
		char *name = name_of(entry->name);

		g_ptr_array_add(match->names, name);
		if (entry->kind == ENTRY_IMPORTED) {
			match->imported |= !strcmp(name, wanted);
		} else if (symbol_match_offer(&match->symbols, name)) {
			match->indirect |= entry->kind == ENTRY_INDIRECT;
			g_hash_table_add(match->offsets, (void *)entry->offset);
		}
	}
	return g_hash_table_size(match->offsets);
}

/* Tries the mangled names first, since demangling a large library takes seconds. */
static bool match_any(struct match *match, const struct entries *entries,
		      const char *wanted)
{
	if (match_names(match, entries, wanted, g_strdup))
		return true;
	return !match->imported &&
	       match_names(match, entries, wanted,
			   strchr(wanted, '(') ? demangle_signature :
						 demangle_symbol);
}

/* glibc calls the choices for strlen __strlen_avx2, __strlen_sse2 and so on. */
static void refuse_indirect(const struct match *match, GError **error)
{
	const char *wanted = match->symbols.wanted, *example = NULL;
	g_autofree char *prefix = g_strconcat("__", wanted, "_", NULL);

	for_each_pointer(const char, name, match->names)
		if (g_str_has_prefix(name, prefix) && !strstr(name, "_chk"))
			example = name;
	fail(error,
	     "'%s' is an IFUNC, which only chooses among versions for each CPU; probe the version that a timer profile shows%s%s",
	     wanted, example ? ", such as " : "", example ?: "");
}

static void explain_no_function(const struct match *match, bool has_symtab,
				GError **error)
{
	const char *wanted = match->symbols.wanted;
	g_autofree char *advice = symbol_match_advice(&match->symbols);

	if (match->imported)
		fail(error,
		     "it only calls '%s'; name the library that has it, one of those that ldd lists",
		     wanted);
	else if (!has_symtab)
		fail(error,
		     "it exports no function '%s', and for the others needs a debug file that its owner or anyone can read%s",
		     wanted, advice);
	else
		fail(error, "it has no function '%s'%s", wanted,
		     *advice ? advice :
			       "; if that was inlined, probe its caller");
}

static json_t *match_json(const struct match *match)
{
	g_autoptr(GList) offsets = g_hash_table_get_keys(match->offsets);
	g_autofree char *caveat = symbol_match_caveat(
		&match->symbols, g_hash_table_size(match->offsets));
	json_t *sites = json_array();

	for (GList *each = offsets; each; each = each->next)
		json_array_append_new(
			sites, json_pack("{sI}", "offset",
					 (json_int_t)(uintptr_t)each->data));
	return json_pack("{so so*}", "sites", sites, "caveat",
			 caveat ? text_to_json(caveat) : NULL);
}

static json_t *find_function(const struct question *question,
			     const struct image *image, int fd, GError **error)
{
	const char *wanted = question->target;
	struct entries entries;
	struct match match = {};
	json_t *answer = NULL;

	entries_init(&entries, image);
	if ((!match_any(&match, &entries, wanted) || match.indirect) &&
	    !entries.has_symtab &&
	    entries_add_debug(&entries, fd, question->path))
		match_any(&match, &entries, wanted);

	if (match.indirect)
		refuse_indirect(&match, error);
	else if (g_hash_table_size(match.offsets))
		answer = match_json(&match);
	else
		explain_no_function(&match, entries.has_symtab, error);
	match_deinit(&match);
	entries_deinit(&entries);
	return answer;
}

static json_t *examine(const struct question *question,
		       const struct image *image, int fd, GError **error)
{
	g_autoptr(GArray) all = NULL;

	if (!question->sdt)
		return find_function(question, image, fd, error);
	all = sdt_sites(image, error);
	if (!all)
		return NULL;
	return *question->target ? find_probe(all, question->target, error) :
				   list_probes(all);
}

static bool is_script(int fd)
{
	char magic[2];

	return pread(fd, magic, sizeof(magic), 0) == sizeof(magic) &&
	       !memcmp(magic, "#!", sizeof(magic));
}

/* Runs as the file's owner, who gains nothing by exploiting this process. */
static bool confine_to_owner(int fd, GError **error)
{
	struct stat status;

	if (fstat(fd, &status))
		return fail_errno(error, "cannot examine it");
	return confine(status.st_uid ?: NOBODY, NOBODY, status.st_uid ?: NOBODY,
		       error);
}

/* This and all above run in the helper. */
static GBytes *answer_question(const struct helper_request *request,
			       GError **error)
{
	json_auto_t *answer = NULL;
	int fd = request->fds.fds[0];
	struct image image;
	char *text;
	Elf *elf;

	if (!confine_to_owner(fd, error))
		return NULL;
	if (is_script(fd)) {
		fail(error,
		     "it is a script; name its interpreter, or the program that it starts");
		return NULL;
	}
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	if (image_init(&image, elf, error))
		answer = examine(request->data, &image, fd, error);
	image_deinit(&image);
	elf_end(elf);
	if (!answer)
		return NULL;
	text = json_dumps(answer, JSON_COMPACT);
	return g_bytes_new_take(text, strlen(text));
}

/* It may open the file's debug file too. */
static const struct helper_type site_finder = {
	.name = "profile-probes",
	.call = answer_question,
	.confinement = CONFINE_READER,
};

static GBytes *ask(int fd, const char *path, const struct event *event,
		   GError **error)
{
	size_t size = sizeof(struct question) + strlen(event->target) + 1;
	g_autofree struct question *question = g_malloc0(size);
	struct helper_request request = { question, size,
					  .fds = { 1, { fd } } };
	struct helper *helper;

	question->sdt = event->sdt;
	g_strlcpy(question->path, path, sizeof(question->path));
	g_stpcpy(question->target, event->target);
	helper = helper_start(&site_finder, &request, error);
	if (!helper)
		return NULL;
	if (helper_wait(helper, TIMEOUT_S * 1000))
		return helper_finish(helper, error);
	helper_abandon(helper);
	fail(error, "it could not be read within %d s; copy it to a local disk",
	     TIMEOUT_S);
	return NULL;
}

json_t *sites_find(int fd, const char *path, const struct event *event,
		   GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(GBytes) bytes = ask(fd, path, event, &cause);
	g_autofree char *problem = NULL;
	json_t *answer = NULL;

	if (bytes)
		answer = json_loadb(g_bytes_get_data(bytes, NULL),
				    g_bytes_get_size(bytes), 0, NULL);
	if (answer)
		return answer;
	problem = text_printable(cause ? cause->message :
					 "the process that read it went wrong");
	fail(error, "%s", problem);
	return NULL;
}
