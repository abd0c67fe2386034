"""Testing against the real system. pytest loads this module as a plugin, so it imports little."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from headrace.testing.system import System


@pytest.fixture(scope="session")
def headrace_servers(tmp_path_factory: pytest.TempPathFactory) -> Iterator[dict[str, str]]:
    """The settings `kafka` and `redis`: containers when a Docker engine answers, else local servers."""
    from headrace.servers.local import LocalServers
    from headrace.testing import containers

    if containers.docker_answers():
        with containers.servers() as addresses:
            yield addresses
    else:
        with LocalServers(tmp_path_factory.mktemp("headrace")) as servers:
            yield servers.addresses


@pytest.fixture
def headrace(headrace_servers: dict[str, str], tmp_path: Path) -> Iterator["System"]:
    """A deployment of its own, with no worker yet."""
    from headrace.testing.system import System

    with System(headrace_servers, tmp_path) as system:
        yield system
