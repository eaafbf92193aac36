"""What the editor and the review page share: the guard, the form of a refusal, and the pages' files."""

from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from ralf_jax.server.faults import Fault, Refusal
from ralf_jax.server.guard import Guard, answer

PAGE = Path(__file__).with_name("page")


def guarded_app() -> FastAPI:
    app = FastAPIOffline(
        title="ralf-jax", version=version("ralf-jax"), redoc_url=None, responses={"4XX": {"model": Refusal}}
    )
    app.add_middleware(Guard)
    app.mount("/page", StaticFiles(directory=PAGE))

    @app.exception_handler(Fault)
    def refuse(request: Request, fault: Fault) -> Response:
        return answer(fault)

    @app.exception_handler(RequestValidationError)
    def refuse_form(request: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        if len(fault["loc"]) < 2 or fault["type"] == "json_invalid":
            return answer(Fault(422, "the body must be a JSON object, sent as application/json"))
        return answer(Fault(422, fault["msg"], str(fault["loc"][1])[:60].encode(errors="replace").decode()))

    return app
