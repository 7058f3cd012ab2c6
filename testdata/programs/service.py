"""A FastAPI service under uvicorn, on a free port of the loopback address, which it prints.

/order waits twice, and answers with the nanoseconds that all such waits have taken.
"""

import asyncio
import socket
import time

import fastapi  # type: ignore[import-not-found]
import uvicorn  # type: ignore[import-not-found]

timing = {"query": 0, "upload": 0}


async def query() -> None:
    await asyncio.sleep(0.03)


async def upload() -> None:
    await asyncio.sleep(0.01)


async def order() -> dict[str, int]:
    start = time.monotonic_ns()
    await query()
    middle = time.monotonic_ns()
    await upload()
    timing["query"] += middle - start
    timing["upload"] += time.monotonic_ns() - middle
    return timing


app = fastapi.FastAPI()
app.get("/order")(order)
listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
