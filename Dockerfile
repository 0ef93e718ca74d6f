# Any Debian 12 image with Node 26 and a user named "node" will do.
ARG BASE_IMAGE=node:26-bookworm-slim
# Debian 12's own Python is too old, so Python 3.15 is taken from this image's /usr/local.
ARG PYTHON_IMAGE=python:3.15-slim-bookworm
FROM ${PYTHON_IMAGE} AS python
FROM ${BASE_IMAGE}

# OpenClaw and its agents expect curl, git, lsof and procps, as in OpenClaw's own image.
# The packages from libffi8 on are those that Python's standard library needs.
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        ca-certificates curl git libmagic1 lsof procps tini \
        libffi8 libncursesw6 libreadline8 libsqlite3-0 libssl3 netbase tzdata \
    && rm -rf /var/lib/apt/lists/*
COPY --from=python /usr/local /usr/local
RUN ldconfig

# The secret "ca" is the CA bundle of a proxy that inspects TLS. Without one it is empty or absent.
COPY requirements.txt /opt/tools/
RUN --mount=type=secret,id=ca \
    if [ -s /run/secrets/ca ]; then export PIP_CERT=/run/secrets/ca; fi \
    && python3 -m venv /opt/tools/venv \
    && /opt/tools/venv/bin/pip install --no-cache-dir -r /opt/tools/requirements.txt

ARG OPENCLAW_VERSION=2026.9.6
RUN --mount=type=secret,id=ca \
    if [ -s /run/secrets/ca ]; then export NODE_EXTRA_CA_CERTS=/run/secrets/ca; fi \
    && export HOME=/tmp/install \
    && npm install --prefix /opt/openclaw --ignore-scripts --no-audit --no-fund "openclaw@${OPENCLAW_VERSION:?}" \
    && ln -s /opt/openclaw/node_modules/.bin/openclaw /usr/local/bin/ \
    && openclaw --version \
    && rm -rf /tmp/*

COPY pyproject.toml README.md LICENSE /opt/tools/source/
COPY provider_mcp /opt/tools/source/provider_mcp
COPY entrypoint /opt/tools/source/entrypoint
RUN --mount=type=secret,id=ca \
    if [ -s /run/secrets/ca ]; then export PIP_CERT=/run/secrets/ca; fi \
    && /opt/tools/venv/bin/pip install --no-cache-dir --no-deps /opt/tools/source \
    && ln -s /opt/tools/venv/bin/provider-mcp /opt/tools/venv/bin/workspace-entrypoint /usr/local/bin/ \
    && rm -rf /opt/tools/source

USER node
WORKDIR /home/node
# The gateway and the status port. The MCP port listens on the container's loopback only.
EXPOSE 18789 18790
HEALTHCHECK --interval=15s --timeout=10s --start-period=120s CMD ["workspace-entrypoint", "health"]
ENTRYPOINT ["tini", "--"]
CMD ["workspace-entrypoint", "run"]
