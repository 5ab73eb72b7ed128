// Periodic functions of the run's whole clock, for shader_clock.py. Each reduces its argument to
// one period in double precision, where the driver has that.
#ifdef GL_ARB_gpu_shader_fp64
#extension GL_ARB_gpu_shader_fp64 : enable

uniform vec3 sensepipe_clock;  // `time`, and two floats whose sum is the clock

// A parameter of the user's may be called `time` too, and hold something else.
double sensepipe_exact(float time) {
    bool is_clock = time == sensepipe_clock.x;
    return is_clock ? double(sensepipe_clock.y) + double(sensepipe_clock.z) : double(time);
}

#define SENSEPIPE_REDUCED(x, period) (x - period * floor(x / period))
#define SENSEPIPE_ANGLE(x) (x - 6.283185307179586LF * round(x * 0.15915494309189535LF))
#define SENSEPIPE_SIN(F, D) F sensepipe_sin(D x) { return sin(F(SENSEPIPE_ANGLE(x))); }
#define SENSEPIPE_COS(F, D) F sensepipe_cos(D x) { return cos(F(SENSEPIPE_ANGLE(x))); }
#define SENSEPIPE_FRACT(F, D) F sensepipe_fract(D x) { return min(F(fract(x)), 0.99999994); }
#define SENSEPIPE_MOD(F, D, P) F sensepipe_mod(D x, P y) { return F(SENSEPIPE_REDUCED(x, y)); }
#define SENSEPIPE_ALL(F, D) SENSEPIPE_SIN(F, D) SENSEPIPE_COS(F, D) SENSEPIPE_FRACT(F, D)

SENSEPIPE_ALL(float, double) SENSEPIPE_MOD(float, double, double)
SENSEPIPE_ALL(vec2, dvec2) SENSEPIPE_MOD(vec2, dvec2, dvec2) SENSEPIPE_MOD(vec2, dvec2, double)
SENSEPIPE_ALL(vec3, dvec3) SENSEPIPE_MOD(vec3, dvec3, dvec3) SENSEPIPE_MOD(vec3, dvec3, double)
SENSEPIPE_ALL(vec4, dvec4) SENSEPIPE_MOD(vec4, dvec4, dvec4) SENSEPIPE_MOD(vec4, dvec4, double)
#endif
