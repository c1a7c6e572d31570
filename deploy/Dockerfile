# One image for every service: the binary, the C libraries that it links, and root certificates. It has no shell.
#
#   docker build -f deploy/Dockerfile -t throng:0.1.0 .
#   docker build -f path/to/Dockerfile --build-arg BINARY=my-game -t my-game:1 .    (in your game's folder)
FROM rust:1-bookworm AS build
ARG BINARY=throng
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --release --locked --bin "$BINARY" \
    && install -D --strip "target/release/$BINARY" /image/usr/local/bin/throng
RUN cp --parents --dereference /etc/ssl/certs/ca-certificates.crt \
        $(ldd /image/usr/local/bin/throng | grep -o '/[^ ]*') /image \
    && install -d -m 1777 /image/tmp

FROM scratch
COPY --from=build /image /
ENV PATH=/usr/local/bin
USER 65532:65532
EXPOSE 7700 7701 7710 7711 7720 7721
ENTRYPOINT ["throng"]
CMD ["--help"]
