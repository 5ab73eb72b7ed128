/* The inner loop of a convolution. It reads each window where it lies, and holds its sums in
 * registers, which is about twice as fast for such small layers as a general matrix product. */
#pragma once
#include <stddef.h>

#include "platform_simd.h"

enum { TILE_PIXELS = 6, TILE_CHANNELS = 16 };

typedef struct {
    const float* windows[TILE_PIXELS]; /* the first value of each */
    float* outputs[TILE_PIXELS];
    const float* weights; /* by block of channels: its biases, then a row for each value */
    ptrdiff_t blocks, lines, line_length, line_stride;
    int rectifies;
} Tile;

enum { VECTORS = TILE_CHANNELS * sizeof(float) / sizeof(sp_lanes) };

SP_INLINED void sum_tile(const Tile* tile) {
    const sp_lanes* weights = (const sp_lanes*)tile->weights;
    for (ptrdiff_t block = 0; block < tile->blocks; block++) {
        sp_lanes sums[TILE_PIXELS][VECTORS];
        SP_UNROLLED_FOR (int pixel = 0; pixel < TILE_PIXELS; pixel++)
            SP_UNROLLED_FOR (int v = 0; v < VECTORS; v++) sums[pixel][v] = weights[v];
        weights += VECTORS;
        for (ptrdiff_t line = 0; line < tile->lines; line++) {
            ptrdiff_t at = line * tile->line_stride, end = at + tile->line_length;
            for (; at < end; at++, weights += VECTORS)
                SP_UNROLLED_FOR (int pixel = 0; pixel < TILE_PIXELS; pixel++)
                    SP_UNROLLED_FOR (int v = 0; v < VECTORS; v++)
                        sums[pixel][v] += weights[v] * tile->windows[pixel][at];
        }
        SP_UNROLLED_FOR (int pixel = 0; pixel < TILE_PIXELS; pixel++)
            SP_UNROLLED_FOR (int v = 0; v < VECTORS; v++)
                ((sp_lanes*)tile->outputs[pixel])[block * VECTORS + v] =
                    tile->rectifies ? sp_positive_part(sums[pixel][v]) : sums[pixel][v];
    }
}

SP_WIDE static void sum_tile_wide(const Tile* tile) {
    sum_tile(tile);
}

static void convolve_tile(const Tile* tile) {
    if (sp_has_wide_lanes())
        sum_tile_wide(tile);
    else
        sum_tile(tile);
}
