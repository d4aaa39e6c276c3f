# CPack reads this once for each kind of package. The .deb keeps out of /usr, where Debian's MPIs own the same names.
if(CPACK_GENERATOR STREQUAL "DEB")
  set(CPACK_PACKAGING_INSTALL_PREFIX /opt/tessera)
endif()
