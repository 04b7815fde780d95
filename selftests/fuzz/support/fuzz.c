// SPDX-License-Identifier: GPL-2.0
#include "fuzz/support/fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

#include "load/load.h"

int fuzz_file(const void *data, size_t size)
{
	int fd = memfd_create("fuzz", MFD_CLOEXEC);

	require(fd >= 0);
	require(!size || pwrite(fd, data, size, 0) == size);
	return fd;
}

struct model *fuzz_load(int fd, GError **error)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	struct model *model = model_load((char *[]){ path, NULL }, error);

	require(!model != !*error);
	return model;
}

size_t fuzz_read_back(int fd)
{
	g_autoptr(GError) error = NULL;
	struct model *model = fuzz_load(fd, &error);
	size_t samples;

	if (error && strstr(error->message, "2^63"))
		return SIZE_MAX;
	require(model && model->recordings->len == 1);
	require(!model_recording(model, 0)->damaged);
	samples = model->samples->len;
	model_destroy(model);
	return samples;
}
