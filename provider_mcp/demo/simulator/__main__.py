from contextlib import suppress

import uvloop

from provider_mcp.demo.simulator.proxy import Proxy

with suppress(KeyboardInterrupt):
    uvloop.run(Proxy().run())
