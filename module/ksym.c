// SPDX-License-Identifier: GPL-2.0
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "ksym.h"

/* @text is "name+0xOFFSET/0xLENGTH [module]", or a bare number. */
static int parse_symbol(char *text, struct sprof_ksym *ksym)
{
	char *symbol = strsep(&text, "[");
	char *plus = strrchr(symbol, '+');
	u64 offset;

	if (!plus || sscanf(plus, "+%llx/%llx", &offset, &ksym->length) != 2)
		return -ENOENT;
	*plus = '\0';
	ksym->start = ksym->address - offset;
	strscpy_pad(ksym->name, symbol, sizeof(ksym->name));
	strscpy_pad(ksym->module, text ? strsep(&text, "]") : "",
		    sizeof(ksym->module));
	return 0;
}

int sprof_ksym_lookup(struct sprof_ksym *ksym)
{
	char *text = kmalloc(KSYM_SYMBOL_LEN, GFP_KERNEL);
	int err;

	if (!text)
		return -ENOMEM;
	sprint_symbol(text, ksym->address);
	err = parse_symbol(text, ksym);
	kfree(text);
	return err;
}

struct batch {
	struct sprof_kmod_record record;
	char functions[SZ_32K];
};

static void add_function(struct sprof_notes *notes, struct batch *batch,
			 const Elf_Sym *symbol, const char *name)
{
	struct sprof_record *head = &batch->record.head;
	size_t length = strnlen(name, KSYM_NAME_LEN);
	struct sprof_kmod_function function = {
		.start = symbol->st_value,
		.length = symbol->st_size,
		.size = ALIGN(sizeof(function) + length + 1, 8),
	};
	char *to;

	if (head->size + function.size > sizeof(*batch)) {
		sprof_notes_add(notes, batch);
		head->size = head->fixed;
	}
	to = batch->functions + head->size - head->fixed;
	memcpy(to, &function, sizeof(function));
	memcpy_and_pad(to + sizeof(function), function.size - sizeof(function),
		       name, length, 0);
	head->size += function.size;
}

static void add_functions(struct sprof_notes *notes, struct batch *batch,
			  struct module *module)
{
	/* Only the task that is loading or unloading it changes this: us. */
	const struct mod_kallsyms *symbols =
		rcu_dereference_protected(module->kallsyms, true);
	unsigned int i;

	for (i = 0; i < symbols->num_symtab; i++) {
		const Elf_Sym *symbol = &symbols->symtab[i];

		if (ELF_ST_TYPE(symbol->st_info) == STT_FUNC &&
		    symbol->st_shndx != SHN_UNDEF && symbol->st_size &&
		    within_module(symbol->st_value, module))
			add_function(notes, batch, symbol,
				     symbols->strtab + symbol->st_name);
	}
}

static int on_module(struct notifier_block *notifier, unsigned long state,
		     void *data)
{
	struct sprof_notes *notes =
		container_of(notifier, struct sprof_kmod_watch, notifier)->notes;
	struct sprof_kmod_record *record;
	struct module *module = data;
	struct batch *batch;

	if (state != MODULE_STATE_COMING && state != MODULE_STATE_GOING)
		return NOTIFY_DONE;
	batch = kvzalloc(sizeof(*batch), GFP_KERNEL);
	if (!batch) {
		atomic64_inc(&notes->lost);
		return NOTIFY_DONE;
	}
	record = &batch->record;
	record->head.type = SPROF_RECORD_KMOD;
	record->head.fixed = sizeof(*record);
	record->head.size = sizeof(*record);
	record->time = ktime_get_ns();
	record->flags = state == MODULE_STATE_GOING ? SPROF_KMOD_GOING : 0;
	strscpy(record->name, module->name, sizeof(record->name));
	add_functions(notes, batch, module);
	sprof_notes_add(notes, batch);
	kvfree(batch);
	return NOTIFY_DONE;
}

int sprof_kmod_watch_init(struct sprof_kmod_watch *watch,
			  struct sprof_notes *notes)
{
	watch->notes = notes;
	watch->notifier.notifier_call = on_module;
	return register_module_notifier(&watch->notifier);
}

void sprof_kmod_watch_deinit(struct sprof_kmod_watch *watch)
{
	unregister_module_notifier(&watch->notifier);
}
