/* SPDX-License-Identifier: MIT */
/* The LAPACK and BLAS routines that the fit calls. Their matrices are stored by column, and Fortran
 * takes the length of each string as a last argument. */
#pragma once

#include <stddef.h>

/* Cholesky factorisation with pivoting, which finds the rank. */
void dpstrf_(const char *triangle, const int *n, double *a, const int *a_stride, int *pivots,
             int *rank, const double *tolerance, double *work, int *info, size_t);
/* Solves a triangular system. */
void dtrtrs_(const char *triangle, const char *transpose, const char *diagonal, const int *n,
             const int *columns, const double *a, const int *a_stride, double *b,
             const int *b_stride, int *info, size_t, size_t, size_t);
/* Solves a positive definite system, and leaves its Cholesky factor in `a`. */
void dposv_(const char *triangle, const int *n, const int *columns, double *a, const int *a_stride,
            double *b, const int *b_stride, int *info, size_t);
/* Inverts a triangular matrix. */
void dtrtri_(const char *triangle, const char *diagonal, const int *n, double *a,
             const int *a_stride, int *info, size_t, size_t);
/* With U in `b`, turns a symmetric A into inv(U') A inv(U) for kind 1, and U A U' for kind 2. */
void dsygst_(const int *kind, const char *triangle, const int *n, double *a, const int *a_stride,
             const double *b, const int *b_stride, int *info, size_t);
