/* The BLAS and LAPACK routines in use, by their Fortran symbols, which every vendor's library has. The trailing
 * size_t arguments are the lengths of the character ones. */
#ifndef RHAM_CORE_LAPACK_H
#define RHAM_CORE_LAPACK_H

#include <stddef.h>

void dgesv_(const int *n, const int *columns, double *a, const int *lda, int *pivots, double *b, const int *ldb,
            int *info);
void dgbtrf_(const int *m, const int *n, const int *lower, const int *upper, double *ab, const int *ldab, int *pivots,
             int *info);
void dgbtrs_(const char *transpose, const int *n, const int *lower, const int *upper, const int *columns,
             const double *ab, const int *ldab, const int *pivots, double *b, const int *ldb, int *info, size_t);
void dposv_(const char *triangle, const int *n, const int *columns, double *a, const int *lda, double *b,
            const int *ldb, int *info, size_t);
void dlacn2_(const int *n, double *v, double *x, int *signs, double *estimate, int *request, int *state);
void dgecon_(const char *norm_kind, const int *n, const double *lu, const int *lda, const double *norm,
             double *reciprocal, double *work, int *integer_work, int *info, size_t);
void dsyev_(const char *job, const char *triangle, const int *n, double *a, const int *lda, double *eigenvalues,
            double *work, const int *work_size, int *info, size_t, size_t);
void dsygvd_(const int *kind, const char *job, const char *triangle, const int *n, double *a, const int *lda, double *b,
             const int *ldb, double *eigenvalues, double *work, const int *work_size, int *integer_work,
             const int *integer_work_size, int *info, size_t, size_t);

#endif
