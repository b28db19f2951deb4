"""The HTTP service: its routers, its OpenAPI document, and running it under uvicorn."""

import gc
import importlib
import json
import pkgutil
import re
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from threading import Event, Thread
from typing import Any

import uvicorn
from fastapi import APIRouter, Depends, FastAPI
from fastapi.security import HTTPBearer
from starlette.types import ASGIApp

from xfin_pipeline.agents.user_agent.agent import warm_up
from xfin_pipeline.domain.errors import UnavailableError
from xfin_pipeline.i18n import _
from xfin_pipeline.service import api, monitoring
from xfin_pipeline.service.console import auth
from xfin_pipeline.service.console.context import error_page
from xfin_pipeline.service.console.navigation import all_pages
from xfin_pipeline.service.console.templating import static_router
from xfin_pipeline.service.console.warm_up import warm_up_pages, warm_up_today
from xfin_pipeline.service.dagster_ui import DagsterUi
from xfin_pipeline.service.dependencies import needs
from xfin_pipeline.service.errors import Failure, add_error_handlers
from xfin_pipeline.service.security import (
    LoginRateLimiter,
    SecurityMiddleware,
    reject_invalid_characters,
    require_csrf_token,
)
from xfin_pipeline.settings import Home
from xfin_pipeline.stores.warehouse.generations import published_path

# pydantic prefixes classes that share a name with their module paths.
_WITH_MODULE = re.compile(r"xfin_pipeline__(?:stores__|service__api__)?([a-z]+)__(?:\w+__)?(\w+)")
_FORM = re.compile(r'(?<=["/])Body_(\w+)')
_POLL_SECONDS = 0.2
_NAMES_AFTER_SECONDS = 2
_SHUTDOWN_SECONDS = 3  # an open event stream must not keep the service alive


class DocumentedApp(FastAPI):
    """Gives the OpenAPI schemas names that a generated client can use."""

    def openapi(self) -> dict[str, Any]:
        text = json.dumps(super().openapi())
        text = _WITH_MODULE.sub(lambda name: name[1].title() + name[2], text)
        text = _FORM.sub(lambda name: name[1].title().replace("_", "") + "Form", text)
        text = re.sub(r'(?<=\w)-(?=(?:In|Out)put")', "", text)
        document: dict[str, Any] = json.loads(text)
        return document


def create_app(home: Home, dagster_ui: ASGIApp | None = None) -> FastAPI:
    """Build the API and the console. `dagster_ui` is served behind the same sign-in."""
    # FastAPI's own documentation pages load scripts from a CDN, so only the schema is served.
    app = DocumentedApp(
        title="X-Financial",
        version=version("x-financial"),
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.root, app.state.login_limiter = home.root, LoginRateLimiter()
    app.add_middleware(DagsterUi, dagster_ui)
    app.add_middleware(SecurityMiddleware)  # the last one added comes first
    add_error_handlers(app, error_page)
    app.include_router(api_router())
    app.include_router(console_router())
    app.include_router(monitoring.router)
    return app


def prepare_routes(app: FastAPI) -> FastAPI:
    """FastAPI analyses all routes when it first matches a path, which takes about a second."""
    for route in app.routes:
        route.matches({"type": "http", "method": "GET", "path": "/no/such/path"})
    return app


def api_router() -> APIRouter:
    """Include the `router` of every module in `service.api`."""
    routes = APIRouter(
        # The middleware checks the token. `HTTPBearer` only declares it in the OpenAPI schema.
        dependencies=[Depends(HTTPBearer(auto_error=False)), Depends(reject_invalid_characters)],
        responses={
            "4XX": {"model": Failure, "description": "Refused. `error` says why."},
            503: {"model": Failure, "description": "Try again later."},
        },
    )
    for module in pkgutil.iter_modules(api.__path__):
        routes.include_router(importlib.import_module(f"{api.__name__}.{module.name}").router)
    return routes


def console_router() -> APIRouter:
    """Include every page, behind its permission and the CSRF check."""
    checks = [Depends(reject_invalid_characters), Depends(require_csrf_token)]
    routes = APIRouter(include_in_schema=False, dependencies=checks)
    routes.include_router(auth.router)
    routes.include_router(static_router)
    for entry, router in all_pages():
        routes.include_router(router, dependencies=[needs(entry.permission)])
    return routes


def listen(host: str, port: int) -> socket.socket:
    """Open a listening socket, or raise an error that names the cause."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise UnavailableError(
            _("Cannot listen on {host}:{port}: {cause}", host=host, port=port, cause=error.strerror)
        ) from None


def run_service(home: Home, service: ASGIApp, listeners: list[socket.socket]) -> None:
    """Serve until a signal ends it."""
    # No access log: a one-time sign-in link would be written to it.
    config = uvicorn.Config(
        service, log_level="warning", access_log=False, timeout_graceful_shutdown=_SHUTDOWN_SECONDS
    )
    gc.freeze()
    gc.set_threshold(50_000)  # a command's rare, long collections would stall a request
    with preloading_names(home):
        uvicorn.Server(config).run(listeners)


@contextmanager
def preloading_names(home: Home) -> Iterator[None]:
    """Open the generation and load its names now, and each new one in the background."""
    loaded, stop = published_path(home), Event()
    _preload(home, warm_up_pages, warm_up_today, warm_up)
    reader = Thread(target=_preload_each_generation, args=(home, loaded, stop))
    reader.start()
    try:
        yield
    finally:
        stop.set()
        reader.join()


def _preload_each_generation(home: Home, loaded: Path | None, stop: Event) -> None:
    while not stop.wait(_POLL_SECONDS):
        with suppress(OSError):
            if (newest := published_path(home)) != loaded:
                loaded = newest
                _preload(home, warm_up_pages)
                # The first questions look up their own names, sooner without this beside them.
                if not stop.wait(_NAMES_AFTER_SECONDS):
                    _preload(home, warm_up)


def _preload(home: Home, *loads: Callable[[Home], object]) -> None:
    for load in loads:
        with suppress(Exception):  # a request meets the same fault, and reports it
            load(home)
