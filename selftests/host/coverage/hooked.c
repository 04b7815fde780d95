// SPDX-License-Identifier: GPL-2.0
/* Functions of each kind. Run with no argument, it leaves some uncalled. */
#define UNHOOKED __attribute__((no_instrument_function, noinline))

volatile int sink;
void (*volatile pointer)(void);

static inline void tiny(void)
{
	sink++;
}

static inline void tiny_unused(void)
{
	sink--;
}

void shared(void)
{
	sink *= 3;
}

/* Inlining gives it calls of the hooks, but not for itself. */
UNHOOKED void unhooked_host(void)
{
	tiny_unused();
}

UNHOOKED static void unhooked_callback(void)
{
	sink = 5;
}

__attribute__((noinline)) static int fib(int n)
{
	return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

__attribute__((noinline)) static void rare(int n)
{
	pointer = unhooked_callback;
	sink = n;
}

__attribute__((noinline)) void never(void)
{
	rare(4);
}

int main(int argc, char **argv)
{
	for (int i = 0; i < 3; i++)
		tiny();
	shared();
	sink = fib(argc + 4);
	if (argc > 1)
		rare(4);
	return 0;
}
