"""The ways in: command line, MCP server, HTTP and stdio. The one place where the parts are put together."""
