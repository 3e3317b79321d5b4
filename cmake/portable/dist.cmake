# The target `dist` makes the release's three packages in build/dist. See cmake/package.cmake for their contents.

set(CPACK_GENERATOR DEB RPM)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS OFF)  # It would ask for this machine's versions.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.28)")
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)

set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_RPM_PACKAGE_VENDOR ${CPACK_PACKAGE_CONTACT})
set(CPACK_PACKAGE_RELOCATABLE OFF)
set(CPACK_RPM_PACKAGE_AUTOPROV OFF)
set(CPACK_RPM_POST_INSTALL_SCRIPT_FILE ${PROJECT_SOURCE_DIR}/cmake/rpm/post)
set(CPACK_RPM_SPEC_MORE_DEFINE "%define _build_id_links none")
# Folders that belong to other packages.
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
    /usr/lib/systemd /usr/lib/systemd/system /usr/lib/sysusers.d /usr/share/bash-completion
    /usr/share/bash-completion/completions /usr/share/man /usr/share/man/man1 /usr/share/man/man5 /usr/share/man/man8
    /usr/share/zsh)

cmake_path(SET dist NORMALIZE ${PROJECT_BINARY_DIR}/../dist)
set(archive ${PROJECT_BINARY_DIR}/archive)
set(name weft-${PROJECT_VERSION})
add_custom_target(dist
  COMMAND rm -rf ${dist} ${archive}
  COMMAND ${CMAKE_CPACK_COMMAND} --config ${PROJECT_BINARY_DIR}/CPackConfig.cmake -B ${dist}
  COMMAND rm -r ${dist}/_CPack_Packages
  COMMAND env DESTDIR=${archive} ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --strip --prefix /opt/${name} >/dev/null
  COMMAND cp ${CMAKE_CURRENT_LIST_DIR}/relocate ${archive}/opt/${name}
  COMMAND tar -C ${archive}/opt --owner=0 --group=0 -czf ${dist}/${name}-linux-x86_64.tar.gz ${name})
