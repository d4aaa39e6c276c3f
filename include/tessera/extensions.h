/* The constants of mpi.h that the standard does not have. */
#ifndef TESSERA_EXTENSIONS_H
#define TESSERA_EXTENSIONS_H

/* Reals of 16 bits, under MPICH's and Open MPI's names. The standard ABI leaves these handles unused. */
#define MPIX_C_FLOAT16 ((MPI_Datatype)0x24a)
#define MPIX_SHORT_FLOAT MPIX_C_FLOAT16
#define MPIX_BFLOAT16 ((MPI_Datatype)0x24e)
#define MPIX_C_SHORT_FLOAT_COMPLEX ((MPI_Datatype)0x253)
#define MPIX_CXX_SHORT_FLOAT_COMPLEX ((MPI_Datatype)0x257)

/* The error classes have MPICH's numbers. */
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
