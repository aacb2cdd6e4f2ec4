/* SPDX-License-Identifier: MIT */
/* The suite's group Comm. The buffers and their lists of cells go neighbour by neighbour, and then by variable. */
#include "kernels/loops/forall.h"

typedef void halo_loop(const struct ipro_operands *o, struct ipro_range range);

IPRO_LOOP(pack)
{
    IPRO_REALS(sent, received, grid);
    sent[i] = grid[o->indices[0][i]];
}

IPRO_LOOP(unpack)
{
    IPRO_REALS(sent, received, grid);
    grid[o->indices[1][i]] = received[i];
}

static void piece_by_piece(const struct ipro_operands *o, halo_loop *loop)
{
    int64_t start = 0;
    for (int piece = 0; piece < IPRO_NEIGHBOURS * IPRO_HALO_VARIABLES; piece++) {
        int64_t cells = ipro_halo_cells(o->n, piece / IPRO_HALO_VARIABLES);
        loop(o, IPRO_BETWEEN(start, start + cells));
        start += cells;
    }
}

static void fused(const struct ipro_operands *o, halo_loop *loop)
{
    loop(o, IPRO_BELOW(IPRO_HALO_VARIABLES * (6 * o->n * o->n + 12 * o->n + 8)));
}

IPRO_KERNEL(Comm_HALO_PACKING)
{
    piece_by_piece(o, pack);
    piece_by_piece(o, unpack);
}

IPRO_KERNEL(Comm_HALO_PACKING_FUSED)
{
    fused(o, pack);
    fused(o, unpack);
}

IPRO_KERNEL(Comm_HALO_SENDRECV)
{
    o->exchange(o, o->reals[0], o->reals[1]);
}

IPRO_KERNEL(Comm_HALO_EXCHANGE)
{
    piece_by_piece(o, pack);
    o->exchange(o, o->reals[0], o->reals[1]);
    piece_by_piece(o, unpack);
}

IPRO_KERNEL(Comm_HALO_EXCHANGE_FUSED)
{
    fused(o, pack);
    o->exchange(o, o->reals[0], o->reals[1]);
    fused(o, unpack);
}
