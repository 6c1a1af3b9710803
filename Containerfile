# Builds the Debian package, and installs it in an image that runs as its user. See docs/install.md.
ARG BASE=docker.io/library/debian:12-slim

FROM $BASE AS build
COPY . /source
RUN /source/tools/package

FROM $BASE
RUN --mount=from=build,source=/source/build,target=/build \
    groupadd --system --gid 999 scoria && \
    useradd --system --uid 999 --gid scoria --home-dir /var/lib/scoria --shell /usr/sbin/nologin scoria && \
    apt-get update && \
    apt-get install --yes --no-install-recommends /build/scoria_*.deb ca-certificates redis-tools tzdata && \
    rm -rf /var/lib/apt/lists

# By number, so that Kubernetes can tell that it is not root.
USER 999:999
WORKDIR /var/lib/scoria
VOLUME /var/lib/scoria
EXPOSE 6379
# Until it has a password, protected mode turns away every client from outside the container.
ENTRYPOINT ["scoria-server", "/etc/scoria/scoria.conf", "--bind", "*", "-::*"]
