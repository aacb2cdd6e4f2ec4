/* SPDX-License-Identifier: MIT */
/* Heat spreading through a plate, with its phases marked for the profile. */
#include <ipro/ipro.h>
#include <stdio.h>

enum { SIDE = 600, STEPS = 3000, CHECK_EVERY = 10 };

static double plates[2][SIDE][SIDE];

static void diffuse(double (*to)[SIDE], double (*from)[SIDE])
{
    IPRO_SCOPE("diffuse");
    for (int y = 1; y < SIDE - 1; y++)
        for (int x = 1; x < SIDE - 1; x++)
            to[y][x] = (from[y - 1][x] + from[y + 1][x] + from[y][x - 1] + from[y][x + 1]) / 4;
    const double cells = (SIDE - 2.0) * (SIDE - 2.0);
    IPRO_WORK(2 * sizeof(double) * cells, 4 * cells, cells);
}

static double total_heat(double (*plate)[SIDE])
{
    IPRO_SCOPE("total heat");
    double heat = 0;
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            heat += plate[y][x];
    return heat;
}

int main(void)
{
    ipro_meta_number("side", SIDE);
    IPRO_BEGIN("set up");
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            plates[0][y][x] = plates[1][y][x] = y == 0 ? 100 : 20;
    IPRO_END("set up");

    double heat = 0;
    IPRO_LOOP_BEGIN("steps");
    for (int step = 0; step < STEPS; step++) {
        IPRO_ITERATION();
        diffuse(plates[(step + 1) % 2], plates[step % 2]);
        if (step % CHECK_EVERY == 0)
            heat = total_heat(plates[(step + 1) % 2]);
    }
    IPRO_LOOP_END("steps");
    printf("mean temperature %.3f\n", heat / SIDE / SIDE);
    return 0;
}
