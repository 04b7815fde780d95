// SPDX-License-Identifier: GPL-2.0
/* Usage: jumper SCENE. Leaves functions in ways that call no exit hook. */
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/time.h>
#include <ucontext.h>

#include "hooked.h"

#define STACK_BYTES 65536
#define COROUTINES 3
#define STORM_SIGNALS 2000

static sigjmp_buf target;
static void *builtin_target[5];
static void (*escape)(void);
static volatile int turn;

STEP void c(void)
{
	escape();
}

STEP void b(void)
{
	c();
}

STEP void a(void)
{
	b();
}

CALLED void after(void)
{
	LARGE_FRAME();
}

UNSEEN void by_longjmp(void)
{
	longjmp(target, 1);
}

CALLED void handler(int number)
{
	siglongjmp(target, 1);
}

UNSEEN void by_signal(void)
{
	raise(SIGUSR1);
}

UNSEEN void by_exit(void)
{
	if (turn == ROUNDS - 1)
		exit(0);
}

UNSEEN void by_builtin(void)
{
	__builtin_longjmp(builtin_target, 1);
}

CALLED void unseen_jumps(void)
{
	for (turn = 0; turn < ROUNDS; turn++)
		if (!__builtin_setjmp(builtin_target))
			a();
}

CALLED void fails(void)
{
	by_longjmp();
}

/* Like a library that handles its own errors by longjmp(). */
static __attribute__((noinline, no_instrument_function)) void protected(void)
{
	if (!sigsetjmp(target, 1))
		fails();
}

STEP void guarded(void)
{
	protected();
	after();
}

static ucontext_t scheduler, coroutines[COROUTINES];

CALLED void yield(int self)
{
	swapcontext(&coroutines[self], &scheduler);
}

CALLED void coroutine(int self)
{
	for (;;) {
		yield(self);
		after();
	}
}

CALLED void resume(int which)
{
	swapcontext(&scheduler, &coroutines[which]);
}

UNSEEN void switch_stacks(char (*stacks)[STACK_BYTES])
{
	for (int i = 0; i < COROUTINES; i++) {
		getcontext(&coroutines[i]);
		coroutines[i].uc_stack.ss_sp = stacks[i];
		coroutines[i].uc_stack.ss_size = STACK_BYTES;
		makecontext(&coroutines[i], (void (*)(void))coroutine, 1, i);
	}
	for (int i = 0; i < ROUNDS + COROUTINES; i++)
		resume(i % COROUTINES);
}

static volatile long handled, begun, spun;
static volatile bool armed;
static bool storm_jumps;

CALLED void tick(void)
{
	KEEP();
}

CALLED void alarmed(int number)
{
	tick();
	tick();
	armed = false;
	if (++handled % 2 && storm_jumps)
		siglongjmp(target, 1);
}

UNSEEN void handle(int number, void (*function)(int))
{
	struct sigaction action = { .sa_handler = function,
				    .sa_flags = SA_ONSTACK };

	sigaction(number, &action, NULL);
}

/*
 * Most signals land inside a hook. Prints how many there were, and the least
 * and the most calls of tick() that the loop can have made.
 */
CALLED void storm(void)
{
	struct itimerval timer = { .it_value.tv_usec = 50 };

	handle(SIGALRM, alarmed);
	(void)sigsetjmp(target, 1);
	while (handled < STORM_SIGNALS) {
		/* One at a time, or a slow machine would never leave the handler. */
		if (!armed) {
			armed = true;
			setitimer(ITIMER_REAL, &timer, NULL);
		}
		begun++;
		tick();
		spun++;
	}
	signal(SIGALRM, SIG_IGN);
	printf("%ld %ld %ld\n", handled, spun, begun);
}

int main(int argc, char **argv)
{
	/* These lie above main's stack pointer, and so seem to be its callers'. */
	char stacks[COROUTINES][STACK_BYTES];
	stack_t signal_stack = { .ss_sp = stacks, .ss_size = sizeof(stacks) };
	const char *scene = argv[1];

	handle(SIGUSR1, handler);
	if (strstr(scene, "altstack"))
		sigaltstack(&signal_stack, NULL);
	escape = strstr(scene, "signal")  ? by_signal :
		 strstr(scene, "exit")	  ? by_exit :
		 strstr(scene, "builtin") ? by_builtin :
					    by_longjmp;
	storm_jumps = strstr(scene, "jumping");

	if (strstr(scene, "storm"))
		storm();
	else if (strstr(scene, "swap"))
		switch_stacks(stacks);
	else if (strstr(scene, "library"))
		guarded();
	else if (escape == by_builtin)
		unseen_jumps();
	else
		for (turn = 0; turn < ROUNDS; turn++) {
			if (!sigsetjmp(target, 1))
				a();
			after();
		}
	return 0;
}
