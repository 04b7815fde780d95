// SPDX-License-Identifier: GPL-2.0
/*
 * stalled FOLDER FILE [DEVICE]: a FUSE server that takes requests and sits on
 * them, which not even SIGKILL gets a caller out of. Each name in FOLDER is a
 * number and has FILE's content; all but "0" can be opened only once, and "999"
 * can be read only at its start. With a block DEVICE, shutting the file system down stalls too.
 *
 * It prints "ready", and then "stalled" for each such request.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define FIRST_FILE (FUSE_ROOT_ID + 1)
#define NR_FILES 1000
#define VALID_SECONDS 3600

static int fuse, content;
static char request[1 << 20];
static const struct fuse_in_header *const head = (void *)request;
static const void *const argument = request + sizeof(struct fuse_in_header);

static void reply(int error, const void *data, size_t size)
{
	struct fuse_out_header out = { sizeof(out) + size, -error,
				       head->unique };
	struct iovec parts[] = { { &out, sizeof(out) },
				 { (void *)data, size } };

	if (writev(fuse, parts, 2) < 0 && errno != ENOENT)
		exit(1);
}

#define REPLY(type, ...) \
	reply(0, &(struct type){ __VA_ARGS__ }, sizeof(struct type))

static struct fuse_attr attributes(uint64_t node)
{
	return (struct fuse_attr){
		.ino = node,
		.size = lseek(content, 0, SEEK_END),
		.mode = (node == FUSE_ROOT_ID ? S_IFDIR : S_IFREG) | 0555,
		.nlink = 1,
	};
}

static void look_up(const char *name)
{
	uint64_t node = FIRST_FILE + strtoul(name, NULL, 10) % NR_FILES;

	REPLY(fuse_entry_out, .nodeid = node, .entry_valid = VALID_SECONDS,
	      .attr_valid = VALID_SECONDS, .attr = attributes(node));
}

static void read_content(const struct fuse_read_in *in)
{
	static char data[sizeof(request)];
	ssize_t size = pread(content, data, in->size, in->offset);

	if (head->nodeid == FIRST_FILE + NR_FILES - 1 && in->offset >= 1 << 20)
		puts("stalled");
	else
		reply(0, data, size < 0 ? 0 : size);
}

static void serve(void)
{
	static bool opened[FIRST_FILE + NR_FILES];

	switch (head->opcode) {
	case FUSE_INIT:
		REPLY(fuse_init_out, .major = FUSE_KERNEL_VERSION, .minor = 31,
		      .max_readahead = 1 << 17, .max_write = 4096);
		break;
	case FUSE_LOOKUP:
		look_up(argument);
		break;
	case FUSE_GETATTR:
		REPLY(fuse_attr_out, .attr_valid = VALID_SECONDS,
		      .attr = attributes(head->nodeid));
		break;
	case FUSE_OPEN:
		if (opened[head->nodeid])
			puts("stalled");
		else
			REPLY(fuse_open_out, .fh = 0);
		opened[head->nodeid] = head->nodeid != FIRST_FILE;
		break;
	case FUSE_READ:
		read_content(argument);
		break;
	case FUSE_DESTROY:
		puts("stalled");
		break;
	case FUSE_FORGET:
	case FUSE_BATCH_FORGET:
	case FUSE_INTERRUPT:
		break;
	default:
		reply(ENOSYS, NULL, 0);
	}
}

int main(int argc, char **argv)
{
	char options[128];

	if (argc < 3)
		return 2;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setlinebuf(stdout);
	content = open(argv[2], O_RDONLY);
	fuse = open("/dev/fuse", O_RDWR);
	snprintf(options, sizeof(options),
		 "fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other", fuse);
	if (content < 0 || fuse < 0 ||
	    mount(argv[3] ?: "stalled", argv[1], argv[3] ? "fuseblk" : "fuse",
		  MS_NOSUID | MS_NODEV, options)) {
		perror("stalled");
		return 1;
	}
	puts("ready");
	while (read(fuse, request, sizeof(request)) > 0)
		serve();
	return 0;
}
