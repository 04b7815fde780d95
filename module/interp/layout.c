// SPDX-License-Identifier: GPL-2.0
#include <linux/random.h>
#include <linux/slab.h>

#include "bounds.h"
#include "interp/layout.h"
#include "interp/walk.h"

struct entry {
	struct list_head link;
	struct sprof_layout layout;
};

/* Returns an ERR_PTR. */
static const struct sprof_layout *intern(struct sprof_layouts *layouts,
					 const struct sprof_layout *layout)
{
	struct entry *entry;

	list_for_each_entry(entry, &layouts->all, link)
		if (!memcmp(&entry->layout, layout, sizeof(*layout)))
			return &entry->layout;
	if (layouts->nr == SPROF_MAX_LAYOUTS)
		return ERR_PTR(-ENOSPC);
	entry = kmalloc(sizeof(*entry), GFP_KERNEL_ACCOUNT);
	if (!entry)
		return ERR_PTR(-ENOMEM);
	entry->layout = *layout;
	list_add(&entry->link, &layouts->all);
	WRITE_ONCE(layouts->nr, layouts->nr + 1);
	return &entry->layout;
}

int sprof_layouts_add(struct sprof_layouts *layouts,
		      struct sprof_objects *objects,
		      const struct sprof_interpreter *arg)
{
	struct sprof_object *object = sprof_object_find(objects, arg->object);
	const struct sprof_layout *layout;

	if (!object)
		return -ENOENT;
	if (object->layout)
		return -EEXIST;
	if (!sprof_layout_is_valid(&arg->layout))
		return -EINVAL;
	layout = intern(layouts, &arg->layout);
	if (IS_ERR(layout))
		return PTR_ERR(layout);
	/* Pairs with note_runtime(). */
	smp_store_release(&object->layout, layout);
	return 0;
}

void sprof_layouts_init(struct sprof_layouts *layouts)
{
	INIT_LIST_HEAD(&layouts->all);
	layouts->secret = get_random_u64();
}

void sprof_layouts_deinit(struct sprof_layouts *layouts)
{
	struct entry *entry, *next;

	list_for_each_entry_safe(entry, next, &layouts->all, link)
		kfree(entry);
}
