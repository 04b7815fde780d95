// SPDX-License-Identifier: GPL-2.0
/*
 * split [SECONDS]: thread "alpha" computes for three quarters of SECONDS and
 * thread "beta" for one, in one function that each reaches its own way.
 */
#include <pthread.h>

#include "stalls.h"

static double quarter;
static struct stalls major_stalls, minor_stalls;

static FRAME double work(double seconds, struct stalls *stalls)
{
	return burn_watched(seconds, stalls);
}

static FRAME double major_part(void)
{
	return work(3 * quarter, &major_stalls);
}

static FRAME double minor_part(void)
{
	return work(quarter, &minor_stalls);
}

static FRAME void *alpha(void *unused)
{
	pthread_setname_np(pthread_self(), "alpha");
	report_watched("major_part", major_part(), &major_stalls);
	return NULL;
}

static FRAME void *beta(void *unused)
{
	pthread_setname_np(pthread_self(), "beta");
	report_watched("minor_part", minor_part(), &minor_stalls);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t first, second;

	quarter = argument(argc, argv, 1, 2) / 4;
	if (pthread_create(&first, NULL, alpha, NULL) ||
	    pthread_create(&second, NULL, beta, NULL))
		return 1;
	return pthread_join(first, NULL) || pthread_join(second, NULL);
}
