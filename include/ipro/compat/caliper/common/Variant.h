/* SPDX-License-Identifier: MIT */
#include "../Annotation.h"
