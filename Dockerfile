FROM debian:12-slim AS build
COPY . /source
RUN /source/scripts/package

FROM debian:12-slim
# A fixed id, so that volumes keep their owner and Kubernetes can tell that it is not root.
RUN --mount=from=build,source=/source/build/packages,target=/packages \
    useradd --uid 10001 --user-group --home-dir /var/lib/paceline --shell /usr/sbin/nologin paceline \
 && apt-get update \
 && apt-get install --yes --no-install-recommends /packages/paceline_*.deb \
 && rm -rf /var/lib/apt/lists/*
COPY packaging/container-start /usr/local/bin/

# log.dirs from any source beats this older spelling.
ENV KAFKA_LOG_DIR=/var/lib/paceline
USER 10001:10001
WORKDIR /var/lib/paceline
VOLUME /var/lib/paceline
EXPOSE 9092
ENTRYPOINT ["container-start"]
