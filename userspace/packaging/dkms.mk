# SPDX-License-Identifier: GPL-2.0
# What DKMS runs. When a module fails to build, DKMS fails the installation of the
# kernel, and it cannot be told that one is optional. So a failure leaves a sprof.ko
# with no code, whose modinfo field "unbuilt" has the reason, for profile to show.

.PHONY: all
all:
	@$(MAKE) -C $(KDIR) M=$(CURDIR) modules 2>errors; status=$$?; cat errors >&2; \
	[ $$status = 0 ] || $(MAKE) -f dkms.mk placeholder

.PHONY: placeholder
placeholder:
	{ sed -n 's/.*error: #error "\(.*\)"/\1/p' errors; grep -i error errors; \
		echo 'the build failed'; } | head -n 1 | tr -d '\n' >reason
	printf '%s\n' '.section .modinfo, "a"' '.asciz "name=sprof"' \
		'.ascii "unbuilt="' '.incbin "reason"' '.byte 0' 'placeholder:' | as -o sprof.ko
