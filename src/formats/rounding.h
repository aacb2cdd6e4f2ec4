/* SPDX-License-Identifier: MIT */
/* For formats that hold only integers. What rounding takes from one value is carried to the next, so the total stays.
 */
#ifndef IPRO_FORMATS_ROUNDING_H
#define IPRO_FORMATS_ROUNDING_H

#include "formats/cost_tree.h"

enum { IPRO_NANO = -9 };

struct ipro_rounder {
    int exponent; /* an integer counts this power of ten of the metric's unit */
    double scale;
    double carried;
};

/* Seconds become nanoseconds. Other units stay, unless the total would drown in rounding or overflow. */
struct ipro_rounder ipro_rounder_for(const struct ipro_cost_tree *tree, ipro_id metric);
/* Never of the opposite sign. */
int64_t ipro_round_next(struct ipro_rounder *rounder, double value);

#endif
