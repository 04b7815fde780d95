// SPDX-License-Identifier: GPL-2.0
/*
 * Each step finds one qualifier of a function, such as its file. If two functions
 * in one scope have the same name and different qualifiers, all functions of that
 * name in their objects get the qualifier added.
 */
#include "load/passes.h"

#include <inttypes.h>

#include "elf/demangle.h"
#include "format/pairs.h"
#include "load/scopes.h"
#include "model/icf.h"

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
	bool ambiguous; /* another function has the stem */
	bool in_many_objects; /* one of another object does */

	/* For the present step. The names are numbered by id_of(). */
	const char *qualifier;
	uint32_t name;
	uint32_t origin; /* the name without the suffix */
	uint32_t group; /* one of those two: all of a group are renamed at once */
	uint32_t domain; /* the builds that are named alike */
};

/* The object that a reader would assume keeps the plain name. */
enum priority {
	AUXILIARY, /* the dynamic loader, the vDSO and modules */
	KERNEL,
	LIBRARY,
	PROGRAM,
};

struct namer {
	struct model *model;
	enum naming_mode mode;
	struct label *labels; /* by function */
	GArray *members; /* struct scope_member, of the contested ones */
	GHashTable *ids;
	enum priority up_to; /* of the present step */
};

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

	return name[length] ?
		       model_format(namer->model, "%.*s", (int)length, name) :
		       name;
}

static bool is_by_address(const struct label *label)
{
	return label->parts[PLACE] || label->parts[SLOT];
}

/* The qualifiers. NULL means that none applies; "" differs from any other text. */

static const char *by_parameters(const struct namer *namer,
				 const struct label *label)
{
	const char *symbol = function_of(namer, label)->raw_symbol;
	const char *parameters = function_of(namer, label)->parameters;

	if (parameters)
		return model_format(namer->model, "%s%s",
				    model_base_name(namer->model,
						    label->function),
				    parameters);
	if (label->parts[FOLDED] || !demangle_is_mangled(symbol) ||
	    model_is_script(namer->model, label->function))
		return NULL;
	return model_demangle(namer->model, stem_of(namer, symbol), true);
}

static const char *by_file(const struct namer *namer, const struct label *label)
{
	const char *path = function_of(namer, label)->declared_in;
	const char *slash = path ? strrchr(path, '/') : NULL;

	return slash ? model_format(namer->model, "%s", slash + 1) : path;
}

/* The last two parts of the path. */
static const char *by_folder(const struct namer *namer,
			     const struct label *label)
{
	const char *path = function_of(namer, label)->declared_in;
	const char *slash = path ? strrchr(path, '/') : NULL;

	slash = slash ? memrchr(path, '/', slash - path) : NULL;
	return slash ? model_format(namer->model, "%s", slash + 1) : path;
}

static const char *by_path(const struct namer *namer, const struct label *label)
{
	return function_of(namer, label)->declared_in;
}

static const char *by_line(const struct namer *namer, const struct label *label)
{
	const char *file = label->parts[SOURCE] ?: by_file(namer, label);

	return file ? model_format(namer->model, "%s:%u", file,
				   function_of(namer, label)->declared) :
		      NULL;
}

/* A minified script is all on one line. */
static const char *by_column(const struct namer *namer,
			     const struct label *label)
{
	uint32_t column = function_of(namer, label)->column;

	return column ? model_format(namer->model, "column %u", column) : NULL;
}

static const char *by_unit(const struct namer *namer, const struct label *label)
{
	if (model_is_inlined(namer->model, label->function))
		return NULL;
	return function_of(namer, label)->file ?: "";
}

/* A virtual destructor has a second function, which also frees the object. */
static const char *by_variant(const struct namer *namer,
			      const struct label *label)
{
	const char *symbol = function_of(namer, label)->raw_symbol;

	return strchr(label->parts[STEM], '~') && strstr(symbol, "D0Ev") ?
		       "deleting" :
		       "";
}

