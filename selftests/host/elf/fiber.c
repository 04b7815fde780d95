// SPDX-License-Identifier: GPL-2.0
/* fiber SECONDS: computes in a fiber of Boost.Context, which yields now and then. */
#include "../../workloads/burn.h"

struct transfer {
	void *context;
	void *data;
};

void *make_fcontext(void *top, size_t size, void (*entry)(struct transfer));
struct transfer jump_fcontext(void *to, void *data);

static FRAME void in_fiber(void)
{
	spin(1000000);
}

static FRAME void fiber_entry(struct transfer from)
{
	for (;;) {
		in_fiber();
		from = jump_fcontext(from.context, NULL);
	}
}

int main(int argc, char **argv)
{
	static char stack[1 << 16];
	void *fiber = make_fcontext(stack + sizeof(stack), sizeof(stack),
				    fiber_entry);

	while (cpu_seconds() < argument(argc, argv, 1, 1))
		fiber = jump_fcontext(fiber, NULL).context;
	return 0;
}
