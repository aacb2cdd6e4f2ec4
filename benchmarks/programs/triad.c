/* SPDX-License-Identifier: MIT */
/* Triad as anyone would write it. Usage: triad ELEMENTS. Prints the best MB/s of ten passes but the first. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    double *a = calloc(3 * (size_t)count, sizeof *a), *b = a + count, *c = b + count, best = 1e9;
#pragma omp parallel for
    for (long i = 0; i < count; i++) {
        a[i] = 1;
        b[i] = c[i] = 2;
    }
    for (int pass = 0; pass < 10; pass++) {
        double start = omp_get_wtime();
#pragma omp parallel for
        for (long i = 0; i < count; i++)
            a[i] = b[i] + 3 * c[i];
        double seconds = omp_get_wtime() - start;
        best = pass > 0 && seconds < best ? seconds : best;
    }
    int is_wrong = a[count / 2] != 8;
    printf("%f\n", 24e-6 * (double)count / best);
    free(a);
    return is_wrong;
}
