"""The routes, and the status that each kind of mistake gets."""

import asyncio
import functools
from collections.abc import Coroutine, Sequence
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline

import qhg
from qhg.errors import InputError
from qhg.models.choice import ModelChoice
from qhg.service.batching import Batcher
from qhg.service.body_limit import BodyLimit
from qhg.service.jobs import Answer, Job, answer
from qhg.service.limits import Limits
from qhg.service.schema import Candidate, GenerateRequest, GenerateResponse, Health, Problem

_MAX_ERRORS = 5
_CLIENT_LEFT = 499


def create_app(models: ModelChoice, limits: Limits, hosts: Sequence[str]) -> FastAPI:
    """`hosts` are the names that a request's Host header may give; "*" stands for any."""
    # FastAPI's own OpenAPI page would fetch its scripts from the internet.
    app = FastAPIOffline(
        title="qhg",
        version=qhg.__version__,
        redoc_url=None,
        exception_handlers={InputError: _refused, RequestValidationError: _invalid, 400: _not_json},
    )
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)
    app.add_middleware(BodyLimit, max_bytes=limits.max_body_bytes)
    batcher = Batcher(functools.partial(answer, models), limits)
    preprocessor = models.default.preprocessor
    too_many = f"A request may have at most {limits.max_queue:,} articles."
    too_large = (
        f"The body is over {limits.max_body_bytes:,} bytes or {limits.max_queue:,} articles."
    )
    full = f"The queue of {limits.max_queue:,} articles has no room for this request. Try again."

    @app.post(
        "/generate",
        responses={
            413: {"description": too_large, "model": Problem},
            422: {"description": "The body or a setting is wrong.", "model": Problem},
            503: {"description": full, "model": Problem},
        },
    )
    async def generate(body: GenerateRequest, request: Request) -> GenerateResponse:
        """Writes a headline for each article. A bad article gets an entry in `errors`."""
        if len(body.articles) > limits.max_queue:
            raise HTTPException(413, too_many)
        controls, style = body.controls(), body.style or None
        preprocessor.style_id(style)  # Refuses one that it lacks.
        jobs = [Job(text, style, controls, body.num_candidates or 1) for text in body.articles]
        try:
            answers = await _while_connected(request, batcher.submit(jobs))
        except asyncio.QueueFull:
            raise HTTPException(503, full, {"Retry-After": "1"}) from None
        candidates = [list(map(Candidate.model_validate, each.candidates)) for each in answers]
        return GenerateResponse(
            headlines=[found[0].text if found else None for found in candidates],
            errors=[each.error for each in answers],
            truncated=[each.truncated for each in answers],
            candidates=candidates if body.num_candidates else None,
        )

    @app.get("/health")
    async def health() -> Health:
        """Answers once the model is ready, however long the queue."""
        return Health(
            version=qhg.__version__,
            language=preprocessor.language.code,
            styles=preprocessor.style_names,
            queued=batcher.queued,
            limits=limits,
        )

    return app


async def _while_connected(
    request: Request, work: Coroutine[Any, Any, list[Answer]]
) -> list[Answer]:
    """Clients that time out and try again would otherwise fill the queue with unwanted work."""
    working = asyncio.create_task(work)
    leaving = asyncio.ensure_future(request.receive())  # After the body, only a disconnect comes.
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise HTTPException(_CLIENT_LEFT, "The client has left.")
        return working.result()
    finally:
        working.cancel()
        leaving.cancel()


def _problem(status: int, detail: str) -> JSONResponse:
    # JSON can carry half of a surrogate pair, which UTF-8 cannot.
    return JSONResponse({"detail": detail.encode(errors="backslashreplace").decode()}, status)


async def _refused(request: Request, error: InputError) -> JSONResponse:
    return _problem(422, str(error))


async def _not_json(request: Request, error: Exception) -> JSONResponse:
    return _problem(400, "The body must be JSON in UTF-8, with Content-Type: application/json.")


async def _invalid(request: Request, error: RequestValidationError) -> JSONResponse:
    """One line, where FastAPI would send the articles back inside a list of objects."""
    mistakes = error.errors()[:_MAX_ERRORS]
    if mistakes[0]["type"] == "json_invalid":
        cause, place = mistakes[0]["ctx"]["error"].removesuffix(" at"), mistakes[0]["loc"][1]
        return _problem(400, f"The body is not valid JSON: {cause} at character {place}.")
    if not isinstance(error.body, dict):
        if isinstance(error.body, bytes):
            return await _not_json(request, error)
        return _problem(422, 'The body must be an object such as {"articles": ["…"]}.')
    of_field = {each["loc"][:2][-1]: each["msg"] for each in mistakes}
    return _problem(422, " ".join(f"{name}: {why}." for name, why in of_field.items()))