/* This leaves the plain name to the same function where a kernel stack has it. */
static const char *by_wchan(const struct namer *namer,
			    const struct label *label)
{
	return model_is_wchan(namer->model, label->function) ? "wchan" : "";
}

/* An address means nothing in another build, so a comparison sums those. */
static const char *by_place(const struct namer *namer,
			    const struct label *label)
{
	const struct model_function *function = function_of(namer, label);

	if (function->kind == MODEL_FUNCTION_INLINED ||
	    (namer->mode == NAMING_COMPARED && label->in_many_objects))
		return NULL;
	if (model_is_script(namer->model, label->function))
		return model_format(namer->model, "line %" PRIu64,
				    function->start);
	if (function->namesakes)
		return model_format(namer->model, "#%u", function->rank + 1);
	if (model_in_kernel(namer->model, label->function))
		return model_format(namer->model, "%u bytes", function->size);
	return model_format(namer->model, "0x%" PRIx64, function->start);
}

static const char *by_slot(const struct namer *namer, const struct label *label)
{
	uint32_t slot = function_of(namer, label)->slot;

	return slot && by_place(namer, label) ?
		       model_format(namer->model, "0x...%03x", slot - 1) :
		       NULL;
}

static const char *by_build(const struct namer *namer,
			    const struct label *label)
{
	const char *id = object_of(namer, label)->build_id;

	return is_by_address(label) && *id ?
		       model_format(namer->model, "build %.8s", id) :
		       NULL;
}

static enum priority priority_of(const struct model_object *object)
{
	if (object->kind == PROF_OBJECT_KERNEL)
		return KERNEL;
	if (object->kind != PROF_OBJECT_FILE ||
	    g_str_has_prefix(object->name, "ld-linux"))
		return AUXILIARY;
	return strstr(object->name, ".so") ? LIBRARY : PROGRAM;
}

static const char *by_object(const struct namer *namer,
			     const struct label *label)
{
	const struct model_object *object = object_of(namer, label);
	const char *name = object->name;

	if (priority_of(object) > namer->up_to)
		return "";
	if (*name == '[' && g_str_has_suffix(name, "]"))
		return model_format(namer->model, "%.*s", (int)strlen(name) - 2,
				    name + 1);
	return name;
}

static const char *by_object_path(const struct namer *namer,
				  const struct label *label)
{
	return object_of(namer, label)->path;
}

#define SCOPE_TASKS (SCOPE_PROCESS | SCOPE_COMM)

static const struct step {
	const char *(*qualify)(const struct namer *namer,
			       const struct label *label);
	enum part part;
	unsigned int scopes;
	bool by_clone; /* each clone of a function has its own qualifier */
	enum priority up_to; /* for by_object(): the others keep their names */
} steps[] = {
	{ by_parameters, STEM, SCOPE_OBJECT | SCOPE_TASKS, .by_clone = false },
	{ by_file, SOURCE, SCOPE_OBJECT, .by_clone = false },
	{ by_folder, SOURCE, SCOPE_OBJECT, .by_clone = false },
	{ by_path, SOURCE, SCOPE_OBJECT, .by_clone = false },
	{ by_line, SOURCE, SCOPE_OBJECT, .by_clone = false },
	{ by_column, VARIANT, SCOPE_OBJECT, .by_clone = false },
	{ by_unit, UNIT, SCOPE_OBJECT, .by_clone = false },
	{ by_variant, VARIANT, SCOPE_OBJECT, .by_clone = false },
	{ by_wchan, VARIANT, SCOPE_OBJECT, .by_clone = true },
	{ by_place, PLACE, SCOPE_OBJECT, .by_clone = true },
	{ by_slot, SLOT, SCOPE_OBJECT, .by_clone = true },
	{ by_build, BUILD, SCOPE_COMM, .by_clone = true },
	{ by_object, OBJECT, SCOPE_TASKS, .up_to = AUXILIARY },
	{ by_object, OBJECT, SCOPE_TASKS, .up_to = KERNEL },
	{ by_object, OBJECT, SCOPE_TASKS, .up_to = LIBRARY },
	{ by_object, OBJECT, SCOPE_TASKS, .up_to = PROGRAM },
	{ by_object_path, OBJECT, SCOPE_PROCESS, .by_clone = false },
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
		return model_format(namer->model, "%s%s (%s)",
				    label->parts[STEM], suffix, notes->str);
	return *suffix ? model_format(namer->model, "%s%s", label->parts[STEM],
				      suffix) :
			 label->parts[STEM];
}

