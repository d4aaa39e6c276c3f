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

#define MPIX_CUDA_AWARE_SUPPORT 0

#endif
