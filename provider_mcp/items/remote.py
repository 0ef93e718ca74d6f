"""The modules that this package runs in workers. The server knows only their names, so it loads no decoder."""

from typing import TYPE_CHECKING

from provider_mcp.workers.remote import Remote

__all__ = ["animation", "cutting", "decode", "look", "sheet", "stills", "usage"]

if TYPE_CHECKING:
    from provider_mcp.items import cutting, stills
    from provider_mcp.media import animation, decode, look, sheet
    from provider_mcp.site import usage
else:
    animation = Remote("provider_mcp.media.animation")
    cutting = Remote("provider_mcp.items.cutting")
    decode = Remote("provider_mcp.media.decode")
    look = Remote("provider_mcp.media.look")
    sheet = Remote("provider_mcp.media.sheet")
    stills = Remote("provider_mcp.items.stills")
    usage = Remote("provider_mcp.site.usage")