/* Numbers interned strings from 1. */
static uint32_t id_of(struct namer *namer, const char *string)
{
	return intern_number(namer->ids, string,
			     g_hash_table_size(namer->ids) + 1);
}

static void number_names(struct namer *namer, struct label *label)
{
	label->name = id_of(namer, spell(namer, label, true, NR_PARTS));
	label->origin = id_of(namer, spell(namer, label, false, NR_PARTS));
}

/* The first qualifier of each name in each scope, and the names that clash. */
struct clashes {
	struct pairs names; /* scope and name */
	GPtrArray *qualifier;
	struct pairs found; /* scope and group */
};

static void note_qualifier(struct clashes *clashes, uint32_t scope,
			   uint32_t name, const struct label *label)
{
	uint32_t index = pairs_intern(&clashes->names, scope, name) - 1;

	if (index == clashes->qualifier->len)
		g_ptr_array_add(clashes->qualifier, (char *)label->qualifier);
	else if (strcmp(clashes->qualifier->pdata[index], label->qualifier))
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
	g_autoptr(GPtrArray) qualifier = g_ptr_array_new();
	struct clashes clashes = { .qualifier = qualifier };

	pairs_init(&clashes.names);
	pairs_init(&clashes.found);
	for (size_t i = 0; i < namer->members->len; i++) {
		const struct label *label = &namer->labels[all[i].function];

		if (!(all[i].kind & scopes) || !label->qualifier)
			continue;
		/* Names are even, and groups odd. */
		note_qualifier(&clashes, all[i].scope, 2 * label->name, label);
		/* f.cold is static even where f is not, and that is no clash. */
		if (*label->qualifier)
			note_qualifier(&clashes, all[i].scope,
				       2 * label->group + 1, label);
	}
	for (size_t i = 0; i < namer->members->len; i++) {
		const struct label *label = &namer->labels[all[i].function];

		if (all[i].kind & scopes && label->qualifier &&
		    has_pair(&clashes.found, all[i].scope, label->group))
			pairs_intern(taken, label->domain, label->group);
	}
	pairs_deinit(&clashes.found);
	pairs_deinit(&clashes.names);
}

/* Drops the qualifiers on which a whole group agrees; false if none is left. */
static bool drop_agreements(struct namer *namer)
{
	struct label *end = namer->labels + namer->model->functions->len;
	size_t count = g_hash_table_size(namer->ids) + 1;
	g_autofree const char **first = g_new0(const char *, count);
	g_autofree bool *differs = g_new0(bool, count);
	bool any = false;

	for (struct label *label = namer->labels; label < end; label++) {
		if (!label->qualifier)
			continue;
		first[label->group] = first[label->group] ?: label->qualifier;
		if (strcmp(first[label->group], label->qualifier))
			any = differs[label->group] = true;
	}
	for (struct label *label = namer->labels; label < end; label++)
		if (!differs[label->group])
			label->qualifier = NULL;
	return any;
}

