/* SPDX-License-Identifier: MIT */
/* A line of a table that may have been through a spreadsheet. */
#ifndef IPRO_FORMATS_READ_CELLS_H
#define IPRO_FORMATS_READ_CELLS_H

#include "formats/read/input.h"

typedef IPRO_VECTOR(char *) ipro_cells;

/* In place, without blanks and quotes around a cell, and without the empty cells at the end. */
void ipro_split_cells(char *line, char separator, ipro_cells *cells);
/* With a point or a comma, and with or without marks between thousands. `is_whole` settles what 1,000 means. */
bool ipro_cell_number(const char *cell, bool is_whole, double *number);

#endif
