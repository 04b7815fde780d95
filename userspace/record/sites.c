// SPDX-License-Identifier: GPL-2.0
#include "record/sites.h"

#include <unistd.h>

#include "base/spelling.h"
#include "base/text.h"
#include "elf/demangle.h"
#include "elf/entries.h"
#include "elf/sdt.h"
#include "record/describe.h"
#include "record/namesakes.h"
#include "record/sandbox.h"

struct question {
	const char *path;
	const struct event *event; /* NULL asks for the list */
	int fd;
	struct image image;
};

/* One look through a file's functions, by one way to spell them. */
struct match {
	struct namesakes namesakes;
	GPtrArray *spellings;
	GHashTable *offsets;
	bool indirect;
	bool imported;
};

static json_t *site_json(const struct sdt_site *site)
{
	return json_pack("{sI sI so}", "offset", (json_int_t)site->offset,
			 "semaphore", (json_int_t)site->semaphore_offset,
			 "arguments", describe_text(site->arguments));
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
					  describe_text(sites[i].provider),
					  "name", describe_text(sites[i].name),
					  "sites", list));
		}
		json_array_append_new(list, site_json(&sites[i]));
	}
	return probes;
}

static void lack_probe(const GArray *all, const struct event *event,
		       GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *advice = NULL;

	for (guint i = 0; i < all->len; i++) {
		const struct sdt_site *site =
			&g_array_index(all, struct sdt_site, i);

		g_ptr_array_add(names, g_strconcat(site->provider, ":",
						   site->name, NULL));
	}
	advice = names_suggest(event->target, names);
	if (!all->len)
		fail(error,
		     "it has no SDT probes; uprobe:BINARY:FUNCTION needs none");
	else
		fail(error, "it has no probe '%s'%s", event->target,
		     *advice ? advice : "; 'profile list BINARY' shows them");
}

