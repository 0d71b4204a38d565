// What the kernels of this folder share: sizes, arrays, timing and the check of their results.
#pragma once

#include <math.h>
#include <stdio.h>
#include <string.h>
#ifdef WITH_BLAS
#include <cblas.h>
#endif

#if defined(DATASET_SMALL)
#define SIZE(small, medium, large) (small)
#elif defined(DATASET_MEDIUM)
#define SIZE(small, medium, large) (medium)
#elif defined(DATASET_HUGE)
#define SIZE(small, medium, large) (4 * (large))
#else
#define SIZE(small, medium, large) (large)
#endif

enum Role {
  INPUT,    // Only read.
  SCRATCH,  // Written before it is read, and of no interest afterwards.
  RESULT,   // Put back before each call, and checked after the last.
};

// New arrays of repeatable values, from -1 to 1 or from 0 to `limit` - 1.
void* doubles(enum Role role, int rows, int columns);
void* floats(enum Role role, int rows, int columns);
void* integers(enum Role role, int rows, int columns, int limit);

// A symmetric n x n matrix of doubles whose diagonal dominates, so that it is positive definite.
void* dominantMatrix(enum Role role, int n);

// States the operations of one call, for a kernel that multiply-adds should bound.
void noteFlops(double flops);

// The condition of a loop around the kernel. Times each pass, until a tenth of a second is used.
int anotherCall(void);

// Prints the least time. The arguments `save FILE` write the results to a file, and `compare FILE`
// print how far they are from that file's. Returns the program's exit status.
int report(int argc, char** argv);

#ifdef WITH_BLAS
__attribute__((destructor)) static void nameLibraryKernel(void) {
  printf("library_kernel %s\n", openblas_get_corename());
}

// c = alpha a b + beta c, where a is m x p and b is p x n.
static inline void blasProduct(int m, int n, int p, double alpha, const double* a, const double* b,
                               double beta, double* c) {
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, p, alpha, a, p, b, n, beta, c, n);
}

// y = alpha a x + beta y, or the same with the transpose of a, where a is m x n.
static inline void blasApply(enum CBLAS_TRANSPOSE side, int m, int n, double alpha, const double* a,
                             const double* x, double beta, double* y) {
  cblas_dgemv(CblasRowMajor, side, m, n, alpha, a, n, x, 1, beta, y, 1);
}
#endif
