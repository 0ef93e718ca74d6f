"""The workspace container: supervisor, OpenClaw registration, status pages and members."""
