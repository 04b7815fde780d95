// SPDX-License-Identifier: GPL-2.0
#include "query/patterns.h"

#include <inttypes.h>

#include "elf/demangle.h"
#include "model/icf.h"

/* Each is tried only if those before it found nothing. */
enum match_mode {
	LITERAL, /* so the * of "f(char*)" is no wildcard */
	RESPELLED, /* "f(const char *)" for "f(char const*)" */
	WILDCARD,
	UNQUALIFIED,
	ELIDED, /* ".." stands for what a table left out */
	NR_MATCH_MODES,
};

struct query {
	const struct model *model;
	const char *raw;
	const char *shown;
	enum match_mode match_mode;
	/* If @shown has the form "NAME (WHERE)": */
	char *name;
	char *where;
	char *elided; /* as a pattern, if it has ".." */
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

static bool is_called(const char *pattern, const char *name,
		      enum match_mode match_mode)
{
	size_t length = demangle_original_length(name);

	if (!strcmp(pattern, name) ||
	    (strlen(pattern) == length && g_str_has_prefix(name, pattern)))
		return true;
	if (match_mode != LITERAL && strchr(pattern, '(') &&
	    (is_respelled(pattern, name, strlen(name)) ||
	     is_respelled(pattern, name, length)))
		return true;
	return match_mode >= WILDCARD && g_pattern_match_simple(pattern, name);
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
	g_autofree char *last = query->match_mode == UNQUALIFIED ?
					names_unqualified(base) :
					NULL;
	g_autofree char *shorter = NULL;
	const char *signature;

