from provider_mcp.cli import main

main()
