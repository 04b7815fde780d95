// SPDX-License-Identifier: GPL-2.0
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "bounds.h"
#include "ksym.h"

struct symbol {
	u64 start;
	u64 length;
	const char *name;
	const char *module; /* "" outside modules */
};

/* The names are put in @text. False if no symbol covers @address. Any context. */
static bool find_symbol(u64 address, char *text, struct symbol *symbol)
{
	char *plus;
	u64 offset;

	/* "name+0xOFFSET/0xLENGTH [module]", or a bare number. */
	sprint_symbol(text, address);
	symbol->name = strsep(&text, "[");
	symbol->module = text ? strsep(&text, "]") : "";
	plus = strrchr(symbol->name, '+');
	if (!plus || sscanf(plus, "+%llx/%llx", &offset, &symbol->length) != 2)
		return false;
	*plus = '\0';
	symbol->start = address - offset;
	return true;
}

int sprof_ksym_lookup(struct sprof_ksym *ksym)
{
	char *text = kmalloc(KSYM_SYMBOL_LEN, GFP_KERNEL);
	struct symbol symbol;
	bool found;

	if (!text)
		return -ENOMEM;
	found = find_symbol(ksym->address, text, &symbol);
	if (found) {
		ksym->start = symbol.start;
		ksym->length = symbol.length;
		strscpy_pad(ksym->name, symbol.name, sizeof(ksym->name));
		strscpy_pad(ksym->module, symbol.module, sizeof(ksym->module));
	}
	kfree(text);
	return found ? 0 : -ENOENT;
}

/* Adds a struct sprof_kmod_function to @record, if that stays within @room. */
static bool append(struct sprof_record *record, size_t room,
		   const struct symbol *symbol)
{
	size_t length = strnlen(symbol->name, KSYM_NAME_LEN);
	struct sprof_kmod_function function = {
		.start = symbol->start,
		.length = symbol->length,
		.size = ALIGN(sizeof(function) + length + 1, 8),
	};
	char *to = (char *)record + record->size;

	if (record->size + function.size > room)
		return false;
	memcpy(to, &function, sizeof(function));
	memcpy_and_pad(to + sizeof(function), function.size - sizeof(function),
		       symbol->name, length, 0);
	record->size += function.size;
	return true;
}

/*
 * Nothing exported tells BPF's code from the kernel's, but all its names begin like
 * this. A few of the kernel's own do too, and are merely named early.
 */
static bool may_be_generated(const struct symbol *symbol)
{
	return !*symbol->module && str_has_prefix(symbol->name, "bpf_");
}

void sprof_ksym_name_generated(struct sprof_kmod_watch *watch,
			       struct sprof_sample *sample, size_t room,
			       char scratch[KSYM_SYMBOL_LEN])
{
	u64 *frames = (void *)sample + sample->head.fixed;
	unsigned long base = ((unsigned long)sprint_symbol & PAGE_MASK) - SZ_2G;
	size_t size = sample->head.size;
	unsigned int i;

	room = min_t(size_t, room, size + SPROF_MAX_NAME_BYTES);
	for (i = 0; i < sample->nr_kernel; i++) {
		u64 address = frames[i] - (i > 0);
		unsigned long page = (address - base) >> PAGE_SHIFT;
		bool near = page < SPROF_TEXT_PAGES;
		struct symbol symbol;

		if (likely(near && test_bit(page, watch->linked)))
			continue;
		if (!find_symbol(address, scratch, &symbol))
			frames[i] = 0;
		else if (near && !may_be_generated(&symbol))
			set_bit(page, watch->linked);
		else if (!append(&sample->head, room, &symbol))
			frames[i] = 0;
	}
	sample->name_bytes = sample->head.size - size;
}

struct batch {
	struct sprof_kmod_record record;
	char functions[SZ_32K];
};

static void add_function(struct sprof_sideband *sideband, struct batch *batch,
			 const struct symbol *symbol)
{
	struct sprof_record *head = (void *)batch;

	while (!append(head, sizeof(*batch), symbol)) {
		sprof_sideband_add(sideband, batch);
		head->size = head->fixed;
	}
}

static void add_functions(struct sprof_sideband *sideband, struct batch *batch,
			  struct module *module)
{
	/*
	 * Only the task that loads or unloads the module, which is current,
	 * writes this.
	 */
	const struct mod_kallsyms *symbols =
		rcu_dereference_protected(module->kallsyms, true);
	unsigned int i;

	for (i = 0; i < symbols->num_symtab; i++) {
		const Elf_Sym *symbol = &symbols->symtab[i];
		struct symbol function = { symbol->st_value, symbol->st_size,
					   symbols->strtab + symbol->st_name };

		if (ELF_ST_TYPE(symbol->st_info) == STT_FUNC &&
		    symbol->st_shndx != SHN_UNDEF && symbol->st_size &&
		    within_module(symbol->st_value, module))
			add_function(sideband, batch, &function);
	}
}

static int on_module(struct notifier_block *notifier, unsigned long state,
		     void *data)
{
	struct sprof_kmod_watch *watch =
		container_of(notifier, struct sprof_kmod_watch, notifier);
	struct sprof_sideband *sideband = watch->sideband;
	struct sprof_kmod_record *record;
	struct module *module = data;
	struct batch *batch;

	/* Its code, or its init code, has run for the last time and will be freed. */
	if (state != MODULE_STATE_COMING)
		bitmap_zero(watch->linked, SPROF_TEXT_PAGES);
	if (state != MODULE_STATE_COMING && state != MODULE_STATE_GOING)
		return NOTIFY_DONE;
	batch = kvzalloc(sizeof(*batch), GFP_KERNEL);
	if (!batch) {
		atomic64_inc(&sideband->lost);
		return NOTIFY_DONE;
	}
	record = &batch->record;
	record->head.type = SPROF_RECORD_KMOD;
	record->head.fixed = sizeof(*record);
	record->head.size = sizeof(*record);
	record->time = ktime_get_ns();
	record->flags = state == MODULE_STATE_GOING ? SPROF_KMOD_GOING : 0;
	strscpy(record->name, module->name, sizeof(record->name));
	add_functions(sideband, batch, module);
	sprof_sideband_add(sideband, batch);
	kvfree(batch);
	return NOTIFY_DONE;
}

int sprof_kmod_watch_init(struct sprof_kmod_watch *watch,
			  struct sprof_sideband *sideband)
{
	watch->sideband = sideband;
	watch->notifier.notifier_call = on_module;
	return register_module_notifier(&watch->notifier);
}

void sprof_kmod_watch_deinit(struct sprof_kmod_watch *watch)
{
	unregister_module_notifier(&watch->notifier);
}
