// SPDX-License-Identifier: GPL-2.0
/*
 * Each step has something to say of a function, such as its file. Where two that
 * are called alike meet, and the step says different things of them, all that are
 * so called in those objects take what it says into their names.
 */
#include "model/distinct.h"

#include <inttypes.h>

#include "elf/demangle.h"
#include "format/pairs.h"
#include "model/folded.h"
#include "model/scopes.h"

/* A name is STEM SUFFIX (FOLDED, SOURCE, ...), without the parts that it lacks. */
enum part {
	STEM,
	SUFFIX, /* of a clone, such as ".cold" */
	FOLDED,
	SOURCE,
	UNIT,
	VARIANT,
	PLACE,
	SLOT,
	BUILD,
	OBJECT,
	NR_PARTS,
};

struct label {
	uint32_t function;
	const char *parts[NR_PARTS];
	bool contested; /* another function has the stem */
	bool widespread; /* one of another object does */

	/* For the present step. The names are numbered by id_of(). */
	const char *said;
	uint32_t name;
	uint32_t origin; /* the name without the suffix */
	uint32_t group; /* one of those two: all of a group are renamed at once */
	uint32_t domain; /* the builds that are named alike */
};

struct namer {
	struct model *model;
	enum distinct_mode mode;
	struct label *labels; /* by function */
	GArray *members; /* struct scope_member, of the contested ones */
	GHashTable *ids;
};

static G_GNUC_PRINTF(2, 3) const
	char *text(const struct namer *namer, const char *format, ...)
{
	g_autofree char *made = NULL;
	va_list args;

	va_start(args, format);
	made = g_strdup_vprintf(format, args);
	va_end(args);
	return g_string_chunk_insert_const(namer->model->strings, made);
}

static const struct model_function *function_of(const struct namer *namer,
						const struct label *label)
{
	return model_function(namer->model, label->function);
}

static const struct model_object *object_of(const struct namer *namer,
					    const struct label *label)
{
	return model_object(namer->model, function_of(namer, label)->object);
}

static const char *stem_of(const struct namer *namer, const char *name)
{
	size_t length = demangle_original_length(name);

	return name[length] ? text(namer, "%.*s", (int)length, name) : name;
}

static bool is_by_address(const struct label *label)
{
	return label->parts[PLACE] || label->parts[SLOT];
}

/* What the steps say. NULL is no opinion, and "" differs from any other text. */

static const char *say_parameters(const struct namer *namer,
				  const struct label *label)
{
	const char *symbol = function_of(namer, label)->raw_symbol;

	if (label->parts[FOLDED] || !demangle_is_mangled(symbol))
		return NULL;
	return model_demangle(namer->model, stem_of(namer, symbol), true);
}

static const char *say_file(const struct namer *namer,
			    const struct label *label)
{
	const char *path = function_of(namer, label)->declared_in;
	const char *slash = path ? strrchr(path, '/') : NULL;

	return slash ? text(namer, "%s", slash + 1) : path;
}

/* The last two parts of the path. */
static const char *say_folder(const struct namer *namer,
			      const struct label *label)
{
	const char *path = function_of(namer, label)->declared_in;
	const char *slash = path ? strrchr(path, '/') : NULL;

	slash = slash ? memrchr(path, '/', slash - path) : NULL;
	return slash ? text(namer, "%s", slash + 1) : path;
}

static const char *say_path(const struct namer *namer,
			    const struct label *label)
{
	return function_of(namer, label)->declared_in;
}

static const char *say_line(const struct namer *namer,
			    const struct label *label)
{
	const char *file = label->parts[SOURCE] ?: say_file(namer, label);

	return file ? text(namer, "%s:%u", file,
			   function_of(namer, label)->declared) :
		      NULL;
}

static const char *say_unit(const struct namer *namer,
			    const struct label *label)
{
	if (model_is_inlined(namer->model, label->function))
		return NULL;
	return function_of(namer, label)->file ?: "";
}

/* A virtual destructor has a second function, which also frees the object. */
static const char *say_variant(const struct namer *namer,
			       const struct label *label)
{
	const char *symbol = function_of(namer, label)->raw_symbol;

	return strchr(label->parts[STEM], '~') && strstr(symbol, "D0Ev") ?
		       "deleting" :
		       "";
}