static void take_step(struct namer *namer, const struct step *step)
{
	struct label *end = namer->labels + namer->model->functions->len;
	unsigned int scopes = step->scopes;
	struct pairs taken;

	namer->up_to = step->up_to;
	if (namer->mode == NAMING_COMPARED)
		scopes &= ~SCOPE_COMM;
	/* A process is within the scope of its name. */
	if (scopes & SCOPE_COMM)
		scopes &= ~SCOPE_PROCESS;
	for (struct label *label = namer->labels; label < end; label++)
		if (label->ambiguous) {
			label->qualifier = step->qualify(namer, label);
			label->group = step->by_clone ? label->name :
							label->origin;
		}
	if (!drop_agreements(namer))
		return;
	pairs_init(&taken);
	find_clashes(namer, scopes, &taken);
	for (struct label *label = namer->labels; label < end; label++) {
		if (!label->qualifier || !*label->qualifier ||
		    !has_pair(&taken, label->domain, label->group))
			continue;
		label->parts[step->part] = label->qualifier;
		number_names(namer, label);
	}
	pairs_deinit(&taken);
}

/* NULL unless several functions share its code. */
static const char *folded_stem(const struct namer *namer, uint32_t function)
{
	const struct model *model = namer->model;
	const char *name = model_base_name(model, function);
	g_auto(GStrv) symbols = icf_symbols(model, function);
	bool overloads;

	if (!symbols[1])
		return NULL;
	if (symbols[2])
		return model_format(namer->model, "%s or %u%s others", name,
				    g_strv_length(symbols) - 1,
				    icf_is_partial(model, function) ? "+" : "");
	overloads = model_demangle(model, symbols[1], false) == name;
	return model_format(namer->model, "%s or %s",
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
	/* Generated or interpreted code has no clones, and Hot.cold is a method. */
	if (object_of(namer, label)->kind == PROF_OBJECT_ANON ||
	    model_is_script(namer->model, function))
		label->parts[STEM] = name;
	else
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

/* Finds the stems that several functions, or several objects, have. */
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
		first->ambiguous = label->ambiguous = true;
		first->in_many_objects |= object_of(namer, first) !=
					  object_of(namer, label);
	}
	for (uint32_t i = 1; i < model->functions->len; i++) {
		struct label *label = &namer->labels[i];
		const struct label *first =
			g_hash_table_lookup(firsts, label->parts[STEM]);

		label->in_many_objects = first && first->in_many_objects;
	}
}

static void find_members(struct namer *namer)
{
	const struct model *model = namer->model;
	g_autofree bool *in_many_objects = g_new0(bool, model->functions->len);
	bool any = false;

	for (uint32_t i = 1; i < model->functions->len; i++) {
		struct label *label = &namer->labels[i];
		struct scope_member member = { SCOPE_OBJECT,
					       model_function(model, i)->object,
					       i };

		if (!label->ambiguous)
			continue;
		/* Each process has its own "[jit]", and views sum them all. */
		if (object_of(namer, label)->kind == PROF_OBJECT_ANON &&
		    namer->mode != NAMING_COMPARED)
			member.scope = 0;
		/* The two sides of a comparison may be app-old and app-new. */
		if (namer->mode != NAMING_COMPARED)
			label->domain =
				id_of(namer, object_of(namer, label)->path);
		number_names(namer, label);
		g_array_append_val(namer->members, member);
		in_many_objects[i] = label->in_many_objects;
		any |= label->in_many_objects;
	}
	if (any && namer->mode != NAMING_LIVE)
		scopes_add_sampled(namer->members, model, in_many_objects);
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

void disambiguate_names(struct model *model, enum naming_mode mode)
{
	g_autofree struct label *labels =
		g_new0(struct label, model->functions->len);
	g_autoptr(GArray) members = array_of(struct scope_member);
	g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
	struct namer namer = { model, mode, labels, members, .ids = ids };

	start_labels(&namer);
	find_members(&namer);
	for (size_t i = 0; members->len && i < G_N_ELEMENTS(steps); i++)
		take_step(&namer, &steps[i]);
	for (uint32_t i = 1; i < model->functions->len; i++)
		if (labels[i].function)
			set_names(&namer, &labels[i]);
}
