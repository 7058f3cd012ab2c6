"""The guide's waiting service: ten workers take orders for three seconds. Sleeps stand for the network."""

import asyncio
import time


async def look_up_stock() -> None:
    await asyncio.sleep(0.02)


async def charge_card() -> None:
    await asyncio.sleep(0.08)


async def take_order() -> None:
    await look_up_stock()
    await charge_card()


async def worker(end: float) -> None:
    while time.monotonic() < end:
        await take_order()


async def main() -> None:
    end = time.monotonic() + 3
    await asyncio.gather(*(worker(end) for _ in range(10)))


asyncio.run(main())
