"""Checks of the packaged server from outside, on a device of the type that --device-type names."""

import harness
import pytest

FIGURES = []


def pytest_addoption(parser):
    parser.addoption("--device-type", choices=["gpu", "cpu"], default="gpu")
    parser.addoption("--soak-seconds", type=int, default=30)


def pytest_configure(config):
    config.addinivalue_line("markers", "gpu: needs a GPU, or measures one")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--device-type") != "gpu":
        items[:] = [item for item in items if not item.get_closest_marker("gpu")]


def pytest_terminal_summary(terminalreporter):
    for line in FIGURES:
        terminalreporter.write_line(line)


@pytest.fixture(scope="session")
def device_type(request):
    return request.config.getoption("--device-type")


@pytest.fixture(scope="session")
def server(device_type):
    # On a GPU machine the server must choose the GPU by itself.
    settings = ["clserve.device-type=cpu"] if device_type == "cpu" else []
    with harness.serving("clserve.limits.tenant-share=1", *settings) as started:
        yield started


@pytest.fixture
def client(server):
    return server.client()


@pytest.fixture
def figure():
    """Takes a measured figure for the summary."""
    return FIGURES.append
