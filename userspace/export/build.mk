# SPDX-License-Identifier: GPL-2.0
# pprof's messages, generated from pprof.proto.

PKGS += libprotobuf-c
SPROF_CPPFLAGS += -isystem $(O)/obj/export

$(O)/obj/export/%.pb-c.c $(O)/obj/export/%.pb-c.h: userspace/export/%.proto | libraries
	@mkdir -p $(@D)
	$(call quiet,PROTOC) protoc -I$(<D) --c_out=$(@D) $<

$(O)/obj/export/pprof.pb-c.o: $(O)/obj/export/pprof.pb-c.c
	$(call quiet,CC) $(CC) $(SPROF_CPPFLAGS) $(CPPFLAGS) $(SANITIZE) \
		$(CFLAGS) -c -o $@ $<

$(O)/obj/export/pprof.o: $(O)/obj/export/pprof.pb-c.h
$(O)/obj/libsprof.a: $(O)/obj/export/pprof.pb-c.o
