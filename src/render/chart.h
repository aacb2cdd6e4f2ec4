/* SPDX-License-Identifier: MIT */
/* A chart of block characters. */
#ifndef IPRO_RENDER_CHART_H
#define IPRO_RENDER_CHART_H

#include "base/table.h"

#include <stdio.h>

void ipro_write_chart(FILE *stream, const struct ipro_chart *chart, size_t width);

#endif
