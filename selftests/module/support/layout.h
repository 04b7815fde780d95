/* SPDX-License-Identifier: GPL-2.0 */
/* The published layout. It is compiled for 64-bit and for 32-bit callers. */
#ifndef SUPPORT_LAYOUT_H
#define SUPPORT_LAYOUT_H

#include <linux/sprof.h>

#define SIZE(type, bytes) \
	_Static_assert(sizeof(struct sprof_##type) == (bytes), #type)
#define AT(type, field, offset)                                          \
	_Static_assert(__builtin_offsetof(struct sprof_##type, field) == \
			       (offset),                                 \
		       #type "." #field)

AT(info, abi, 4);
AT(info, features, 8);
AT(info, now, 16);
AT(info, min_ring_bytes, 24);
AT(info, max_ring_bytes, 32);
AT(info, min_period, 40);
AT(info, max_period, 48);
AT(info, max_table_bytes, 56);
AT(info, nr_cpus, 64);
AT(info, max_sessions, 68);
AT(info, max_sources, 72);
AT(info, max_depth, 76);
AT(info, max_copy_bytes, 80);
AT(info, max_record_bytes, 84);
AT(info, max_objects, 88);
AT(info, max_threads, 92);
AT(info, max_rows, 96);
AT(info, max_rules, 100);
AT(info, max_probe_sites, 104);
AT(info, max_cover_sites, 108);
SIZE(info, 112);

AT(setup, flags, 4);
AT(setup, ring_bytes, 8);
AT(setup, depth, 16);
AT(setup, copy_bytes, 20);
AT(setup, cpus, 24);
AT(setup, cpus_bytes, 32);
AT(setup, reserved, 36);
AT(setup, cgroup, 40);
SIZE(setup, 48);

AT(source, flags, 4);
AT(source, type, 8);
AT(source, budget, 12);
AT(source, period, 16);
AT(source, event_config, 24);
AT(source, event_type, 32);
AT(source, cpus_bytes, 36);
AT(source, cpus, 40);
AT(source, sites, 48);
AT(source, nr_sites, 56);
AT(source, fd, 60);
AT(source, shift, 64);
AT(source, reserved, 68);
SIZE(source, 72);

AT(site, semaphore, 8);
AT(site, flags, 16);
AT(site, reserved, 20);
SIZE(site, 24);

AT(coverage, flags, 4);
AT(coverage, source, 8);
AT(coverage, nr_sites, 12);
AT(coverage, states, 16);
SIZE(coverage, 24);

AT(follow, flags, 4);
AT(follow, pid, 8);
AT(follow, reserved, 12);
SIZE(follow, 16);

AT(tally, source, 4);
AT(tally, taken, 8);
AT(tally, lost, 16);
AT(tally, lost_weight, 24);
AT(tally, idle, 32);
AT(tally, idle_weight, 40);
AT(tally, late, 48);
AT(tally, slowed, 56);
AT(tally, cost, 64);
AT(tally, unsampled, 72);
AT(tally, throttled, 80);
AT(tally, failures, 88);
AT(tally, owed, 96);
AT(tally, hindered, 104);
AT(tally, shift, 112);
SIZE(tally, 120);

AT(stats, flags, 4);
AT(stats, tallies, 8);
AT(stats, tally_size, 16);
AT(stats, nr_tallies, 20);
AT(stats, now, 24);
AT(stats, started, 32);
AT(stats, stopped, 40);
AT(stats, table_bytes, 48);
AT(stats, threads, 56);
AT(stats, threads_missed, 64);
AT(stats, objects_missed, 72);
AT(stats, pins_expired, 80);
AT(stats, notes_lost, 88);
AT(stats, seed, 96);
AT(stats, waits_listed, 104);
SIZE(stats, 112);

AT(list_waits, flags, 4);
AT(list_waits, before, 8);
SIZE(list_waits, 16);

AT(object_id, flags, 4);
AT(object_id, object, 8);
AT(object_id, reserved, 12);
SIZE(object_id, 16);

AT(spool_setup, flags, 4);
AT(spool_setup, lasting, 8);
AT(spool_setup, nr_lasting, 16);
AT(spool_setup, reserved, 20);
SIZE(spool_setup, 24);

AT(origin, mtime_nsec, 8);
AT(origin, found, 12);
AT(origin, path, 16);
SIZE(origin, 4112);

AT(fetch, flags, 4);
AT(fetch, object, 8);
AT(fetch, reserved, 12);
AT(fetch, origin, 16);
SIZE(fetch, 24);

AT(table, flags, 4);
AT(table, object, 8);
AT(table, share, 12);
AT(table, nr_rows, 16);
AT(table, nr_rules, 20);
AT(table, offsets, 24);
AT(table, indices, 32);
AT(table, rules, 40);
SIZE(table, 48);

AT(loc, reg, 1);
AT(loc, offset, 2);
SIZE(loc, 4);

AT(rule, flags, 1);
AT(rule, cfa_reg, 2);
AT(rule, reserved, 3);
AT(rule, cfa_offset, 4);
AT(rule, cfa_addend, 8);
AT(rule, ra, 12);
AT(rule, fp, 16);
AT(rule, aux, 20);
SIZE(rule, 24);

AT(ksym, flags, 4);
AT(ksym, address, 8);
AT(ksym, start, 16);
AT(ksym, length, 24);
AT(ksym, module, 32);
AT(ksym, name, 96);
SIZE(ksym, 608);

AT(record, fixed, 2);
AT(record, size, 4);
SIZE(record, 8);

AT(sample, time, 8);
AT(sample, weight, 16);
AT(sample, born, 24);
AT(sample, pid, 32);
AT(sample, tid, 36);
AT(sample, cpu, 40);
AT(sample, flags, 44);
AT(sample, nr_kernel, 48);
AT(sample, nr_user, 50);
AT(sample, source, 52);
AT(sample, end, 53);
AT(sample, name_bytes, 54);
AT(sample, comm, 56);
AT(sample, process, 72);
AT(sample, cgroup, 88);
SIZE(sample, 96);

AT(waker, pid, 8);
AT(waker, tid, 12);
AT(waker, comm, 16);
AT(waker, process, 32);
AT(waker, flags, 48);
AT(waker, nr_kernel, 52);
AT(waker, kernel, 56);
SIZE(waker, 312);

AT(wait, began, 96);
AT(wait, woken, 104);
AT(wait, blocked_weight, 112);
AT(wait, flags, 120);
AT(wait, reserved, 124);
AT(wait, waker, 128);
AT(wait, futex_op, 440);
AT(wait, futex_value, 444);
AT(wait, futex_address, 448);
AT(wait, holder, 456);
SIZE(wait, 504);

AT(layout, runtime, 64);
AT(layout, interpreter, 66);
AT(layout, gil, 72);
AT(layout, thread, 76);
AT(layout, cframe, 82);
AT(layout, frame, 86);
AT(layout, code, 100);
AT(layout, string, 120);
AT(layout, bytes, 130);
AT(layout, format, 134);
SIZE(layout, 136);

AT(interpreter, object, 8);
AT(interpreter, layout, 16);
SIZE(interpreter, 152);

AT(interpreted, description_bytes, 4);
AT(interpreted, nr_entries, 8);
AT(interpreted, end, 10);
SIZE(interpreted, 16);

AT(description, first_line, 8);
AT(description, table_bytes, 12);
AT(description, name_bytes, 16);
AT(description, file_bytes, 18);
AT(description, name_width, 20);
AT(description, file_width, 21);
AT(description, format, 22);
AT(description, table_cut, 23);
SIZE(description, 24);

AT(task, pid, 8);
AT(task, tid, 12);
AT(task, comm, 16);
AT(task, process, 32);
SIZE(task, 48);

AT(fork_record, time, 8);
AT(fork_record, creator, 16);
AT(fork_record, child, 64);
SIZE(fork_record, 112);

AT(args_record, task, 8);
AT(args_record, length, 56);
AT(args_record, reserved, 60);
SIZE(args_record, 64);

AT(regs, valid, 8);
AT(regs, flags, 12);
AT(regs, r, 16);
SIZE(regs, 272);

AT(copy, maps, 272);
AT(copy, address, 280);
AT(copy, length, 288);
AT(copy, nr_more, 292);
SIZE(copy, 296);

AT(stack, length, 8);
AT(stack, reserved, 12);
SIZE(stack, 16);

AT(object_record, object, 8);
AT(object_record, kind, 12);
AT(object_record, file_size, 16);
AT(object_record, mtime_sec, 24);
AT(object_record, mtime_nsec, 32);
AT(object_record, uid, 36);
AT(object_record, gid, 40);
AT(object_record, reserved, 44);
SIZE(object_record, 48);

AT(mapping, end, 8);
AT(mapping, object, 16);
AT(mapping, offset, 20);
SIZE(mapping, 24);

AT(maps_record, id, 8);
AT(maps_record, nr_mappings, 16);
AT(maps_record, reserved, 20);
SIZE(maps_record, 24);

AT(kmod_function, length, 8);
AT(kmod_function, size, 12);
SIZE(kmod_function, 16);

AT(kmod_record, time, 8);
AT(kmod_record, flags, 16);
AT(kmod_record, reserved, 20);
AT(kmod_record, name, 24);
SIZE(kmod_record, 88);

AT(cgroup_record, id, 8);
SIZE(cgroup_record, 16);

#endif
