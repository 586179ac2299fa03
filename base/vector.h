/* Choosing vector code at run time, so that one binary runs on any processor of its family.
 *
 * A file in meson's `vector_sources` is compiled once for each level. It scans with base/mask.h,
 * keeps its functions static, and exports one constant, usually a table of functions:
 *
 *   header:  VECTOR_DECLARE(struct scanner, scanner);
 *   source:  const struct scanner VECTOR_NAME(scanner) = {...};
 *   caller:  const struct scanner *scanner = VECTOR_PICK(scanner);
 */
#pragma once

enum vector_level { VECTOR_PORTABLE, VECTOR_AVX2, VECTOR_AVX512 };

/* The best that the processor has, or less if ZMR_VECTOR says "portable" or "avx2". */
enum vector_level vector_level(void);

#define VECTOR_PASTE(name, suffix) name##suffix
#define VECTOR_EXPAND(name, suffix) VECTOR_PASTE(name, suffix)
#define VECTOR_NAME(name) VECTOR_EXPAND(name, VECTOR_SUFFIX)
#define VECTOR_PICK(name) VECTOR_AT(name, vector_level())

#ifdef __x86_64__
#define VECTOR_DECLARE(type, name) extern const type name##_portable, name##_avx2, name##_avx512
#define VECTOR_AT(name, level)                                                                     \
    ((level) == VECTOR_AVX512 ? &name##_avx512                                                     \
     : (level) == VECTOR_AVX2 ? &name##_avx2                                                       \
                              : &name##_portable)
#else
#define VECTOR_DECLARE(type, name) extern const type name##_portable
#define VECTOR_AT(name, level) ((void)(level), &name##_portable)
#endif
