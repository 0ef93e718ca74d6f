"""Waits for a condition, in place of a fixed sleep."""

import asyncio


async def until(condition, seconds=30):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.02)
