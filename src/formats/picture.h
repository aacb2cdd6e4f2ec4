/* SPDX-License-Identifier: MIT */
/* What the exports that are pictures share. */
#ifndef IPRO_FORMATS_PICTURE_H
#define IPRO_FORMATS_PICTURE_H

#include "base/units.h"
#include "profile/profile.h"

/* In the metric's unit. */
struct ipro_quantity ipro_show_metric(const struct ipro_profile *profile, ipro_id metric, double amount);
/* The command and the whole amount, in a line of printable text. The caller frees it. */
char *ipro_picture_title(const struct ipro_profile *profile, ipro_id metric, double whole);

#endif
