"""The process of `headrace up`: private servers if need be, a worker, and its web server."""

import asyncio
import contextlib
import gc
import logging
import signal
import sys
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import numpy as np
import uvloop

from headrace import logs, pipelines
from headrace.errors import HeadraceError
from headrace.inputs.decoding import Decoder
from headrace.kafka.connection import client_options
from headrace.learning import new_model
from headrace.pipelines import Pipeline
from headrace.runtime.intake import start_of
from headrace.runtime.warm_up import warm_up, warm_up_runtime
from headrace.runtime.worker import Worker
from headrace.servers import discovery
from headrace.servers.local import LocalServers
from headrace.settings import Config
from headrace.web import access, api

Companion = Callable[[Worker], Coroutine[Any, Any, None]]
log = logging.getLogger(__name__)


def serve(config: Config, companion: Companion | None = None) -> None:
    """Run until SIGINT or SIGTERM. `companion` runs beside the worker once that has joined its group."""
    deployment = config.deployment
    logs.configure(deployment.log_format)
    chosen = _checked(config)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.setswitchinterval(0.001)  # Threads that compile or checkpoint must hand the interpreter back soon.
    warm: dict[str, Future[None]] = {pipeline.name: Future() for pipeline in chosen}
    # Once it has freed a block this large, glibc keeps the buffers of fetches instead of mapping each anew.
    np.empty(24 << 20, np.uint8)
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        with _noted_if_slow("the runtime"):
            warm_up_runtime()
        threading.Thread(target=_warm_up, args=[chosen, config, warm], name="warm-up", daemon=True).start()
        servers = None
        if not deployment.kafka:
            folder = Path(deployment.data_dir or discovery.default_folder())
            log.info("Starting a private Kafka and Redis, with their data in %s", folder)
            servers = stack.enter_context(LocalServers(folder, deployment.kafka_port))
            discovery.remember(servers.folder)
            config = config.replace(**servers.addresses)
        uvloop.run(_work(config, chosen, warm, servers, companion))


def _checked(config: Config) -> list[Pipeline]:
    """The pipelines to run, once every setting that can be refused has been."""
    deployment = config.deployment
    if bool(deployment.kafka) != bool(deployment.redis):
        raise HeadraceError("Give both --kafka and --redis, or neither for private servers.")
    access.check(deployment)
    client_options(deployment)
    config.emit_from()
    chosen = [pipelines.load(name) for name in dict.fromkeys(deployment.pipelines)]
    for pipeline in chosen:
        new_model(pipeline, config)
        for stream in pipeline.streams:
            Decoder(stream, config.input(stream))
            start_of(config, stream)
    return chosen


@contextlib.contextmanager
def _noted_if_slow(name: str) -> Iterator[None]:
    notice = threading.Timer(4, log.info, ["Compiling %s. This happens once.", name])
    notice.daemon = True
    notice.start()
    try:
        yield
    finally:
        notice.cancel()


def _warm_up(chosen: list[Pipeline], config: Config, warm: dict[str, Future[None]]) -> None:
    for pipeline in chosen:
        try:
            with _noted_if_slow(pipeline.name):
                warm_up(pipeline, config)
        except Exception as error:  # Made-up events need not suit a pipeline of one's own.
            log.warning("%s will compile at its first events; its warm-up raised %r", pipeline.name, error)
        if pipeline is chosen[-1]:
            gc.collect()
            gc.freeze()
            gc.set_threshold(50_000, 20, 100)  # A fetch makes many objects, and no cycles.
        warm[pipeline.name].set_result(None)


async def _work(
    config: Config,
    chosen: list[Pipeline],
    warm: dict[str, Future[None]],
    servers: LocalServers | None,
    companion: Companion | None,
) -> None:
    worker, stop = Worker(config, chosen, warm), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    api.attach(worker.app.web.web_app, worker)  # type: ignore[attr-defined]
    await worker.app.start()
    parts = [stop.wait(), worker.run(), _announce(worker, companion), *([_watch(servers)] if servers else [])]
    tasks = [asyncio.create_task(part) for part in parts]
    try:
        for task in (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0]:
            task.result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks, timeout=4.5)
        await worker.app.stop()


async def _announce(worker: Worker, companion: Companion | None) -> None:
    while not worker.joined:
        await asyncio.sleep(0.05)
    deployment = worker.config.deployment
    log.info("Kafka is at %s, and the page at %s", deployment.kafka, access.page_url(deployment))
    beside = asyncio.create_task(companion(worker) if companion else asyncio.Event().wait())
    try:
        while not (worker.ready() or beside.done()):
            await asyncio.sleep(0.1)
        log.info("Ready: %s", ", ".join(worker.pipelines))
        await beside
    finally:
        beside.cancel()


async def _watch(servers: LocalServers) -> None:
    while True:
        await asyncio.sleep(2)
        for server in (servers.kafka, servers.redis):
            if server.keeper and server.keeper.poll() is not None:
                raise HeadraceError(f"The private {server.name} has stopped. See {server.log}.")