/* An address means nothing in another build, so a comparison sums those. */
static const char *say_place(const struct namer *namer,
			     const struct label *label)
{
	const struct model_function *function = function_of(namer, label);

	if (function->kind == MODEL_FUNCTION_INLINED ||
	    (namer->mode == DISTINCT_COMPARED && label->widespread))
		return NULL;
	if (function->namesakes)
		return text(namer, "#%u", function->rank + 1);
	if (model_in_kernel(namer->model, label->function))
		return text(namer, "%u bytes", function->size);
	return text(namer, "0x%" PRIx64, function->start);
}

static const char *say_slot(const struct namer *namer,
			    const struct label *label)
{
	uint32_t slot = function_of(namer, label)->slot;

	return slot && say_place(namer, label) ?
		       text(namer, "0x...%03x", slot - 1) :
		       NULL;
}

static const char *say_build(const struct namer *namer,
			     const struct label *label)
{
	const char *id = object_of(namer, label)->build_id;

	return is_by_address(label) && *id ? text(namer, "build %.8s", id) :
					     NULL;
}

/* The object that a reader would assume keeps the plain name. */
enum standing {
	INCIDENTAL, /* the dynamic loader, the vDSO and modules */
	KERNEL,
	LIBRARY,
	PROGRAM,
};

static enum standing standing_of(const struct model_object *object)
{
	if (object->kind == PROF_OBJECT_KERNEL)
		return KERNEL;
	if (object->kind != PROF_OBJECT_FILE ||
	    g_str_has_prefix(object->name, "ld-linux"))
		return INCIDENTAL;
	return strstr(object->name, ".so") ? LIBRARY : PROGRAM;
}

static const char *say_object(const struct namer *namer,
			      const struct label *label, enum standing up_to)
{
	const struct model_object *object = object_of(namer, label);
	const char *name = object->name;

	if (standing_of(object) > up_to)
		return "";
	if (*name == '[' && g_str_has_suffix(name, "]"))
		return text(namer, "%.*s", (int)strlen(name) - 2, name + 1);
	return name;
}

static const char *say_incidental(const struct namer *namer,
				  const struct label *label)
{
	return say_object(namer, label, INCIDENTAL);
}

static const char *say_kernel(const struct namer *namer,
			      const struct label *label)
{
	return say_object(namer, label, KERNEL);
}

static const char *say_library(const struct namer *namer,
			       const struct label *label)
{
	return say_object(namer, label, LIBRARY);
}

static const char *say_program(const struct namer *namer,
			       const struct label *label)
{
	return say_object(namer, label, PROGRAM);
}

static const char *say_object_path(const struct namer *namer,
				   const struct label *label)
{
	return object_of(namer, label)->path;
}

#define SCOPE_TASKS (SCOPE_PROCESS | SCOPE_COMM)

static const struct step {
	const char *(*say)(const struct namer *namer,
			   const struct label *label);
	enum part part;
	unsigned int scopes;
	bool by_clone; /* it says another thing of each clone of a function */
} steps[] = {
	{ say_parameters, STEM, SCOPE_OBJECT | SCOPE_TASKS, false },
	{ say_file, SOURCE, SCOPE_OBJECT, false },
	{ say_folder, SOURCE, SCOPE_OBJECT, false },
	{ say_path, SOURCE, SCOPE_OBJECT, false },
	{ say_line, SOURCE, SCOPE_OBJECT, false },
	{ say_unit, UNIT, SCOPE_OBJECT, false },
	{ say_variant, VARIANT, SCOPE_OBJECT, false },
	{ say_place, PLACE, SCOPE_OBJECT, true },
	{ say_slot, SLOT, SCOPE_OBJECT, true },
	{ say_build, BUILD, SCOPE_COMM, true },
	{ say_incidental, OBJECT, SCOPE_TASKS, false },
	{ say_kernel, OBJECT, SCOPE_TASKS, false },
	{ say_library, OBJECT, SCOPE_TASKS, false },
	{ say_program, OBJECT, SCOPE_TASKS, false },
	{ say_object_path, OBJECT, SCOPE_PROCESS, false },
};

/* From the parts before @end. */
static const char *spell(const struct namer *namer, const struct label *label,
			 bool with_suffix, enum part end)
{
	const char *suffix = with_suffix ? label->parts[SUFFIX] : "";
	g_autoptr(GString) notes = NULL;

	for (enum part part = FOLDED; part < end; part++) {
		if (!label->parts[part])
			continue;
		notes = notes ? g_string_append(notes, ", ") :
				g_string_new(NULL);
		g_string_append(notes, label->parts[part]);
	}
	if (notes)
		return text(namer, "%s%s (%s)", label->parts[STEM], suffix,
			    notes->str);
	return *suffix ? text(namer, "%s%s", label->parts[STEM], suffix) :
			 label->parts[STEM];
}

