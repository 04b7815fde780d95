// SPDX-License-Identifier: GPL-2.0
/*
 * libcalls ROUNDS [thread]: sorts, formats and allocates, so that most of its time
 * is spent in the C library. With "thread", a second thread does the same.
 */
#include <pthread.h>
#include <string.h>

#include "../../workloads/burn.h"

#define WORDS 24

static int compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static FRAME void sort_words(long round)
{
	char *words[WORDS];

	for (int i = 0; i < WORDS; i++) {
		words[i] = malloc(32 + i * 8);
		snprintf(words[i], 32, "%x %s %.2f", rand(), "word",
			 round / 7.0);
	}
	qsort(words, WORDS, sizeof(*words), compare);
	for (int i = 0; i < WORDS; i++)
		free(words[i]);
}

static FRAME void *work(void *rounds)
{
	for (long round = 0; round < (long)rounds; round++)
		sort_words(round);
	return NULL;
}

int main(int argc, char **argv)
{
	void *rounds = (void *)(long)argument(argc, argv, 1, 1);
	pthread_t thread;

	if (argc > 2 && pthread_create(&thread, NULL, work, rounds))
		return 1;
	work(rounds);
	return argc > 2 && pthread_join(thread, NULL);
}
