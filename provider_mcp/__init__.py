"""The Neural Labs Tools MCP server."""

__version__ = "0.3.0"
