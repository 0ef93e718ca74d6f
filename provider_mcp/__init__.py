"""The Neural Labs Tools MCP server."""

__version__ = "0.1.0"
