# What `cmake --install` installs, and what the Debian package adds to it.
include(GNUInstallDirs)

install(TARGETS scoria-server scoria-admin COMPONENT common)
install(FILES packaging/scoria.conf packaging/scoria.service DESTINATION ${CMAKE_INSTALL_DATADIR}/scoria COMPONENT common)
install(DIRECTORY packaging/grafana packaging/prometheus DESTINATION ${CMAKE_INSTALL_DATADIR}/scoria COMPONENT common)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/scoria COMPONENT common)

install(FILES packaging/scoria.conf DESTINATION /etc/scoria COMPONENT debian EXCLUDE_FROM_ALL)
install(FILES packaging/scoria.logrotate DESTINATION /etc/logrotate.d RENAME scoria COMPONENT debian EXCLUDE_FROM_ALL)
install(FILES packaging/scoria.service DESTINATION /lib/systemd/system COMPONENT debian EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME scoria)
set(CPACK_PACKAGE_CONTACT "The Scoria maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Redis-compatible database that keeps its data on disk")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Scoria serves Redis's clients from data in RocksDB, and logs every write\nbefore it replies. This package has the server and scoria-admin.")
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_DEPENDS adduser)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "logrotate, redis-tools, prometheus-redis-exporter")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA packaging/debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_STRIP_FILES ON)
include(CPack)
