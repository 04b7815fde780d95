// SPDX-License-Identifier: GPL-2.0
#include "model/names.h"

#include <inttypes.h>

#include "elf/demangle.h"
#include "model/folded.h"

/* Each is tried only if those before it found nothing. */
enum manner {
	LITERAL, /* so the * of "f(char*)" is no wildcard */
	RESPELLED, /* "f(const char *)" for "f(char const*)" */
	WILDCARD,
	UNQUALIFIED,
	NR_MANNERS,
};

struct query {
	const struct model *model;
	const char *raw;
	const char *shown;
	enum manner manner;
	/* If @shown has the form "NAME (WHERE)": */
	char *name;
	char *where;
};

static char *respell(const char *name, size_t length)
{
	GString *text = g_string_new_len(name, length);

	/* Each "const" stays, as a mark at the end of its parameter. */
	for (char *word; (word = strstr(text->str, "const"));) {
		size_t at = word - text->str;

		g_string_erase(text, at, strlen("const"));
		g_string_insert_c(text, at + strcspn(text->str + at, ",)"),
				  '\n');
	}
	g_string_replace(text, " ", "", 0);
	return g_string_free(text, false);
}

static bool is_respelled(const char *pattern, const char *name, size_t length)
{
	g_autofree char *a = respell(pattern, strlen(pattern));
	g_autofree char *b = respell(name, length);

	return !strcmp(a, b);
}

static bool is_called(const char *pattern, const char *name, enum manner manner)
{
	size_t length = demangle_original_length(name);

	if (!strcmp(pattern, name) ||
	    (strlen(pattern) == length && g_str_has_prefix(name, pattern)))
		return true;
	if (manner != LITERAL && strchr(pattern, '(') &&
	    (is_respelled(pattern, name, strlen(name)) ||
	     is_respelled(pattern, name, length)))
		return true;
	return manner >= WILDCARD && g_pattern_match_simple(pattern, name);
}

/* @signature without the scope and template arguments that @base shows. */
static char *unqualified_signature(const char *signature, const char *base)
{
	g_autofree char *stem = g_strndup(base, demangle_original_length(base));
	g_autofree char *last = names_unqualified(stem);

	if (!g_str_has_prefix(signature, stem))
		return NULL;
	return g_strconcat(last, signature + strlen(stem), NULL);
}

/* @base is @symbol, demangled. */
static bool symbol_is_called(const struct query *query, const char *pattern,
			     const char *symbol, const char *base)
{
	g_autofree char *last =
		query->manner == UNQUALIFIED ? names_unqualified(base) : NULL;
	g_autofree char *shorter = NULL;
	const char *signature;

	if (is_called(pattern, last ?: base, query->manner) ||
	    (*symbol && !strcmp(query->raw, symbol)))
		return true;
	if (!strchr(pattern, '(') || !demangle_is_mangled(symbol))
		return false;
	signature = model_demangle(query->model, symbol, true);
	if (!last)
		return is_called(pattern, signature, query->manner);
	shorter = unqualified_signature(signature, base);
	return shorter && is_called(pattern, shorter, RESPELLED);
}

static bool function_is_called(const struct query *query, const char *pattern,
			       uint32_t number)
{
	const struct model *model = query->model;
	const struct model_function *function = model_function(model, number);
	g_auto(GStrv) symbols = NULL;

	if (symbol_is_called(query, pattern, function->raw_symbol,
			     model_base_name(model, number)))
		return true;
	if (!function->raw_folded)
		return false;
	symbols = folded_symbols(model, number);
	for (char **other = symbols + 1; *other; other++)
		if (symbol_is_called(query, pattern, *other,
				     model_demangle(model, *other, false)))
			return true;
	return false;
}

/* A name from another view may have a file, an address or an object that it needs not here. */
static bool is_in(const struct model *model, uint32_t number, const char *where)
{
	const char *object = model_object_name(model, number);
	g_autofree char *bracketed = g_strconcat("[", where, "]", NULL);
	const struct model_function *function = model_function(model, number);
	g_autofree char *address =
		g_strdup_printf("0x%" PRIx64, function->start);
	g_autofree char *tail = g_strconcat("/", where + (*where == '/'), NULL);

	return !g_strcmp0(where, function->file) || !strcmp(where, address) ||
	       g_str_has_suffix(function->declared_in ?: "", tail) ||
	       !strcmp(where, object) || !strcmp(bracketed, object);
}

/* A user may type a name as it is, or paste it as it was shown. */
static bool is_meant(const struct query *query, uint32_t number)
{
	const struct model *model = query->model;

	return query->shown == model_function_name(model, number) ||
	       query->shown == model_plain_name(model, number) ||
	       query->shown == model_local_name(model, number) ||
	       query->shown == model_origin_name(model, number) ||
	       function_is_called(query, query->shown, number) ||
	       (query->where && is_in(model, number, query->where) &&
		function_is_called(query, query->name, number));
}

static void match(const struct model *model, const char *raw, GArray *found)
{
	const char *shown = model_text(model, raw);
	const char *open =
		g_str_has_suffix(shown, ")") ? g_strrstr(shown, " (") : NULL;
	g_autofree char *name = open ? g_strndup(shown, open - shown) : NULL;
	g_autofree char *where = open ? g_strndup(open + 2, strlen(open) - 3) :
					NULL;
	struct query query = { model, raw, shown, LITERAL, name, where };

	for (; !found->len && query.manner < NR_MANNERS; query.manner++)
		for (uint32_t i = 1; i < model->functions->len; i++)
			if (is_meant(&query, i))
				g_array_append_val(found, i);
}

static void fail_to_find(const struct model *model, const char *pattern,
			 GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autofree char *advice = NULL;

	if (!error)
		return;

	for (uint32_t i = 1; i < model->functions->len; i++)
		g_ptr_array_add(names, (char *)model_plain_name(model, i));
	advice = names_suggest(pattern, names);
	fail(error, "no sampled function is called '%s'%s%s",
	     model_text(model, pattern), advice,
	     *advice || model->inlined ? "" :
					 "; if it was inlined, add --inline");
}

GArray *names_find_functions(const struct model *model, const char *pattern,
			     GError **error)
{
	g_autoptr(GArray) found = g_array_new(false, false, sizeof(uint32_t));

	match(model, pattern, found);
	if (found->len)
		return g_steal_pointer(&found);

	fail_to_find(model, pattern, error);
	return NULL;
}

bool names_mark_code(const struct model *model, const char *pattern,
		     bool *marks, GError **error)
{
	g_autoptr(GArray) found = names_find_functions(model, pattern, NULL);
	const char *shown = model_text(model, pattern);
	bool any = found;

	for (size_t i = 0; found && i < found->len; i++)
		marks[g_array_index(found, uint32_t, i)] = true;
	/* "app*" means the functions so called, and not all of the program app. */
	for (uint32_t i = 1; !found && i < model->functions->len; i++)
		if (g_pattern_match_simple(shown, model_object_name(model, i)))
			any = marks[i] = true;
	if (!any)
		fail_to_find(model, pattern, error);
	return any;
}
