"""Gathers the articles of concurrent requests into batches, first come first served."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence

from qhg.service.jobs import Answer, Job
from qhg.service.limits import Limits

# Clients that one batch has just answered come back together. Without a pause, the first of them
# would get a batch to itself.
_GATHERING_SECONDS = 0.01


class Batcher:
    """Runs `answer` on one batch at a time, in a thread, so that the event loop stays free."""

    def __init__(self, answer: Callable[[list[Job]], list[Answer]], limits: Limits) -> None:
        self._answer, self._limits = answer, limits
        self._waiting: deque[tuple[Job, asyncio.Future[Answer]]] = deque()
        self._running = 0
        self._worker: asyncio.Task[None] | None = None

    @property
    def queued(self) -> int:
        return len(self._waiting) + self._running

    async def submit(self, jobs: Sequence[Job]) -> list[Answer]:
        """Takes all the jobs, or raises `asyncio.QueueFull`. Cancelling drops those not begun."""
        if self.queued + len(jobs) > self._limits.max_queue:
            raise asyncio.QueueFull
        futures: list[asyncio.Future[Answer]] = [asyncio.Future() for _ in jobs]
        self._waiting.extend(zip(jobs, futures, strict=True))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        try:
            return await asyncio.gather(*futures)
        except asyncio.CancelledError:
            self._waiting = deque(entry for entry in self._waiting if not entry[1].cancelled())
            raise

    async def _work(self) -> None:
        while self._waiting:
            if len(self._waiting) < self._limits.batch_size:
                await asyncio.sleep(_GATHERING_SECONDS)
            self._running = min(len(self._waiting), self._limits.batch_size)
            batch = [self._waiting.popleft() for _ in range(self._running)]
            answers = await asyncio.to_thread(self._answer, [job for job, _ in batch])
            self._running = 0
            for (_, future), answer in zip(batch, answers, strict=True):
                if not future.cancelled():
                    future.set_result(answer)
