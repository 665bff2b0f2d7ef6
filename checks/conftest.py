"""Checks of the packaged server from outside, on a device of the type that --device-type names."""

import harness
import pytest

FIGURES = []


def pytest_addoption(parser):
    parser.addoption("--device-type", choices=["gpu", "cpu"], default="gpu")
    parser.addoption("--soak-seconds", type=int, default=30)
    parser.addoption("--timed", action="store_true", help="run timed checks on a CPU too")


def pytest_configure(config):
    config.addinivalue_line("markers", "gpu: needs a GPU, or measures one")
    config.addinivalue_line("markers", "timed: needs a machine that does nothing else")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--device-type") != "gpu":
        left_out = ["gpu"] if config.getoption("--timed") else ["gpu", "timed"]
        items[:] = [item for item in items if not any(map(item.get_closest_marker, left_out))]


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
