"""The providers in miniature, for the demo, tests and benchmarks. Everything that it returns is made up.

It is a loopback HTTPS proxy with a CA of its own, so the real server runs against it unchanged.
"""

from provider_mcp.demo.simulator.handle import Simulator

__all__ = ["Simulator"]
