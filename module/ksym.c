// SPDX-License-Identifier: GPL-2.0
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "ksym.h"

#define KMOD_RECORD_BYTES SZ_32K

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

static void add_function(struct sprof_notes *notes, struct sprof_record *record,
			 const Elf_Sym *symbol, const char *name)
{
	size_t length = strnlen(name, KSYM_NAME_LEN);
	struct sprof_kmod_function *function;
	size_t size = ALIGN(sizeof(*function) + length + 1, 8);

	if (record->size + size > KMOD_RECORD_BYTES) {
		sprof_notes_add(notes, record);
		record->size = record->fixed;
	}
	function = (void *)record + record->size;
	memset(function, 0, size);
	function->start = symbol->st_value;
	function->length = symbol->st_size;
	function->size = size;
	memcpy((void *)record + record->size + sizeof(*function), name, length);
	record->size += size;
}

static void add_functions(struct sprof_notes *notes,
			  struct sprof_record *record, struct module *module)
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
			add_function(notes, record, symbol,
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

	if (state != MODULE_STATE_COMING && state != MODULE_STATE_GOING)
		return NOTIFY_DONE;
	record = kvzalloc(KMOD_RECORD_BYTES, GFP_KERNEL);
	if (!record) {
		atomic64_inc(&notes->lost);
		return NOTIFY_DONE;
	}
	record->head.type = SPROF_RECORD_KMOD;
	record->head.fixed = sizeof(*record);
	record->head.size = sizeof(*record);
	record->time = ktime_get_ns();
	record->flags = state == MODULE_STATE_GOING ? SPROF_KMOD_GOING : 0;
	strscpy(record->name, module->name, sizeof(record->name));
	add_functions(notes, &record->head, module);
	sprof_notes_add(notes, &record->head);
	kvfree(record);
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
