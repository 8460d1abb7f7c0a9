/* Stands in for libopenblas.dll under Wine. winegcc builds it as a library of the host's that
 * Windows programs can load, and each routine calls the one in the host's OpenBLAS. */
#include <dlfcn.h>

/* LAPACK takes only pointers and lengths, and ignores any that are surplus. */
#define EIGHT(X, p) X(p##0), X(p##1), X(p##2), X(p##3), X(p##4), X(p##5), X(p##6), X(p##7)
#define ALL(X) EIGHT(X, a), EIGHT(X, b), EIGHT(X, c)
#define PARAMETER(name) void *name // NOLINT(bugprone-macro-parentheses)
#define ARGUMENT(name) name

#define FORWARD(name)                                                                              \
  __attribute__((ms_abi)) void name(ALL(PARAMETER)) {                                              \
    void *library = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_DEEPBIND);                          \
    ((void (*)(ALL(PARAMETER)))dlsym(library, #name))(ALL(ARGUMENT));                              \
  }
#define ROUTINE(name)                                                                              \
  FORWARD(s##name##_) FORWARD(d##name##_) FORWARD(c##name##_) FORWARD(z##name##_)

/* scripts/cross/windows.sh reads this list too. */
ROUTINE(geev)
ROUTINE(geqrf)
ROUTINE(gesdd)
ROUTINE(gesv)
ROUTINE(getrf)
ROUTINE(heevd)
ROUTINE(orgqr)
ROUTINE(potrf)
ROUTINE(syevd)
ROUTINE(ungqr)
