from provider_mcp.app.cli import main

main()
