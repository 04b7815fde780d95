/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The symbols in the file of the kernel or a module. A profile holds no kernel
 * addresses, so functions are found by name. A module's sections have no
 * addresses either: here, the number of the section is the top half of one.
 */
#ifndef DEBUGINFO_KSYMS_H
#define DEBUGINFO_KSYMS_H

#include "elf/image.h"

struct ksym {
	uint64_t address;
	uint64_t size;
	const char *name; /* it lasts as long as the Elf */
	uint8_t type;
	bool code;
};

static inline uint64_t ksyms_address(uint32_t section, uint32_t offset)
{
	return (uint64_t)section << 32 | offset;
}

static inline uint32_t ksyms_section(uint64_t address)
{
	return address >> 32;
}

static inline uint32_t ksyms_offset(uint64_t address)
{
	return address;
}

struct ksyms;

struct ksyms *ksyms_create(Elf *elf);
void ksyms_destroy(struct ksyms *ksyms);

/*
 * The function @name. Static functions often share a name: @size, as the running
 * kernel gave it, must then fit one alone. The error is printable.
 */
const struct ksym *ksyms_find(const struct ksyms *ksyms, const char *name,
			      uint32_t size, GError **error);

/*
 * Likewise, but if @size is ambiguous, picks by position: the function has
 * @namesakes others of its name, and @rank of them come first. The file must
 * have as many.
 */
const struct ksym *ksyms_find_ranked(const struct ksyms *ksyms,
				     const char *name, uint32_t size,
				     uint32_t namesakes, uint32_t rank);

/* The function or variable that covers @address, or NULL. */
const struct ksym *ksyms_at(const struct ksyms *ksyms, uint64_t address);

#endif
