/* SPDX-License-Identifier: MIT */
/* The roofs that were measured on this machine, kept in the user's cache folder as a profile with only metadata. */
#ifndef IPRO_COLLECT_KEPT_ROOFS_H
#define IPRO_COLLECT_KEPT_ROOFS_H

#include "base/error.h"
#include "profile/roofs.h"

int ipro_keep_roofs(const struct ipro_roofs *roofs, struct ipro_error *error);
/* False if none are kept, or the file is damaged, or it is of a machine that had this name before. */
bool ipro_find_kept_roofs(struct ipro_roofs *roofs);

bool ipro_is_from_this_machine(const struct ipro_profile *profile);
/* If it is from this machine, has work to place under them, and has none of its own. */
void ipro_add_kept_roofs(struct ipro_profile *profile);

#endif
