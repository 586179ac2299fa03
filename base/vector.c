#include "base/vector.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static enum vector_level detect(void)
{
#ifdef __x86_64__
    const char *cap = getenv("ZMR_VECTOR");
    if ((cap && strcmp(cap, "portable") == 0) || !__builtin_cpu_supports("avx2") ||
        !__builtin_cpu_supports("bmi2") || !__builtin_cpu_supports("pclmul"))
        return VECTOR_PORTABLE;
    if ((cap && strcmp(cap, "avx2") == 0) || !__builtin_cpu_supports("avx512vbmi2") ||
        !__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512vl"))
        return VECTOR_AVX2;
    return VECTOR_AVX512;
#else
    return VECTOR_PORTABLE;
#endif
}

enum vector_level vector_level(void)
{
    static atomic_int known = -1;
    if (known < 0)
        known = (int)detect();
    return (enum vector_level)known;
}
