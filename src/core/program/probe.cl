/* Follows a user's source, to ask the compiler about its types. An answer is a constant, told a
 * byte at a time as the required group size of an empty kernel, so that nothing has to run. */

/* The source may have given these names another meaning. The driver spells types without macros. */
#undef char
#undef uchar
#undef short
#undef ushort
#undef int
#undef uint
#undef long
#undef ulong
#undef half
#undef float
#undef double
#undef bool

#define clc_byte(name, v)                                                                          \
  __kernel __attribute__((reqd_work_group_size(((v) & 7) + 1, ((v) >> 3 & 7) + 1,                  \
                                               ((v) >> 6 & 3) + 1))) void                          \
  name(__global char *clc_unused) {}

#define clc_bytes2(name, v) clc_byte(name##_0, v) clc_byte(name##_1, v >> 8)

/* A value that is too large is told as the largest. */
#define clc_tell2(name, v)                                                                         \
  enum { name = (v) < 0xFFFF ? (v) : 0xFFFF };                                                     \
  clc_bytes2(name, name)
#define clc_tell4(name, v)                                                                         \
  enum { name = (v) < 0x7FFFFFFF ? (v) : 0x7FFFFFFF };                                             \
  clc_bytes2(name, name) clc_byte(name##_2, name >> 16) clc_byte(name##_3, name >> 24)

#ifdef __cplusplus
template <class T, bool = __is_enum(T)> struct clc_bare { typedef const volatile T type; };
template <class T> struct clc_bare<T, true> { typedef const volatile __underlying_type(T) type; };
template <class T> struct clc_spaceless { typedef T type; };
template <class T> struct clc_spaceless<__generic T> { typedef T type; };
template <class T> struct clc_spaceless<__global T> { typedef T type; };
template <class T> struct clc_spaceless<__local T> { typedef T type; };
template <class T> struct clc_spaceless<__constant T> { typedef T type; };
template <class T> struct clc_spaceless<__private T> { typedef T type; };
#define clc_bare(T) clc_bare<clc_spaceless<T>::type>::type
#define clc_is(T, U, code) (__is_same(clc_bare(T), clc_bare(U)) * (code))
#define clc_is_array(T) __is_array(T)
#else
#define clc_is(T, U, code) (__builtin_types_compatible_p(T, U) * (code))
#define clc_is_array(T) !clc_is(T, __typeof__((void)0, clc_object(T)), 1)
#endif

/* One more than the place in clc_types. */
#define clc_vectors(T, U, row)                                                                     \
  (clc_is(T, U##2, row * 6 + 2) + clc_is(T, U##3, row * 6 + 3) + clc_is(T, U##4, row * 6 + 4) +    \
   clc_is(T, U##8, row * 6 + 5) + clc_is(T, U##16, row * 6 + 6))
#define clc_row(T, U, row) (clc_is(T, U, row * 6 + 1) + clc_vectors(T, U, row))

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define clc_halves(T) clc_row(T, half, 8)
#else
#define clc_halves(T) clc_is(T, half, 8 * 6 + 1)
#endif

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define clc_doubles(T) clc_row(T, double, 10)
#else
#define clc_doubles(T) 0
#endif

#define clc_built_in(T)                                                                            \
  (clc_row(T, char, 0) + clc_row(T, uchar, 1) + clc_row(T, short, 2) + clc_row(T, ushort, 3) +     \
   clc_row(T, int, 4) + clc_row(T, uint, 5) + clc_row(T, long, 6) + clc_row(T, ulong, 7) +         \
   clc_halves(T) + clc_row(T, float, 9) + clc_doubles(T) + clc_is(T, signed char, 1) +             \
   clc_is(T, bool, (sizeof(bool) == 1) * 7) + clc_is(T, void, 67) + clc_is(T, sampler_t, 68))

/* 1 for an array, which alone a comma changes; 2 for a struct or a union, which are classes 12 and
 * 13; else 0. */
#define clc_object(T) (*(__typeof__(T) *)0)
#define clc_form(T) (clc_is_array(T) + 2 * (__builtin_classify_type(clc_object(T)) / 2 == 6))

/* The place in clc_image_names. A device may not know write_only image3d_t, which is the last. */
#define clc_image(T, access)                                                                       \
  (5 - clc_is(T, access image1d_t, 5) - clc_is(T, access image1d_array_t, 4) -                     \
   clc_is(T, access image1d_buffer_t, 3) - clc_is(T, access image2d_t, 2) -                        \
   clc_is(T, access image2d_array_t, 1))
