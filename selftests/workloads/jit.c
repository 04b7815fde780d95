// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: jit STEP...
 *
 * A runtime with generated code in slots of 0x100 bytes from 0x10000000.
 *
 *   a SLOT | b SLOT   the slot's code calls in_a() or in_b(), which burns
 *   list SLOT NAME    appends a line to its perf map
 *   load SLOT NAME    adds a record to ./jit-PID.dump, which is flushed at exit
 *   move SLOT TO      likewise
 *   wait              until its input has a line, or ends
 */
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

#define BASE 0x10000000UL
#define SLOT_SIZE 0x100
#define SLOTS 16
#define SECONDS 0.1

/* push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
static const char code[] = "\x55\x48\x89\xe5\xff\xd7\x5d\xc3";

static FRAME void in_a(void)
{
	burn(SECONDS);
}

static FRAME void in_b(void)
{
	burn(SECONDS);
}

static uint64_t slot(const char *number)
{
	return BASE + atoi(number) * SLOT_SIZE;
}

static void call(uint64_t address, void (*callee)(void))
{
	((void (*)(void (*)(void)))address)(callee);
}

static FILE *create(const char *format, const char *mode)
{
	char path[64];

	snprintf(path, sizeof(path), format, getpid());
	return fopen(path, mode);
}

static void list(uint64_t address, const char *name)
{
	FILE *map = create("/tmp/perf-%d.map", "a");

	fprintf(map, "%lx %zx %s\n", address, sizeof(code), name);
	fclose(map);
}

static FILE *records(void)
{
	uint32_t header[10] = { 0x4a695444, 1, sizeof(header), 62, 0, getpid() };
	static FILE *file;

	if (!file) {
		file = create("jit-%d.dump", "w+");
		fwrite(header, sizeof(header), 1, file);
		if (mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fileno(file), 0) ==
		    MAP_FAILED)
			abort();
	}
	return file;
}

static void begin_record(uint32_t type, size_t size)
{
	struct {
		uint32_t type, size;
		uint64_t time;
		uint32_t pid, tid;
	} head = { type, sizeof(head) + size, seconds_on(CLOCK_MONOTONIC) * 1e9,
		   getpid(), getpid() };

	fwrite(&head, sizeof(head), 1, records());
}

static void load(uint64_t address, const char *name)
{
	uint64_t fields[] = { address, address, sizeof(code), 0 };

	begin_record(0, sizeof(fields) + strlen(name) + 1 + sizeof(code));
	fwrite(fields, sizeof(fields), 1, records());
	fwrite(name, strlen(name) + 1, 1, records());
	fwrite(code, sizeof(code), 1, records());
}

static void move(uint64_t from, uint64_t to)
{
	uint64_t fields[] = { to, from, to, sizeof(code), 0 };

	begin_record(1, sizeof(fields));
	fwrite(fields, sizeof(fields), 1, records());
}

int main(int argc, char **argv)
{
	char *slots = mmap((void *)BASE, SLOTS * SLOT_SIZE,
			   PROT_READ | PROT_WRITE | PROT_EXEC,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

	for (int i = 0; i < SLOTS; i++)
		memcpy(slots + i * SLOT_SIZE, code, sizeof(code));
	for (char **word = argv + 1; *word;) {
		const char *step = *word++;
		uint64_t address;

		if (!strcmp(step, "wait")) {
			getchar();
			continue;
		}
		address = slot(*word++);
		if (!strcmp(step, "list"))
			list(address, *word++);
		else if (!strcmp(step, "load"))
			load(address, *word++);
		else if (!strcmp(step, "move"))
			move(address, slot(*word++));
		else
			call(address, *step == 'a' ? in_a : in_b);
	}
	return 0;
}
