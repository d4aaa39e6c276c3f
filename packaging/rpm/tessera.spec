# docs/installing.md has the commands. Each of these parts can be left out, as with "rpmbuild --without ucx".
%bcond_without fortran
%bcond_without libfabric
%bcond_without pmix
%bcond_without ucx

# Like the .deb, this keeps out of /usr, where the system's MPIs own the same names.
%global home /opt/tessera
%global _build_id_links none

# The drop-in libraries have the names of Open MPI's and MPICH's, and must not pass for those with other packages.
%global __provides_exclude_from ^%{home}/
%global __requires_exclude ^libmpi

# Splitting off debug information gives files new build ids, by which the plugins' manifests know them.
%global debug_package %{nil}

# The auditor, which stands on no library, must keep its own memcpy.
%global _lto_cflags %{nil}

# The plugins for networks record their library's folder, even if it is the system's.
%global __brp_check_rpaths %{nil}

Name:           tessera
Version:        0.1.0
Release:        1%{?dist}
Summary:        An MPI-5.0 library and launcher built from plugins
License:        BSD-3-Clause
Source0:        %{name}-%{version}.tar.gz
Prefix:         %{home}

BuildRequires:  boost-devel >= 1.74
BuildRequires:  cmake >= 3.25
BuildRequires:  gcc-c++ >= 12
BuildRequires:  libstdc++-static
BuildRequires:  make
BuildRequires:  pkgconfig(fmt) >= 9
BuildRequires:  pkgconfig(hwloc) >= 2.4
BuildRequires:  pkgconfig(libdw) >= 0.176
BuildRequires:  pkgconfig(libssl) >= 3
BuildRequires:  python3 >= 3.9
%{?with_fortran:BuildRequires: gcc-gfortran >= 12}
%{?with_libfabric:BuildRequires: pkgconfig(libfabric) >= 1.11}
%{?with_pmix:BuildRequires: pkgconfig(pmix) >= 4.2.2}
%{?with_ucx:BuildRequires: pkgconfig(ucx) >= 1.13}

# These are loaded on demand, so rpmbuild does not see them.
Requires:       elfutils-libs
Requires:       hwloc-libs >= 2.4
Requires:       openssl-libs >= 1:3
%{?with_libfabric:Suggests: libfabric}
%{?with_ucx:Suggests: ucx}
Suggests:       gcc-c++
%{?with_fortran:Suggests: gcc-gfortran}

%description
Tessera installs in %{home}, and leaves the system's other MPIs as they are.
To use it, put %{home}/bin first in PATH.

%prep
%setup -q

%build
%set_build_flags
cmake -S . -B build -DCMAKE_INSTALL_PREFIX=%{home} %{!?with_fortran:-DCMAKE_Fortran_COMPILER=NOTFOUND} \
    -DTESSERA_LEAVE_OUT='%{!?with_libfabric:btl/ofi;}%{!?with_pmix:pmi/pmix;}%{!?with_ucx:btl/ucx;}'
cmake --build build %{?_smp_mflags}

%install
DESTDIR=%{buildroot} cmake --install build

%check
%{buildroot}%{home}/bin/mpicc examples/heat/heat.c -o build/heat -lm
%{buildroot}%{home}/bin/mpiexec -n 2 build/heat

%files
%dir %{home}
%{home}/bin
%dir %{home}/etc
%config(noreplace) %{home}/etc/tessera-mca-params.conf
%{home}/include
%{home}/lib
%{home}/libexec
%{home}/share