/* Numbers interned strings from 1. */
static uint32_t id_of(struct namer *namer, const char *string)
{
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(namer->ids, string));

	if (!id) {
		id = g_hash_table_size(namer->ids) + 1;
		g_hash_table_insert(namer->ids, (char *)string,
				    GUINT_TO_POINTER(id));
	}
	return id;
}

static void number_names(struct namer *namer, struct label *label)
{
	label->name = id_of(namer, spell(namer, label, true, NR_PARTS));
	label->origin = id_of(namer, spell(namer, label, false, NR_PARTS));
}

/* What was first said of each name in each scope, and the names that clash. */
struct clashes {
	struct pairs names; /* scope and name */
	GPtrArray *said;
	struct pairs found; /* scope and group */
};

static void hear(struct clashes *clashes, uint32_t scope, uint32_t name,
		 const struct label *label)
{
	uint32_t index = pairs_intern(&clashes->names, scope, name) - 1;

	if (index == clashes->said->len)
		g_ptr_array_add(clashes->said, (char *)label->said);
	else if (strcmp(clashes->said->pdata[index], label->said))
		pairs_intern(&clashes->found, scope, label->group);
}

static bool has_pair(const struct pairs *pairs, uint32_t first, uint32_t second)
{
	return *pairs_slot(pairs, (struct pair){ first, second });
}

/* Adds the domain and the group of each name that clashes to @taken. */
static void find_clashes(const struct namer *namer, unsigned int scopes,
			 struct pairs *taken)
{
	const struct scope_member *all = (void *)namer->members->data;
	g_autoptr(GPtrArray) said = g_ptr_array_new();
	struct clashes clashes = { .said = said };

	pairs_init(&clashes.names);
	pairs_init(&clashes.found);
	for (size_t i = 0; i < namer->members->len; i++) {
		const struct label *label = &namer->labels[all[i].function];

		if (!(all[i].kind & scopes) || !label->said)
			continue;
		/* Names are even, and groups odd. */
		hear(&clashes, all[i].scope, 2 * label->name, label);
		/* f.cold is static even where f is not, and that is no clash. */
		if (*label->said)
			hear(&clashes, all[i].scope, 2 * label->group + 1,
			     label);
	}
	for (size_t i = 0; i < namer->members->len; i++) {
		const struct label *label = &namer->labels[all[i].function];

		if (all[i].kind & scopes && label->said &&
		    has_pair(&clashes.found, all[i].scope, label->group))
			pairs_intern(taken, label->domain, label->group);
	}
	pairs_deinit(&clashes.found);
	pairs_deinit(&clashes.names);
}

/* Most steps say the same of a whole group, and its members need no visit. */
static bool drop_agreements(struct namer *namer)
{
	struct label *end = namer->labels + namer->model->functions->len;
	size_t count = g_hash_table_size(namer->ids) + 1;
	g_autofree const char **first = g_new0(const char *, count);
	g_autofree bool *differs = g_new0(bool, count);
	bool any = false;

	for (struct label *label = namer->labels; label < end; label++) {
		if (!label->said)
			continue;
		first[label->group] = first[label->group] ?: label->said;
		if (strcmp(first[label->group], label->said))
			any = differs[label->group] = true;
	}
	for (struct label *label = namer->labels; label < end; label++)
		if (!differs[label->group])
			label->said = NULL;
	return any;
}

static void take_step(struct namer *namer, const struct step *step)
{
	struct label *end = namer->labels + namer->model->functions->len;
	unsigned int scopes = step->scopes;
	struct pairs taken;

	if (namer->mode == DISTINCT_COMPARED)
		scopes &= ~SCOPE_COMM;
	/* A process is within the scope of its name. */
	if (scopes & SCOPE_COMM)
		scopes &= ~SCOPE_PROCESS;
	for (struct label *label = namer->labels; label < end; label++)
		if (label->contested) {
			label->said = step->say(namer, label);
			label->group = step->by_clone ? label->name :
							label->origin;
		}
	if (!drop_agreements(namer))
		return;
	pairs_init(&taken);
	find_clashes(namer, scopes, &taken);
	for (struct label *label = namer->labels; label < end; label++) {
		if (!label->said || !*label->said ||
		    !has_pair(&taken, label->domain, label->group))
			continue;
		label->parts[step->part] = label->said;
		number_names(namer, label);
	}
	pairs_deinit(&taken);
}

