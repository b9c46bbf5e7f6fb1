# The programs are installed by app/. This adds what goes with them, and the Debian package.
set(data ${CMAKE_INSTALL_DATADIR})

install(FILES ${PROJECT_SOURCE_DIR}/resources/tracemend_capture.py DESTINATION ${data}/tracemend)
install(FILES tracemend-cli.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES tracemend-cli.bash DESTINATION ${data}/bash-completion/completions RENAME tracemend-cli)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/README.md DESTINATION ${data}/doc/tracemend)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${data}/doc/tracemend
        FILES_MATCHING PATTERN *.md PATTERN *.png)

if(TRACEMEND_WINDOW)
    install(FILES tracemend.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
    install(FILES tracemend.bash DESTINATION ${data}/bash-completion/completions RENAME tracemend)
    install(FILES tracemend.desktop DESTINATION ${data}/applications)
    install(FILES local.tracemend.Tracemend.metainfo.xml DESTINATION ${data}/metainfo)
    install(FILES ${PROJECT_SOURCE_DIR}/resources/tracemend.svg DESTINATION ${data}/icons/hicolor/scalable/apps)

    set(CPACK_PACKAGE_NAME tracemend)
    # Qt loads its platform and SVG plugins at run time, so dpkg-shlibdeps cannot see them. libgvc6, which it does
    # see, holds the Graphviz plugins.
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "fonts-dejavu-core, libqt6svg6, qt6-qpa-plugins")
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS qt6-wayland)
    set(CPACK_DEBIAN_PACKAGE_CONFLICTS tracemend-cli)
else()
    set(CPACK_PACKAGE_NAME tracemend-cli)
    set(CPACK_DEBIAN_PACKAGE_CONFLICTS tracemend)
endif()

set(TRACEMEND_BUNDLE_FROM "" CACHE PATH "A conda environment whose libraries are installed with the programs")
if(TRACEMEND_BUNDLE_FROM)
    install(CODE "execute_process(COMMAND python3 [[${CMAKE_CURRENT_SOURCE_DIR}/bundle.py]] [[${TRACEMEND_BUNDLE_FROM}]]
                                          \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}\" COMMAND_ERROR_IS_FATAL ANY)")
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "Tracemend maintainers <maintainers@users.noreply.tracemend.example>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "inspect, repair and export PyTorch execution traces")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"Tracemend links PyTorch's host trace to the Kineto device trace of the same
run, explains what is wrong with the pair, repairs it, and exports Chakra
execution traces for simulators such as ASTRA-sim.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/DebianLayout.cmake)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
