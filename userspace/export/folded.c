// SPDX-License-Identifier: GPL-2.0
/* "thread;root;...;leaf count", the input of flame graph tools. */
#include <inttypes.h>

#include "export/export.h"
#include "query/calltree.h"

#define KERNEL_SUFFIX "_[k]"
#define INLINED_SUFFIX "_[i]"

/* Whether readers would take the byte at @at for part of the line's syntax. */
static bool is_syntax(const char *name, const char *at)
{
	switch (*at) {
	case ';':
		return true;
	case '#':
		return at == name;
	case ' ':
		/* A final number would read as a differential's first count. */
		return at == name || !at[1 + strspn(at + 1, G_CSET_DIGITS ".")];
	case '_':
		/* "_[k]" and its like choose a frame's colour. */
		return at[1] == '[' && at[2] && !strcmp(at + 3, "]");
	default:
		return false;
	}
}

/* Escapes as text_printable() does, so that distinct names stay distinct. */
static GString *spell(const char *name)
{
	GString *text = g_string_new(NULL);

	for (const char *at = name; *at; at++)
		if (is_syntax(name, at))
			g_string_append_printf(text, "\\x%02x", *at);
		else
			g_string_append_c(text, *at);
	return text;
}

/* The suffix tells the kernel's functions from a program's. */
static const char *name_of(const struct model *model, uint32_t function)
{
	uint32_t object = model_function(model, function)->object;

	return model_object(model, object)->kind == PROF_OBJECT_KERNEL ?
		       model_local_name(model, function) :
		       model_plain_name(model, function);
}

/* Labels frames by their text, added to @texts, so that no line comes twice. */
static uint32_t *label_frames(const struct model *model, GPtrArray *texts)
{
	g_autoptr(GHashTable) known = string_table();
	g_autofree uint32_t *by_function =
		g_new0(uint32_t, model->functions->len);
	uint32_t *labels = g_new0(uint32_t, model->frames->len);

	g_ptr_array_add(texts, NULL);
	for (size_t i = 1; i < model->functions->len; i++) {
		g_autoptr(GString) text = spell(name_of(model, i));

		if (model_in_kernel(model, i))
			g_string_append(text, KERNEL_SUFFIX);
		else if (model_is_inlined(model, i))
			g_string_append(text, INLINED_SUFFIX);
		by_function[i] =
			intern_number(known, g_strdup(text->str), texts->len);
		if (by_function[i] == texts->len)
			g_ptr_array_add(texts, g_strdup(text->str));
	}
	for (size_t i = 1; i < model->frames->len; i++)
		labels[i] = by_function[model_frame(model, i)->function];
	return labels;
}

static void write_group(const struct selection *selection,
			const struct calltree *tree,
			const struct calltree_group *group, char **texts,
			FILE *out)
{
	struct calltree_walk walk = { .root = group->root };
	g_autoptr(GString) line = spell(group->key);

	while (calltree_step(tree, &walk)) {
		const struct calltree_node *node = &tree->nodes[walk.node];
		const char *text = texts[node->label];

		if (walk.leaving) {
			g_string_truncate(line, line->len - strlen(text) - 1);
			continue;
		}
		g_string_append(g_string_append_c(line, ';'), text);
		if (node->self)
			fprintf(out, "%s %" PRIu64 "\n", line->str,
				selection_samples(selection, node->self));
	}
}

static bool write_folded(const struct selection *selection,
			 const struct export_options *options, FILE *out,
			 GError **error)
{
	g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
	g_autofree uint32_t *labels = label_frames(selection->model, texts);
	struct calltree *tree =
		calltree_create(selection, calltree_by_thread_name, labels);

	for (size_t i = 0; i < tree->nr_groups; i++)
		write_group(selection, tree, &tree->groups[i],
			    (char **)texts->pdata, out);
	calltree_destroy(tree);
	return true;
}

const struct exporter folded_exporter = {
	.name = "folded",
	.write = write_folded,
};
