# One image for every service: the binary, the C libraries that it links, and root certificates. It has no shell.
# The cache mounts need BuildKit, which is the default from Docker 23 on, or Buildah.
#
#   docker build -f deploy/Dockerfile -t throng:0.2.0 .
#   docker build --build-arg BINARY=my-game --build-arg FILES="world.toml levels" -t my-game:1 .    (copied into your game's folder)
FROM rust:1-bookworm AS build
ARG BINARY=throng
WORKDIR /source
COPY . .
# Cargo goes by files' times, and the cache may hold a later build of another checkout. Hence the touch.
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    find . -path ./target -prune -o -type f -exec touch {} + \
    && cargo build --release --locked --bin "$BINARY" \
    && install -D --strip "target/release/$BINARY" /image/usr/local/bin/throng
# Files and folders that the game reads as it starts. They keep their paths relative to the working directory.
ARG FILES=
RUN cp --parents --dereference --recursive $FILES /etc/ssl/certs/ca-certificates.crt \
        $(ldd /image/usr/local/bin/throng | grep -o '/[^ ]*') /image \
    && find . -maxdepth 1 -type f -name 'LICENSE*' -exec install -D -m 644 -t /image/usr/share/licenses/throng {} + \
    && chmod -R a+rX /image \
    && install -d -m 1777 /image/tmp \
    && install -d -o 65532 -g 65532 /image/throng-data

FROM scratch
COPY --from=build /image /
ENV PATH=/usr/local/bin
USER 65532:65532
EXPOSE 7700 7701 7710 7711 7720 7721
ENTRYPOINT ["throng"]
CMD ["--help"]
