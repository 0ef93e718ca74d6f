name: neural-labs

services:
  workspace:
    build:
      context: .
      # From .env or the shell. Unset, they keep the Dockerfile's defaults.
      args:
        - BASE_IMAGE
        - PYTHON_IMAGE
        - OPENCLAW_VERSION
      secrets:
        - ca
    image: neural-labs-workspace
    pull_policy: build
    restart: unless-stopped
    env_file: .env
    environment:
      # Inside the volume, even if .env names other folders for use outside the container.
      NEURAL_LABS_PROJECTS_ROOT: /home/node/workspace/projects
      NEURAL_LABS_STATE_DIR: /home/node/.local/state/neural-labs-tools
    volumes:
      - home:/home/node
    # The gateway and the status port, on the host's loopback only. Never add the MCP port.
    ports:
      - 127.0.0.1:${OPENCLAW_GATEWAY_PORT:-18789}:${OPENCLAW_GATEWAY_PORT:-18789}
      - 127.0.0.1:${NEURAL_LABS_WORKSPACE_STATUS_PORT:-18790}:${NEURAL_LABS_WORKSPACE_STATUS_PORT:-18790}
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    # The entrypoint gives the gateway 20 seconds to stop, then the MCP server 5.
    stop_grace_period: 35s
    logging:
      driver: json-file
      options:
        max-size: 10m
        max-file: "3"

volumes:
  home:

secrets:
  ca:
    file: ${BUILD_CA_FILE:-/dev/null}
