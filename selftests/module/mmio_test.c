// SPDX-License-Identifier: GPL-2.0
/* Device memory just above a stack is never read: a read can change a device. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "support/session.h"

#define STACK_BYTES (256 * KIB)
#define SAMPLES 20

FIXTURE(beside)
{
	int fd;
	char *stack;
	char *device;
	ucontext_t context;
};

FIXTURE_SETUP(beside)
{
	ASSERT_EQ(0, insert_test_module("sprof_mmio"));
	self->fd = open("/dev/sprof_mmio", O_RDWR);
	self->stack = mmap(NULL, 2 * STACK_BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	self->device = mmap(self->stack + STACK_BYTES, 1, PROT_READ,
			    MAP_SHARED | MAP_FIXED, self->fd, 0);
	ASSERT_EQ(self->stack + STACK_BYTES, self->device);
	getcontext(&self->context);
	self->context.uc_stack =
		(stack_t){ .ss_sp = self->stack, .ss_size = STACK_BYTES };
}

FIXTURE_TEARDOWN(beside)
{
	munmap(self->device, 1);
	close(self->fd);
	remove_module("sprof_mmio");
}

/* Not the thread's own stack, which would end at its thread-local data. */
static void *switch_to(void *context)
{
	setcontext(context);
	return NULL;
}

static void run_beside(ucontext_t *context, void (*function)(void),
		       void *argument)
{
	pthread_t thread;

	makecontext(context, function, 1, argument);
	must(!pthread_create(&thread, NULL, switch_to, context));
}

/* Holds the lock on the mappings, so that a walk cannot see where the stack ends. */
static void remap_for_ever(void)
{
	for (;;)
		munmap(mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			    0),
		       1);
}

static unsigned int unlocked_copies(struct session *s, const char *stack)
{
	const struct sprof_sample *sample;
	unsigned int count = 0;

	for_each_record(sample, s->samples)
		count += sample->flags & SPROF_SAMPLE_OLD_MAPS &&
			 copy_of(sample) && copy_of(sample)->length &&
			 copy_of(sample)->address - address_of(stack) <
				 STACK_BYTES;
	return count;
}

TEST_F(beside, a_read_is_noticed)
{
	EXPECT_EQ(0, ioctl(self->fd, 0, self->device));
	EXPECT_EQ(0, *(volatile char *)self->device);
	EXPECT_EQ(1, ioctl(self->fd, 0, self->device));
}

TEST_F(beside, a_stack_copy_leaves_it_out)
{
	struct session *s = RUN(.copy_bytes = 32 * KIB);

	run_beside(&self->context, remap_for_ever, NULL);
	until(unlocked_copies(s, self->stack) >= SAMPLES)
		session_wait(s);
	EXPECT_EQ(0, ioctl(self->fd, 0, self->device));
}

static unsigned int samples_at(struct session *s, const void *code)
{
	const struct sprof_sample *sample;
	unsigned int count = 0;

	for_each_record(sample, s->samples)
		count += sample->nr_user &&
			 SPROF_FRAME_VALUE(user_frames(sample)[0]) ==
				 address_of(code) &&
			 sample->end != SPROF_END_NO_MAPS;
	return count;
}

/* Code without unwind data may keep any pointer in that register. */
TEST_F(beside, a_frame_pointer_is_not_followed_into_it)
{
#ifdef __aarch64__
	/* mov x29, x0; b . */
	static const uint8_t point_and_spin[] = { 0xfd, 0x03, 0x00, 0xaa,
						  0x00, 0x00, 0x00, 0x14 };
#else
	/* mov %rdi, %rbp; nop; jmp . */
	static const uint8_t point_and_spin[] = { 0x48, 0x89, 0xfd,
						  0x90, 0xeb, 0xfe };
#endif
	char *code = mmap(NULL, 1, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct session *s = RUN();

	memcpy(code, point_and_spin, sizeof(point_and_spin));
	__builtin___clear_cache(code, code + sizeof(point_and_spin));
	run_beside(&self->context, (void *)code, self->device);
	until(samples_at(s, code + 4) >= SAMPLES)
		session_wait(s);
	EXPECT_EQ(0, ioctl(self->fd, 0, self->device));
}

TEST_HARNESS_MAIN
