/* The constants of mpi-ext.h. The error classes have MPICH's numbers. */
#ifndef TESSERA_EXTENSIONS_H
#define TESSERA_EXTENSIONS_H

#define MPIX_ERR_PROC_FAILED 101
#define MPIX_ERR_PROC_FAILED_PENDING 102
#define MPIX_ERR_REVOKED 103

#define MPIX_CUDA_AWARE_SUPPORT 0

#endif
