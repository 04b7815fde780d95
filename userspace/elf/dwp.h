/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A DWARF package, NAME.dwp: the .dwo files of a program, joined. libdw reads
 * packages only from 0.191 on, and then only one that lies beside the binary.
 */
#ifndef ELF_DWP_H
#define ELF_DWP_H

#include <elfutils/libdw.h>
#include <stdbool.h>

struct dwp;

/*
 * NULL unless @path is a package that has the split unit of @skeleton. Units are
 * matched by their IDs, as .dwo files are.
 */
struct dwp *dwp_open(const char *path, Dwarf_Die *skeleton);
void dwp_close(struct dwp *dwp);

const char *dwp_path(const struct dwp *dwp);

/*
 * The unit that goes with @skeleton, which lasts until dwp_close(). libdw does not
 * know the two as a pair: ranges that are relative to the skeleton's low PC come
 * with a base of 0.
 */
bool dwp_find(struct dwp *dwp, Dwarf_Die *skeleton, Dwarf_Die *split);

#endif
