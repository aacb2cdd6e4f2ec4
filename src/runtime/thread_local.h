/* SPDX-License-Identifier: MIT */
#ifndef IPRO_RUNTIME_THREAD_LOCAL_H
#define IPRO_RUNTIME_THREAD_LOCAL_H

/* The other models may call the loader, which allocates. */
#define IPRO_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#endif
