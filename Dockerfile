# The official PostgreSQL image with pg_gpu preloaded. docs/installing.md says how to build and run it.
ARG PG_MAJOR=18
ARG CUDA_IMAGE=nvidia/cuda:13.0.0-devel-ubuntu24.04

FROM ${CUDA_IMAGE} AS cuda

FROM postgres:${PG_MAJOR}-bookworm AS build
RUN apt-get update \
    && apt-get install --yes --no-install-recommends g++ make libicu-dev "postgresql-server-dev-$PG_MAJOR"
COPY --from=cuda /usr/local/cuda/ /usr/local/cuda/
COPY . /pg_gpu
RUN make -C /pg_gpu -j "$(nproc)" OPTIMIZE=-O2 && make -C /pg_gpu install OPTIMIZE=-O2 DESTDIR=/staged

FROM postgres:${PG_MAJOR}-bookworm
COPY --from=build /staged/ /
# New clusters copy their configuration from this sample.
RUN echo "shared_preload_libraries = 'pg_gpu'" >> /usr/share/postgresql/postgresql.conf.sample \
    && echo 'CREATE EXTENSION pg_gpu;' > /docker-entrypoint-initdb.d/10-pg_gpu.sql
# With these, the NVIDIA Container Toolkit mounts the host's driver.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
