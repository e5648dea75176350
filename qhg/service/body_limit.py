"""Refuses a large body at once, in a way that a client which is still sending can hear.

FastAPI's own limit ends the response with the body unread. The connection is then reset, and a
client such as urllib reports a broken pipe instead of the 413.
"""

import asyncio
import contextlib

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LINGER_SECONDS = 10


class BodyLimit:
    def __init__(self, app: ASGIApp, max_bytes: int) -> None:
        self._app, self._max_bytes = app, max_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        declared = int(Headers(scope=scope).get("content-length", 0))
        body, more = bytearray(), True
        while more and max(declared, len(body)) <= self._max_bytes:
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            body += message["body"]
            more = message.get("more_body", False)
        if max(declared, len(body)) > self._max_bytes:
            return await self._refuse(receive, send, more)
        unread = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, replay, send)

    async def _refuse(self, receive: Receive, send: Send, more: bool) -> None:
        refusal = JSONResponse({"detail": f"The body is over {self._max_bytes:,} bytes."})
        await send({"type": "http.response.start", "status": 413, "headers": refusal.raw_headers})
        await send({"type": "http.response.body", "body": refusal.body, "more_body": True})
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_LINGER_SECONDS):
                while more:
                    more = (await receive()).get("more_body", False)
        await send({"type": "http.response.body"})
