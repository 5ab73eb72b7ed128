/* The inner loop of a convolution. It reads each window where it lies, and holds its sums in
 * registers, which is about twice as fast for such small layers as a general matrix product. */
#pragma once
#include <stddef.h>

enum { TILE_PIXELS = 6, TILE_CHANNELS = 16 };

typedef struct {
    const float* windows[TILE_PIXELS]; /* the first value of each */
    float* outputs[TILE_PIXELS];
    const float* weights; /* by block of channels: its biases, then a row for each value */
    ptrdiff_t blocks, lines, line_length, line_stride;
} Tile;

#ifdef __GNUC__
typedef float Lanes __attribute__((vector_size(32), aligned(4)));
#define UNROLLED _Pragma("GCC unroll 16") for
#define INLINED static inline __attribute__((always_inline))
#else
typedef float Lanes;
#define UNROLLED for
#define INLINED static inline
#endif

enum { VECTORS = TILE_CHANNELS * sizeof(float) / sizeof(Lanes) };

INLINED void sum_tile(const Tile* tile) {
    const Lanes* weights = (const Lanes*)tile->weights;
    for (ptrdiff_t block = 0; block < tile->blocks; block++) {
        Lanes sums[TILE_PIXELS][VECTORS];
        UNROLLED(int pixel = 0; pixel < TILE_PIXELS; pixel++)
            UNROLLED(int v = 0; v < VECTORS; v++) sums[pixel][v] = weights[v];
        weights += VECTORS;
        for (ptrdiff_t line = 0; line < tile->lines; line++) {
            ptrdiff_t at = line * tile->line_stride, end = at + tile->line_length;
            for (; at < end; at++, weights += VECTORS)
                UNROLLED(int pixel = 0; pixel < TILE_PIXELS; pixel++)
                    UNROLLED(int v = 0; v < VECTORS; v++)
                        sums[pixel][v] += weights[v] * tile->windows[pixel][at];
        }
        UNROLLED(int pixel = 0; pixel < TILE_PIXELS; pixel++)
            UNROLLED(int v = 0; v < VECTORS; v++)
                ((Lanes*)tile->outputs[pixel])[block * VECTORS + v] = sums[pixel][v];
    }
}

/* A wheel must run on any x86-64, so the same loop is built twice, and chosen as it runs. */
#if defined(__GNUC__) && defined(__x86_64__)
__attribute__((target("avx2,fma"))) static void sum_tile_avx2(const Tile* tile) { sum_tile(tile); }

static void convolve_tile(const Tile* tile) {
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        sum_tile_avx2(tile);
    else
        sum_tile(tile);
}
#else
#define convolve_tile sum_tile
#endif
