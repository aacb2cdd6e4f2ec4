/* SPDX-License-Identifier: MIT */
/* What the views `model`, `scaling` and `losses` are asked for. */
#ifndef IPRO_ENSEMBLE_GROWTH_H
#define IPRO_ENSEMBLE_GROWTH_H

#include "ensemble/law.h"

enum ipro_scaling_mode { IPRO_DETECT_SCALING, IPRO_STRONG_SCALING, IPRO_WEAK_SCALING };

struct ipro_growth_options {
    const char *parameters[IPRO_MAX_PARAMETERS]; /* keys of metadata */
    size_t parameter_count;
    bool predicts;
    double target[IPRO_MAX_PARAMETERS]; /* where it predicts */
    enum ipro_scaling_mode mode;
    const char *region; /* a pattern, or NULL for the whole run */
};

#endif