static json_t *find_probe(const GArray *all, const struct event *event,
			  GError **error)
{
	json_auto_t *sites = json_array();

	for (guint i = 0; i < all->len; i++) {
		const struct sdt_site *site =
			&g_array_index(all, struct sdt_site, i);
		g_autofree char *name =
			g_strconcat(site->provider, ":", site->name, NULL);

		if (strcmp(name, event->target))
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
	lack_probe(all, event, error);
	return NULL;
}

static void match_deinit(struct match *match)
{
	if (!match->offsets)
		return;
	namesakes_deinit(&match->namesakes);
	g_ptr_array_unref(match->spellings);
	g_hash_table_unref(match->offsets);
}

/* Replaces @match. Returns whether the file defines something so spelled. */
static bool match_spelled(struct match *match, const struct entries *entries,
			  const char *wanted, char *(*spell)(const char *))
{
	match_deinit(match);
	*match = (struct match){
		.spellings = g_ptr_array_new_with_free_func(g_free),
		.offsets = g_hash_table_new(NULL, NULL),
	};
	namesakes_init(&match->namesakes, wanted);
	for (guint i = 0; i < entries->list->len; i++) {
		const struct entry *entry =
			&g_array_index(entries->list, struct entry, i);
		char *name = spell(entry->name);

		g_ptr_array_add(match->spellings, name);
		if (entry->kind == ENTRY_IMPORTED) {
			match->imported |= !strcmp(name, wanted);
		} else if (namesakes_offer(&match->namesakes, name)) {
			match->indirect |= entry->kind == ENTRY_INDIRECT;
			g_hash_table_add(match->offsets, (void *)entry->offset);
		}
	}
	return g_hash_table_size(match->offsets);
}

/* As a symbol first: demangling all of a large library takes seconds. */
static bool match_any(struct match *match, const struct entries *entries,
		      const char *wanted)
{
	if (match_spelled(match, entries, wanted, g_strdup))
		return true;
	return !match->imported &&
	       match_spelled(match, entries, wanted,
			     strchr(wanted, '(') ? demangle_signature :
						   demangle_symbol);
}

/* glibc calls the choices for strlen __strlen_avx2, __strlen_sse2 and so on. */
static void refuse_indirect(const struct match *match, GError **error)
{
	const char *wanted = match->namesakes.wanted, *example = NULL;
	g_autofree char *prefix = g_strconcat("__", wanted, "_", NULL);

	for (guint i = 0; i < match->spellings->len; i++)
		if (g_str_has_prefix(match->spellings->pdata[i], prefix) &&
		    !strstr(match->spellings->pdata[i], "_chk"))
			example = match->spellings->pdata[i];
	fail(error,
	     "'%s' is an IFUNC, which only chooses among versions for each CPU; probe the version that a timer profile shows%s%s",
	     wanted, example ? ", such as " : "", example ?: "");
}

static void lack_function(const struct match *match, bool has_symtab,
			  GError **error)
{
	const char *wanted = match->namesakes.wanted;
	g_autofree char *advice = namesakes_advice(&match->namesakes);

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
	g_autofree char *caveat = namesakes_caveat(
		&match->namesakes, g_hash_table_size(match->offsets));
	json_t *sites = json_array();

	for (GList *each = offsets; each; each = each->next)
		json_array_append_new(
			sites, json_pack("{sI}", "offset",
					 (json_int_t)(uintptr_t)each->data));
	return json_pack("{so so*}", "sites", sites, "caveat",
			 caveat ? describe_text(caveat) : NULL);
}

static json_t *find_function(const struct question *question, GError **error)
{
	const char *wanted = question->event->target;
	struct entries entries;
	struct match match = {};
	json_t *answer = NULL;

	entries_init(&entries, &question->image);
	if ((!match_any(&match, &entries, wanted) || match.indirect) &&
	    !entries.has_symtab &&
	    entries_add_debug(&entries, &question->image, question->fd,
			      question->path))
		match_any(&match, &entries, wanted);

	if (match.indirect)
		refuse_indirect(&match, error);
	else if (g_hash_table_size(match.offsets))
		answer = match_json(&match);
	else
		lack_function(&match, entries.has_symtab, error);
	match_deinit(&match);
	entries_deinit(&entries);
	return answer;
}

static json_t *examine(const struct question *question, GError **error)
{
	const struct event *event = question->event;
	g_autoptr(GArray) all = NULL;

	if (event && !event->sdt)
		return find_function(question, error);
	all = sdt_sites(&question->image, error);
	if (!all)
		return NULL;
	return event ? find_probe(all, event, error) : list_probes(all);
}

static bool is_script(int fd)
{
	char magic[2];

	return pread(fd, magic, sizeof(magic), 0) == sizeof(magic) &&
	       !memcmp(magic, "#!", sizeof(magic));
}

/* This and all above run in the confined process. */
static GBytes *answer_question(void *context, GError **error)
{
	struct question *question = context;
	json_auto_t *answer = NULL;
	char *text;
	Elf *elf;

	if (is_script(question->fd)) {
		fail(error,
		     "it is a script; name its interpreter, or the program that it starts");
		return NULL;
	}
	elf_version(EV_CURRENT);
	elf = elf_begin(question->fd, ELF_C_READ, NULL);
	if (image_init(&question->image, elf, error))
		answer = examine(question, error);
	image_deinit(&question->image);
	elf_end(elf);
	if (!answer)
		return NULL;
	text = json_dumps(answer, JSON_COMPACT);
	return g_bytes_new_take(text, strlen(text));
}

static json_t *ask(struct question question, GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(GBytes) bytes =
		sandbox_ask(question.fd, answer_question, &question, &cause);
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

json_t *sites_list(int fd, const char *path, GError **error)
{
	return ask((struct question){ .path = path, .fd = fd }, error);
}

json_t *sites_find(int fd, const char *path, const struct event *event,
		   GError **error)
{
	return ask((struct question){ .path = path, .event = event, .fd = fd },
		   error);
}
