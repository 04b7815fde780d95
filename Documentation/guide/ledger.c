// SPDX-License-Identifier: GPL-2.0
/* The tutorial's program. It is slow on purpose; -DINDEXED fixes one fault. */
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#define ENTRIES 30000
#define BATCH 300
#define IDS 65536

static unsigned int seen[ENTRIES], count;
static bool present[IDS];

static bool is_known(unsigned int id)
{
#ifdef INDEXED
	return present[id];
#else
	for (unsigned int i = 0; i < count; i++)
		if (seen[i] == id)
			return true;
	return false;
#endif
}

static unsigned int checksum(unsigned int sum)
{
	for (int i = 0; i < 5000; i++)
		sum = sum * 31 + (sum >> 7) + i;
	return sum;
}

static unsigned int add_entry(unsigned int id)
{
	if (!is_known(id)) {
		seen[count++] = id;
		present[id] = true;
	}
	return checksum(id);
}

static bool save(int fd, unsigned int sum)
{
	return write(fd, &sum, sizeof(sum)) > 0 && !fsync(fd);
}

int main(void)
{
	int fd = creat("journal", 0644);
	unsigned int sum = 0;

	for (unsigned int i = 1; i <= ENTRIES; i++) {
		sum += add_entry(i * 7919 % IDS);
		if (i % BATCH == 0 && !save(fd, sum)) {
			perror("journal");
			return 1;
		}
	}
	printf("%u entries, checksum %08x\n", count, sum);
	return 0;
}
