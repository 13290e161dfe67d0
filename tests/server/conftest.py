import socket
import tempfile
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))  # bound but not listening, so nobody else can answer there
        yield held.getsockname()[1]


@pytest.fixture(scope="module")
def no_network(closed_port):
    proxy = f"http://127.0.0.1:{closed_port}"
    names = {"http_proxy": proxy, "https_proxy": proxy, "all_proxy": proxy, "no_proxy": ""}
    return names | {name.upper(): value for name, value in names.items()}


@pytest.fixture
def empty_folder():
    with tempfile.TemporaryDirectory(prefix="hindsight-test-", dir="/tmp") as folder:
        yield Path(folder)
