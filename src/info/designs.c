/* SPDX-License-Identifier: MIT */
/* A width counts operations as the renamer does: a load fused with an addition is one. The first row that fits wins. */
#include "info/designs.h"

#include "base/memory.h"

#include <string.h>

enum { INTEL_FAMILY = 6 };

static const struct {
    unsigned char models[4];
    int first_stepping;
    struct ipro_design design;
} intel_designs[] = {
    {{0x1a, 0x1e, 0x1f, 0x2e}, 0, {"Nehalem", "Nehalem", 4}},
    {{0x25, 0x2c, 0x2f}, 0, {"Westmere", "Westmere", 4}},
    {{0x2a, 0x2d}, 0, {"Sandy Bridge", "Sandy Bridge", 4}},
    {{0x3a, 0x3e}, 0, {"Ivy Bridge", "Ivy Bridge", 4}},
    {{0x3c, 0x3f, 0x45, 0x46}, 0, {"Haswell", "Haswell", 4}},
    {{0x3d, 0x47, 0x4f, 0x56}, 0, {"Broadwell", "Broadwell", 4}},
    {{0x55}, 10, {"Cooper Lake", "Skylake", 4}},
    {{0x55}, 5, {"Cascade Lake", "Skylake", 4}},
    {{0x4e, 0x55, 0x5e}, 0, {"Skylake", "Skylake", 4}},
    {{0x8e}, 11, {"Whiskey Lake or Comet Lake", "Skylake", 4}},
    {{0x8e}, 10, {"Kaby Lake R or Coffee Lake", "Skylake", 4}},
    {{0x9e}, 10, {"Coffee Lake", "Skylake", 4}},
    {{0x8e, 0x9e}, 0, {"Kaby Lake", "Skylake", 4}},
    {{0xa5, 0xa6}, 0, {"Comet Lake", "Skylake", 4}},
    {{0x66}, 0, {"Cannon Lake", "Palm Cove", 4}},
    {{0x6a, 0x6c, 0x7d, 0x7e}, 0, {"Ice Lake", "Sunny Cove", 5}},
    {{0xa7}, 0, {"Rocket Lake", "Cypress Cove", 5}},
    {{0x8c, 0x8d}, 0, {"Tiger Lake", "Willow Cove", 5}},
    {{0x8f}, 0, {"Sapphire Rapids", "Golden Cove", 6}},
    {{0xcf}, 0, {"Emerald Rapids", "Raptor Cove", 6}},
    {{0xd7}, 0, {"Bartlett Lake", "Raptor Cove", 6}},
    {{0xad, 0xae}, 0, {"Granite Rapids", "Redwood Cove", 6}},
    {{0x97, 0x9a}, 0, {"Alder Lake", "Golden Cove + Gracemont", 0}},
    {{0xb7, 0xba, 0xbf}, 0, {"Raptor Lake", "Raptor Cove + Gracemont", 0}},
    {{0xaa, 0xac}, 0, {"Meteor Lake", "Redwood Cove + Crestmont", 0}},
    {{0xc5, 0xc6}, 0, {"Arrow Lake", "Lion Cove + Skymont", 0}},
    {{0xbd}, 0, {"Lunar Lake", "Lion Cove + Skymont", 0}},
    {{0x5c}, 0, {"Apollo Lake", "Goldmont", 3}},
    {{0x5f}, 0, {"Denverton", "Goldmont", 3}},
    {{0x7a}, 0, {"Gemini Lake", "Goldmont Plus", 4}},
    {{0x96}, 0, {"Elkhart Lake", "Tremont", 4}},
    {{0x9c}, 0, {"Jasper Lake", "Tremont", 4}},
    {{0xbe}, 0, {"Alder Lake N", "Gracemont", 5}},
    {{0xaf}, 0, {"Sierra Forest", "Crestmont", 6}},
    {{0xb6}, 0, {"Grand Ridge", "Crestmont", 6}},
    {{0xdd}, 0, {"Clearwater Forest", "Darkmont", 8}},
    {{0x57}, 0, {"Knights Landing", "Knights Landing", 2}},
    {{0x85}, 0, {"Knights Mill", "Knights Mill", 2}},
};

static const struct {
    int family, first_model, last_model;
    struct ipro_design design;
} amd_designs[] = {
    {0x17, 0x01, 0x01, {"Naples or Summit Ridge", "Zen", 6}},
    {0x17, 0x08, 0x08, {"Pinnacle Ridge", "Zen+", 6}},
    {0x17, 0x11, 0x11, {"Raven Ridge", "Zen", 6}},
    {0x17, 0x18, 0x18, {"Picasso", "Zen+", 6}},
    {0x17, 0x00, 0x2f, {NULL, "Zen", 6}},
    {0x17, 0x31, 0x31, {"Rome or Castle Peak", "Zen 2", 6}},
    {0x17, 0x60, 0x60, {"Renoir", "Zen 2", 6}},
    {0x17, 0x71, 0x71, {"Matisse", "Zen 2", 6}},
    {0x17, 0x30, 0x4f, {NULL, "Zen 2", 6}},
    {0x17, 0x60, 0xaf, {NULL, "Zen 2", 6}},
    {0x19, 0x01, 0x01, {"Milan", "Zen 3", 6}},
    {0x19, 0x11, 0x11, {"Genoa", "Zen 4", 6}},
    {0x19, 0x21, 0x21, {"Vermeer", "Zen 3", 6}},
    {0x19, 0x44, 0x44, {"Rembrandt", "Zen 3+", 6}},
    {0x19, 0x50, 0x50, {"Cezanne", "Zen 3", 6}},
    {0x19, 0x61, 0x61, {"Raphael", "Zen 4", 6}},
    {0x19, 0x74, 0x74, {"Phoenix", "Zen 4", 6}},
    {0x19, 0xa0, 0xaf, {"Bergamo or Siena", "Zen 4c", 6}},
    {0x19, 0x00, 0x0f, {NULL, "Zen 3", 6}},
    {0x19, 0x10, 0x1f, {NULL, "Zen 4", 6}},
    {0x19, 0x20, 0x5f, {NULL, "Zen 3", 6}},
    {0x19, 0x60, 0x9f, {NULL, "Zen 4", 6}},
    {0x1a, 0x02, 0x02, {"Turin", "Zen 5", 8}},
    {0x1a, 0x11, 0x11, {"Turin Dense", "Zen 5c", 8}},
    {0x1a, 0x24, 0x24, {"Strix Point", "Zen 5", 8}},
    {0x1a, 0x44, 0x44, {"Granite Ridge", "Zen 5", 8}},
    {0x1a, 0x00, 0x2f, {NULL, "Zen 5", 8}},
    {0x1a, 0x40, 0x4f, {NULL, "Zen 5", 8}},
    {0x1a, 0x60, 0x7f, {NULL, "Zen 5", 8}},
};

