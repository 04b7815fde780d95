// SPDX-License-Identifier: GPL-2.0
#include "record/jit/v8_owners.h"

#include <stdio.h>
#include <string.h>

struct function {
	struct v8_place declared; /* first, as the key */
	const char *symbol;
	bool named;
};

struct claim {
	struct v8_place place; /* first, as the key */
	const struct function *owner; /* NULL if several have it */
	bool certain;
};

struct v8_owners {
	GStringChunk *strings;
	GTree *functions;
	GTree *claims;
	bool lists_all; /* interpreted functions are listed, so all that ran are */
	struct function *present;
	bool optimized;
};

static int compare_places(const void *a, const void *b, void *unused)
{
	const struct v8_place *x = a, *y = b;

	if (x->script != y->script)
		return (uintptr_t)x->script < (uintptr_t)y->script ? -1 : 1;
	if (x->line != y->line)
		return x->line < y->line ? -1 : 1;
	return (x->column > y->column) - (x->column < y->column);
}

struct v8_owners *v8_owners_create(void)
{
	struct v8_owners *owners = g_new0(struct v8_owners, 1);

	owners->strings = g_string_chunk_new(BUFSIZ);
	owners->functions = g_tree_new_full(compare_places, NULL, g_free, NULL);
	owners->claims = g_tree_new_full(compare_places, NULL, g_free, NULL);
	return owners;
}

void v8_owners_destroy(struct v8_owners *owners)
{
	g_tree_unref(owners->claims);
	g_tree_unref(owners->functions);
	g_string_chunk_free(owners->strings);
	g_free(owners);
}

size_t v8_owners_count(const struct v8_owners *owners)
{
	return g_tree_nnodes(owners->functions) + g_tree_nnodes(owners->claims);
}

/* The node for @place, which is of @size and all zero if it is new. */
static void *intern(GTree *tree, const struct v8_place *place, size_t size)
{
	struct v8_place *node = g_tree_lookup(tree, place);

	if (!node) {
		node = g_malloc0(size);
		*node = *place;
		g_tree_insert(tree, node, node);
	}
	return node;
}

void v8_owners_begin(struct v8_owners *owners, const char *symbol,
		     const struct jit_name *name)
{
	struct v8_place place = { g_string_chunk_insert_const(owners->strings,
							      name->script),
				  name->line, name->column };
	struct function *function =
		intern(owners->functions, &place, sizeof(*function));
	bool named = *name->function != '(';

	/* A script's top level has no name, and shares its place with a function there. */
	if (!function->symbol || named > function->named) {
		function->symbol =
			g_string_chunk_insert(owners->strings, symbol);
		function->named = named;
	}
	owners->lists_all |= name->tier == JIT_TIER_INTERPRETED;
	owners->present = function;
	owners->optimized = name->tier == JIT_TIER_OPTIMIZED;
}

/* Whether @place follows the present function's declaration, with no other in between. */
static bool is_in_first_part(const struct v8_owners *owners,
			     const struct v8_place *place)
{
	const struct v8_place *declared = &owners->present->declared;
	GTreeNode *next = g_tree_upper_bound(owners->functions, declared);

	return place->script == declared->script &&
	       compare_places(declared, place, NULL) <= 0 &&
	       (!next ||
		compare_places(place, g_tree_node_key(next), NULL) < 0);
}

/* Baseline code inlines nothing, so its claims are certain. Not every function has any. */
const char *v8_owners_visit(struct v8_owners *owners,
			    const struct v8_place *place)
{
	const struct function *present = owners->present;
	struct v8_place key = { g_string_chunk_insert_const(owners->strings,
							    place->script),
				place->line, place->column };
	struct claim *claim = g_tree_lookup(owners->claims, &key);

	if (!owners->optimized) {
		claim = intern(owners->claims, &key, sizeof(*claim));
		claim->owner = claim->certain && claim->owner != present ?
				       NULL :
				       present;
		claim->certain = true;
	} else if (!claim && owners->lists_all &&
		   is_in_first_part(owners, &key)) {
		claim = intern(owners->claims, &key, sizeof(*claim));
		claim->owner = present;
	}
	return claim && claim->owner && claim->owner != present ?
		       claim->owner->symbol :
		       NULL;
}
