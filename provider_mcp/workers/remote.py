"""Names the functions of a module that only workers should load, while mypy still checks each call:

if TYPE_CHECKING:
    from provider_mcp.media import photo
else:
    photo = Remote("provider_mcp.media.photo")

await workers.photos.run(photo.cut, ...)
"""

from types import SimpleNamespace


class Remote:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, function: str) -> object:
        return SimpleNamespace(__module__=self._module, __name__=function)