/* NULL unless several functions share its code. */
static const char *folded_stem(const struct namer *namer, uint32_t function)
{
	const struct model *model = namer->model;
	const char *name = model_base_name(model, function);
	g_auto(GStrv) symbols = folded_symbols(model, function);
	bool overloads;

	if (!symbols[1])
		return NULL;
	if (symbols[2])
		return text(namer, "%s or %u%s others", name,
			    g_strv_length(symbols) - 1,
			    folded_is_partial(model, function) ? "+" : "");
	overloads = model_demangle(model, symbols[1], false) == name;
	return text(namer, "%s or %s",
		    model_demangle(model, symbols[0], overloads),
		    model_demangle(model, symbols[1], overloads));
}

static void start_label(const struct namer *namer, uint32_t function)
{
	struct label *label = &namer->labels[function];
	const char *name = model_base_name(namer->model, function);
	const char *folded =
		model_function(namer->model, function)->raw_folded ?
			folded_stem(namer, function) :
			NULL;

	label->function = function;
	label->parts[STEM] = folded ?: stem_of(namer, name);
	label->parts[SUFFIX] = folded ? "" : name + strlen(label->parts[STEM]);
	label->parts[FOLDED] = folded ? "folded" : NULL;
}

/* The others are named for their objects already, or are no code. */
static bool has_symbol(const struct model_function *function)
{
	return function->kind == MODEL_FUNCTION_INLINED ||
	       (function->kind == MODEL_FUNCTION_NAMED &&
		strcmp(function->raw_symbol, MODEL_SIGNAL_FRAME));
}

/* The first label of each stem learns of the others, and then tells them. */
static void start_labels(struct namer *namer)
{
	g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
	const struct model *model = namer->model;

	for (uint32_t i = 1; i < model->functions->len; i++) {
		struct label *label = &namer->labels[i], *first;

		if (!has_symbol(model_function(model, i)))
			continue;
		start_label(namer, i);
		first = g_hash_table_lookup(firsts, label->parts[STEM]);
		if (!first) {
			g_hash_table_insert(firsts, (char *)label->parts[STEM],
					    label);
			continue;
		}
		first->contested = label->contested = true;
		first->widespread |= object_of(namer, first) !=
				     object_of(namer, label);
	}
	for (uint32_t i = 1; i < model->functions->len; i++) {
		struct label *label = &namer->labels[i];
		const struct label *first =
			g_hash_table_lookup(firsts, label->parts[STEM]);

		label->widespread = first && first->widespread;
	}
}

static void find_members(struct namer *namer)
{
	const struct model *model = namer->model;
	g_autofree bool *widespread = g_new0(bool, model->functions->len);
	bool any = false;

	for (uint32_t i = 1; i < model->functions->len; i++) {
		struct label *label = &namer->labels[i];
		struct scope_member member = { SCOPE_OBJECT,
					       model_function(model, i)->object,
					       i };

		if (!label->contested)
			continue;
		/* The two sides of a comparison may be app-old and app-new. */
		if (namer->mode != DISTINCT_COMPARED)
			label->domain =
				id_of(namer, object_of(namer, label)->path);
		number_names(namer, label);
		g_array_append_val(namer->members, member);
		widespread[i] = label->widespread;
		any |= label->widespread;
	}
	if (any && namer->mode != DISTINCT_LIVE)
		scopes_add_sampled(namer->members, model, widespread);
}

static void set_names(const struct namer *namer, const struct label *label)
{
	struct model_function *function =
		model_function(namer->model, label->function);

	function->origin_name = spell(namer, label, false, OBJECT);
	function->local_name = spell(namer, label, true, OBJECT);
	function->plain_name = spell(namer, label, true, NR_PARTS);
	function->name = NULL;
	function->by_address = is_by_address(label);
}

void distinct_name(struct model *model, enum distinct_mode mode)
{
	g_autofree struct label *labels =
		g_new0(struct label, model->functions->len);
	g_autoptr(GArray) members =
		g_array_new(false, false, sizeof(struct scope_member));
	g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
	struct namer namer = { model, mode, labels, members, ids };

	start_labels(&namer);
	find_members(&namer);
	for (size_t i = 0; members->len && i < G_N_ELEMENTS(steps); i++)
		take_step(&namer, &steps[i]);
	for (uint32_t i = 1; i < model->functions->len; i++)
		if (labels[i].function)
			set_names(&namer, &labels[i]);
}
