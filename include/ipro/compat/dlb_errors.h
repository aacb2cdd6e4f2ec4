/* SPDX-License-Identifier: MIT */
/* The results of DLB's functions that ipro-talp gives. */
#ifndef IPRO_DLB_ERRORS_H
#define IPRO_DLB_ERRORS_H

enum DLBErrorCodes {
    DLB_SUCCESS = 0,
    DLB_NOUPDT = 2, /* it was in that state already */
    DLB_ERR_NOSHMEM = -5,
    DLB_ERR_NOPROC = -6,
    DLB_ERR_PERM = -8,
    DLB_ERR_NOENT = -11,
    DLB_ERR_NOCOMP = -12,
    DLB_ERR_NOTALP = -16 /* the program is not under ipro run */
};

#endif
