/* SPDX-License-Identifier: GPL-2.0 */
/* Two-sided tests of a difference between two means. */
#ifndef BASE_STATS_H
#define BASE_STATS_H

#include <stddef.h>

/* The spread of a difference, if chance alone made it. */
struct stats_noise {
	double error; /* its standard error */
	double freedom; /* Student's degrees; INFINITY if @error is known */
};

double stats_mean(const double *values, size_t count);

/* Welch's estimate, from at least two values a side. */
struct stats_noise stats_welch(const double *a, size_t nr_a, const double *b,
			       size_t nr_b);

/* The chance that @noise makes a difference at least so large. */
double stats_chance(struct stats_noise noise, double difference);

/* The difference that has that @chance. */
double stats_margin(struct stats_noise noise, double chance);

#endif
