/* The constants of mpi-ext.h. The error classes have MPICH's numbers. */
#ifndef TESSERA_EXTENSIONS_H
#define TESSERA_EXTENSIONS_H

#define MPIX_ERR_PROC_FAILED 101
#define MPIX_ERR_PROC_FAILED_PENDING 102
#define MPIX_ERR_REVOKED 103

/* Every build has it. MPIX_Query_cuda_support says whether this machine has a driver. */
#define MPIX_CUDA_AWARE_SUPPORT 1

/* For MPIX_GPU_query_support, with MPICH's numbers. */
#define MPIX_GPU_SUPPORT_CUDA 0
#define MPIX_GPU_SUPPORT_ZE 1
#define MPIX_GPU_SUPPORT_HIP 2

#endif
