/* Vector arithmetic, as far as the compiler has it. Without, sp_lanes is one float. */
#pragma once

#ifdef __GNUC__
typedef float sp_lanes __attribute__((vector_size(32), aligned(4)));
typedef int sp_lane_mask __attribute__((vector_size(32), aligned(4)));
#define sp_positive_part(x) ((sp_lanes)((sp_lane_mask)(x) & ((x) > 0)))
#define SP_UNROLLED_FOR _Pragma("GCC unroll 16") for
#define SP_INLINED static inline __attribute__((always_inline))
#else
typedef float sp_lanes;
#define sp_positive_part(x) ((x) > 0 ? (x) : 0)
#define SP_UNROLLED_FOR for
#define SP_INLINED static inline
#endif

/* A wheel must run on any x86-64. So a hot loop is built twice, once in a function marked SP_WIDE,
 * which may be called only if sp_has_wide_lanes(). */
#if defined(__GNUC__) && defined(__x86_64__)
#define SP_WIDE __attribute__((target("avx2,fma")))
#define sp_has_wide_lanes() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#else
#define SP_WIDE
#define sp_has_wide_lanes() 0
#endif