	if (is_called(pattern, last ?: base, query->match_mode) ||
	    (*symbol && !strcmp(query->raw, symbol)))
		return true;
	if (!strchr(pattern, '(') || !demangle_is_mangled(symbol))
		return false;
	signature = model_demangle(query->model, symbol, true);
	if (!last)
		return is_called(pattern, signature, query->match_mode);
	shorter = unqualified_signature(signature, base);
	return shorter && is_called(pattern, shorter, RESPELLED);
}

/* A method of Java or Python also goes by any end of its dotted name, and Java's by its signature. */
static bool method_is_called(const struct query *query, const char *pattern,
			     uint32_t number)
{
	const struct model *model = query->model;
	const char *base = model_base_name(model, number);
	g_autofree char *name =
		g_strconcat(".", base,
			    strchr(pattern, '(') ?
				    model_function(model, number)->parameters :
				    NULL,
			    NULL);

	for (const char *dot = name; dot; dot = strchr(dot + 1, '.')) {
		if ((size_t)(dot - name) > strlen(base))
			break;
		if (is_called(pattern, dot + 1, query->match_mode))
			return true;
		if (query->match_mode != UNQUALIFIED)
			break;
	}
	return false;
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
	if (function->parameters || model_is_script(model, number))
		return method_is_called(query, pattern, number);
	if (!function->raw_folded)
		return false;
	symbols = icf_symbols(model, number);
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

static bool is_elision(const struct query *query, const char *name)
{
	return query->elided && g_pattern_match_simple(query->elided, name);
}

/* A user may type a name as it is, or paste it as it was shown. */
static bool is_meant(const struct query *query, uint32_t number)
{
	const struct model *model = query->model;

	if (query->match_mode == ELIDED)
		return is_elision(query, model_function_name(model, number)) ||
		       is_elision(query, model_plain_name(model, number));
	/* A name that was shown with escapes would get more by being made printable again. */
	return !strcmp(query->raw, model_function_name(model, number)) ||
	       query->shown == model_function_name(model, number) ||
	       query->shown == model_plain_name(model, number) ||
	       query->shown == model_local_name(model, number) ||
	       query->shown == model_origin_name(model, number) ||
	       function_is_called(query, query->shown, number) ||
	       (query->where && is_in(model, number, query->where) &&
		function_is_called(query, query->name, number));
}

/* What views and exports write after a name, and is no part of it. */
static size_t undecorated_length(const char *name)
{
	static const char *const suffixes[] = { " and others", "_[k]", "_[i]",
						"_[j]" };
	static const char *const joints[] = { "  [", ", under ",
					      ", partly under " };

	for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
		if (g_str_has_suffix(name, suffixes[i]))
			return strlen(name) - strlen(suffixes[i]);
	for (size_t i = 0; i < G_N_ELEMENTS(joints); i++)
		if (strstr(name, joints[i]))
			return strstr(name, joints[i]) - name;
	return strlen(name);
}

static void query_init(struct query *query, const struct model *model,
		       const char *raw)
{
	const char *text = model_text(model, raw);
	const char *shown = model_format(model, "%.*s",
					 (int)undecorated_length(text), text);
	const char *open =
		g_str_has_suffix(shown, ")") ? g_strrstr(shown, " (") : NULL;

	*query = (struct query){ .model = model, .raw = raw, .shown = shown };
	if (open) {
		query->name = g_strndup(shown, open - shown);
		query->where = g_strndup(open + 2, strlen(open) - 3);
	}
	if (strstr(shown, "..")) {
		g_auto(GStrv) parts =
			g_regex_split_simple("\\.{2,}", shown, 0, 0);

		query->elided = g_strjoinv("*", parts);
	}
}

static void query_deinit(struct query *query)
{
	g_free(query->name);
	g_free(query->where);
	g_free(query->elided);
}

static bool mark_meant(const struct query *query, bool *marks)
{
	bool found = false;

	for (uint32_t i = 1; i < query->model->functions->len; i++)
		if (is_meant(query, i))
			found = marks[i] = true;
	return found;
}

/* Sets the flags of the functions that @raw means; false if there are none. */
static bool match(const struct model *model, const char *raw, bool *marks)
{
	struct query query;
	bool found = false;

	query_init(&query, model, raw);
	for (; !found && query.match_mode < NR_MATCH_MODES; query.match_mode++)
		found = mark_meant(&query, marks);
	query_deinit(&query);
	return found;
}

static bool means_symbol(const struct query *query, const char *symbol)
{
	const char *base = model_demangle(query->model, symbol, false);

	if (query->match_mode == ELIDED)
		return is_elision(query, base) ||
		       is_elision(query,
				  model_format(query->model, "%s" MODEL_INLINED,
					       base));
	return symbol_is_called(query, query->shown, symbol, base) ||
	       (query->name &&
		symbol_is_called(query, query->name, symbol, base));
}

bool pattern_means_symbols(const struct model *model, const char *pattern,
			   const GPtrArray *symbols)
{
	g_autofree bool *marks = g_new0(bool, model->functions->len);
	struct query query;
	bool found = false;

	query_init(&query, model, pattern);
	for (; !found && query.match_mode < NR_MATCH_MODES;
	     query.match_mode++) {
		for_each_pointer(const char, symbol, symbols)
			found = found || means_symbol(&query, symbol);
		if (!found && mark_meant(&query, marks))
			break;
	}
	query_deinit(&query);
	return found;
}

static const char *advice_on_inlining(const struct model *model)
{
	for (uint32_t i = 1; i < model->objects->len; i++)
		if (!strcmp(model_object(model, i)->name, MODEL_JIT))
			return "; if a JIT compiler inlined it, its time is its caller's";
	return "";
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
	     *advice ? "" : advice_on_inlining(model));
}

bool *pattern_mark_functions(const struct model *model, const char *pattern,
			     GError **error)
{
	g_autofree bool *marks = g_new0(bool, model->functions->len);

	if (match(model, pattern, marks))
		return g_steal_pointer(&marks);
	fail_to_find(model, pattern, error);
	return NULL;
}

bool pattern_mark_code(const struct model *model, const char *pattern,
		       bool *marks, GError **error)
{
	const char *shown = model_text(model, pattern);
	bool found = match(model, pattern, marks), any = found;

	/* "app*" means the functions so called, and not all of the program app. */
	for (uint32_t i = 1; !found && i < model->functions->len; i++)
		if (g_pattern_match_simple(shown, model_object_name(model, i)))
			any = marks[i] = true;
	if (!any)
		fail_to_find(model, pattern, error);
	return any;
}
