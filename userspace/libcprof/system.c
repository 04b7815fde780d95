// SPDX-License-Identifier: GPL-2.0
#include "libcprof/system.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

THREAD_LOCAL bool cprof_in_critical;

void cprof_critical_begin(struct critical *critical)
{
	sigset_t all;

	critical->error = errno;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &critical->signals);
	cprof_in_critical = true;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &critical->cancel);
}

void cprof_critical_end(const struct critical *critical)
{
	errno = critical->error;
	cprof_in_critical = false;
	pthread_setcancelstate(critical->cancel, NULL);
	pthread_sigmask(SIG_SETMASK, &critical->signals, NULL);
}

void *cprof_allocate(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

void cprof_free(void *memory, size_t size)
{
	if (memory)
		munmap(memory, size);
}

const char *cprof_value_of(const char *entry, const char *name)
{
	size_t length = strlen(name);

	if (strncmp(entry, name, length) || entry[length] != '=')
		return NULL;
	return entry + length + 1;
}

char **cprof_find_variable(char *const *envp, const char *name)
{
	for (; envp && *envp; envp++)
		if (cprof_value_of(*envp, name))
			return (char **)envp;
	return NULL;
}

const char *cprof_variable(char *const *envp, const char *name)
{
	char **entry = cprof_find_variable(envp, name);

	return entry ? cprof_value_of(*entry, name) : NULL;
}

uint32_t cprof_setting(const char *name, uint32_t inherited, uint32_t least,
		       uint32_t most, uint32_t otherwise)
{
	const char *text = secure_getenv(name);
	unsigned long value = inherited;
	char *end = "";

	if (text && *text)
		value = strtoul(text, &end, 10);
	return *end || value < least || value > most ? otherwise : value;
}

char *cprof_put_number(char *to, uint64_t number)
{
	char *end = to + 1;

	for (uint64_t rest = number; rest >= 10; rest /= 10)
		end++;
	*end = '\0';
	for (char *digit = end; digit > to; number /= 10)
		*--digit = '0' + number % 10;
	return end;
}
