// SPDX-License-Identifier: GPL-2.0
#include "libcprof/system.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

THREAD_LOCAL bool cprof_is_quiet;

void cprof_quiet_begin(struct quiet *quiet)
{
	sigset_t all;

	quiet->error = errno;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &quiet->signals);
	cprof_is_quiet = true;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &quiet->cancel);
}

void cprof_quiet_end(const struct quiet *quiet)
{
	errno = quiet->error;
	cprof_is_quiet = false;
	pthread_setcancelstate(quiet->cancel, NULL);
	pthread_sigmask(SIG_SETMASK, &quiet->signals, NULL);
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

uint32_t cprof_setting(const char *name, uint32_t least, uint32_t most,
		       uint32_t otherwise)
{
	const char *text = secure_getenv(name);
	unsigned long value;
	char *end;

	if (!text || !*text)
		return otherwise;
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
