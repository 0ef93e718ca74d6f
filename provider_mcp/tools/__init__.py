"""The tools: arguments in, a result model out. `toolbox.TOOLS` is the one list of them."""
