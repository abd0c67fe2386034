import os

import pytest

from headrace.servers.local import LocalServers
from headrace.testing.system import System
from tests.system.showroom import demo  # noqa: F401
from tests.system.support import ROOT


@pytest.fixture(autouse=True, scope="session")
def _workers_find_test_pipelines():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
        yield


@pytest.fixture(scope="module")
def own_servers(tmp_path_factory):
    """Servers that a test may kill, wipe or reconfigure."""
    with LocalServers(tmp_path_factory.mktemp("servers")) as servers:
        yield servers


@pytest.fixture
def fragile(own_servers, tmp_path):
    with System(own_servers.addresses, tmp_path) as system:
        yield system
