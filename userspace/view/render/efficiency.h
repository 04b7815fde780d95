/* SPDX-License-Identifier: GPL-2.0 */
/* The ratios of counters, as every view words them. */
#ifndef VIEW_RENDER_EFFICIENCY_H
#define VIEW_RENDER_EFFICIENCY_H

#include "analysis/ratios.h"
#include "view/render/text_table.h"
#include "view/view.h"

/* Instructions a cycle and misses, where they were recorded. */
#define EFFICIENCY_COLUMNS 2

/* Returns how many it has put at @columns. */
size_t efficiency_columns(const struct ratios *ratios,
			  struct table_column *columns);
/* Blank without a @key. */
void efficiency_add_cells(const struct ratios *ratios, struct table *table,
			  const struct ratio_key *key);
void efficiency_print(const struct ratios *ratios,
		      const struct request *request, struct ratio_key key);
void efficiency_set_json(const struct ratios *ratios, json_t *json,
			 struct ratio_key key);

/* The split of running time into computing and waiting for memory. */
void stalls_print(const struct ratios *ratios, const struct request *request,
		  const char *process);
/* Nothing if it was not measured. @running is in nanoseconds. */
void stalls_set_json(const struct ratios *ratios, json_t *json,
		     struct ratio_key key, uint64_t running);

#endif