static const struct {
    int implementer, part;
    const char *name;
    int dispatch_width;
} aarch64_designs[] = {
    {0x41, 0xd03, "Cortex-A53", 2},   {0x41, 0xd05, "Cortex-A55", 2},  {0x41, 0xd07, "Cortex-A57", 3},
    {0x41, 0xd08, "Cortex-A72", 3},   {0x41, 0xd0b, "Cortex-A76", 4},  {0x41, 0xd0c, "Neoverse N1", 4},
    {0x41, 0xd0d, "Cortex-A77", 6},   {0x41, 0xd40, "Neoverse V1", 8}, {0x41, 0xd41, "Cortex-A78", 6},
    {0x41, 0xd42, "Cortex-A78AE", 6}, {0x41, 0xd44, "Cortex-X1", 8},   {0x41, 0xd46, "Cortex-A510", 3},
    {0x41, 0xd47, "Cortex-A710", 5},  {0x41, 0xd48, "Cortex-X2", 8},   {0x41, 0xd49, "Neoverse N2", 5},
    {0x41, 0xd4d, "Cortex-A715", 5},  {0x41, 0xd4e, "Cortex-X3", 8},   {0x41, 0xd4f, "Neoverse V2", 8},
    {0x41, 0xd81, "Cortex-A720", 5},  {0x41, 0xd82, "Cortex-X4", 10},  {0x41, 0xd84, "Neoverse V3", 10},
    {0x41, 0xd85, "Cortex-X925", 10}, {0x41, 0xd87, "Cortex-A725", 5}, {0x41, 0xd8e, "Neoverse N3", 5},
    {0x43, 0x0af, "ThunderX2", 4},    {0x46, 0x001, "A64FX", 4},       {0x48, 0xd01, "TaiShan V110", 4},
    {0x61, 0x022, "Icestorm", 4},     {0x61, 0x023, "Firestorm", 8},   {0x6d, 0xd49, "Neoverse N2", 5},
    {0xc0, 0xac3, "AmpereOne", 4},
};

static const struct {
    int implementer;
    const char *name;
} aarch64_vendors[] = {
    {0x41, "Arm"}, {0x42, "Broadcom"}, {0x43, "Cavium"}, {0x46, "Fujitsu"},   {0x48, "HiSilicon"}, {0x4e, "NVIDIA"},
    {0x50, "APM"}, {0x51, "Qualcomm"}, {0x61, "Apple"},  {0x6d, "Microsoft"}, {0xc0, "Ampere"},
};

static struct ipro_design intel_design(long family, long model, long stepping)
{
    for (size_t i = 0; family == INTEL_FAMILY && model > 0 && i < IPRO_COUNT_OF(intel_designs); i++) {
        for (size_t j = 0; j < IPRO_COUNT_OF(intel_designs[i].models); j++) {
            if (intel_designs[i].models[j] != model)
                continue;
            struct ipro_design design = intel_designs[i].design;
            if (stepping < 0 && intel_designs[i].first_stepping > 0)
                design.code_name = NULL; /* only the stepping would tell */
            if (stepping < 0 || stepping >= intel_designs[i].first_stepping)
                return design;
        }
    }
    return (struct ipro_design){0};
}

static struct ipro_design amd_design(long family, long model)
{
    for (size_t i = 0; i < IPRO_COUNT_OF(amd_designs); i++)
        if (amd_designs[i].family == family && amd_designs[i].first_model <= model &&
            model <= amd_designs[i].last_model)
            return amd_designs[i].design;
    return (struct ipro_design){0};
}

struct ipro_design ipro_x86_design(const char *vendor, long family, long model, long stepping)
{
    return strcmp(vendor, "GenuineIntel") == 0   ? intel_design(family, model, stepping)
           : strcmp(vendor, "AuthenticAMD") == 0 ? amd_design(family, model)
                                                 : (struct ipro_design){0};
}

struct ipro_design ipro_aarch64_design(long implementer, long part)
{
    for (size_t i = 0; i < IPRO_COUNT_OF(aarch64_designs); i++)
        if (aarch64_designs[i].implementer == implementer && aarch64_designs[i].part == part)
            return (struct ipro_design){aarch64_designs[i].name, aarch64_designs[i].name,
                                        aarch64_designs[i].dispatch_width};
    return (struct ipro_design){0};
}

const char *ipro_aarch64_vendor(long implementer)
{
    for (size_t i = 0; i < IPRO_COUNT_OF(aarch64_vendors); i++)
        if (aarch64_vendors[i].implementer == implementer)
            return aarch64_vendors[i].name;
    return NULL;
}
