// SPDX-License-Identifier: GPL-2.0
#include "base/stats.h"

#include <math.h>

#define FRACTION_TERMS 300
#define HALVINGS 40

double stats_mean(const double *values, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += values[i];
	return sum / count;
}

static double variance_of_mean(const double *values, size_t count)
{
	double mean = stats_mean(values, count), sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += (values[i] - mean) * (values[i] - mean);
	return sum / (count - 1) / count;
}

struct stats_noise stats_welch(const double *a, size_t nr_a, const double *b,
			       size_t nr_b)
{
	double x = variance_of_mean(a, nr_a), y = variance_of_mean(b, nr_b);
	double sum = x + y;

	if (!sum)
		return (struct stats_noise){ 0, INFINITY };
	return (struct stats_noise){
		sqrt(sum), sum * sum / (x * x / (nr_a - 1) + y * y / (nr_b - 1))
	};
}

/* I_x(a, b) by its continued fraction, which is quick below the mean. */
static double beta_below(double x, double a, double b)
{
	double tail = 1;

	for (int m = FRACTION_TERMS / 2; m >= 0; m--) {
		double n = a + 2 * m;

		tail = 1 - (a + m) * (a + b + m) * x / (n * (n + 1)) / tail;
		if (m)
			tail = 1 + m * (b - m) * x / (n * (n - 1)) / tail;
	}
	return exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) +
		   b * log1p(-x)) /
	       (a * tail);
}

/* The regularised incomplete beta function. */
static double beta(double x, double a, double b)
{
	if (x < (a + 1) / (a + b + 2))
		return beta_below(x, a, b);
	return 1 - beta_below(1 - x, b, a);
}

double stats_chance(struct stats_noise noise, double difference)
{
	double t;

	if (!difference || !noise.error)
		return !difference;

	t = fabs(difference) / noise.error;
	if (isinf(noise.freedom))
		return erfc(t * M_SQRT1_2);
	return beta(noise.freedom / (noise.freedom + t * t), noise.freedom / 2,
		    0.5);
}

double stats_margin(struct stats_noise noise, double chance)
{
	double low = 0, high = noise.error;

	while (high && stats_chance(noise, high) > chance) {
		low = high;
		high *= 2;
	}
	for (int i = 0; i < HALVINGS; i++) {
		double middle = (low + high) / 2;

		if (stats_chance(noise, middle) > chance)
			low = middle;
		else
			high = middle;
	}
	return high;
}
