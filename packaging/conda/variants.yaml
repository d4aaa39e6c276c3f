# The newest compilers, and the C library of RHEL 8.
c_compiler: [gcc]
cxx_compiler: [gxx]
fortran_compiler: [gfortran]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
