# SPDX-License-Identifier: GPL-2.0
# Installing and packaging; Documentation/guide/install.md describes the variables.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
MANDIR ?= $(PREFIX)/share/man
DOCDIR ?= $(PREFIX)/share/doc/sprof
UNITDIR ?= $(PREFIX)/lib/systemd/system
DKMSDIR ?= /usr/src

quote = '$(subst ','\'',$(1))'
# $(call place,install|uninstall,PART)
place = $(Q)$(foreach name,O VERSION DESTDIR PREFIX LIBDIR MANDIR DOCDIR UNITDIR DKMSDIR, \
	$(name)=$(call quote,$($(name)))) userspace/packaging/place $(1) $(2)

.PHONY: install install-programs install-module install-dkms uninstall uninstall-dkms
install: install-programs install-module

install-programs: programs
	$(call place,install,programs)

ifneq ($(wildcard $(KDIR)/Makefile),)
install-module: module-tree
	$(call place,install,module $(MODULE_TREE)/sprof.ko $(KERNEL_RELEASE))
else
install-module: module
endif

uninstall:
	$(call place,uninstall,programs)
	$(call place,uninstall,module)

install-dkms uninstall-dkms: %-dkms:
	$(call place,$*,dkms)

TARBALL := $(O)/dist/sprof-$(VERSION).tar.gz

.PHONY: dist deb
dist:
	$(Q)userspace/packaging/mkdist $(TARBALL)

deb: dist
	$(Q)selftests/vm/packages build deb
	$(Q)userspace/packaging/mkdeb $(TARBALL) $(VERSION) $(O)/deb
