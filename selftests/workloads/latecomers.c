// SPDX-License-Identifier: GPL-2.0
/*
 * latecomers FILE: starts a thread every millisecond, 300 at most, until FILE exists. Then
 * each computes for 10 ms, four at a time. Prints "late SECONDS" for each.
 */
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "burn.h"

#define MOST 300
#define AT_ONCE 4

static sem_t go;

static FRAME void *late(void *unused)
{
	sem_wait(&go);
	report("late", burn(0.01));
	sem_post(&go);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[MOST];
	int count = 0;

	sem_init(&go, 0, 0);
	for (; argc > 1 && access(argv[1], F_OK); usleep(1000))
		if (count < MOST &&
		    !pthread_create(&threads[count], NULL, late, NULL))
			count++;
	for (int i = 0; i < AT_ONCE; i++)
		sem_post(&go);
	while (count)
		pthread_join(threads[--count], NULL);
	return 0;
}
