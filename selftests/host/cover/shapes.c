// SPDX-License-Identifier: GPL-2.0
/* The kinds of control flow that a compiler makes. This is never run. */
#define OPAQUE __attribute__((noipa))

static int cells[16];

static OPAQUE int work(int n)
{
	return cells[n & 15]++;
}

static OPAQUE __attribute__((cold)) void complain(int n)
{
	cells[0] = n;
}

static OPAQUE __attribute__((noreturn)) void stop(void)
{
	for (;;)
		work(0);
}

int loops(int n)
{
	int sum = 0;

	for (int i = 0; i < n; i++)
		for (int j = i; j && work(j) != 3; j /= 2)
			sum += work(i) > 2 ? work(sum) : 1;
	return sum;
}

int errors(int n)
{
	if (work(n) < 0) {
		complain(n);
		if (work(1))
			return -1;
	}
	if (work(2) == 7)
		stop();
	return work(3);
}

/* Only the table shows that the cases after the first begin blocks. */
int cases(int n, int m)
{
	switch (n) {
	case 0:
		cells[0] = m;
		__attribute__((__fallthrough__));
	case 1:
		cells[1] += m;
		__attribute__((__fallthrough__));
	case 2:
		cells[2] ^= m;
		break;
	case 3 ... 5:
		return work(m);
	case 6:
		cells[6] -= m;
		__attribute__((__fallthrough__));
	case 7:
		cells[7] |= m;
		__attribute__((__fallthrough__));
	case 8:
		cells[8] &= m;
		break;
	case 9:
		return loops(m);
	case 10:
		return errors(m);
	case 11:
		return m * 3;
	case 12:
		return m * 5;
	case 13:
		return m * 7;
	case 14:
		return m * 9;
	}
	return work(9) + 1;
}

int tail(int (*next)(int), int n)
{
	return work(n) ? next(n + 1) : 0;
}
