"""One packaged server for checks/ and clients/, on the type of device that --device-type names."""

import harness
import pytest

FIGURES = []


def pytest_addoption(parser):
    parser.addoption("--device-type", choices=["gpu", "cpu"], default="gpu")
    parser.addoption("--soak-seconds", type=int, default=30)
    parser.addoption("--kills", type=int, default=2, help="how often to kill a server with jobs")
    parser.addoption("--timed", action="store_true", help="run timed checks on a CPU too")


def pytest_configure(config):
    config.addinivalue_line("markers", "gpu: needs a GPU, or measures one")
    config.addinivalue_line("markers", "triton: needs Triton's client, and runs on a CPU only")
    config.addinivalue_line("markers", "timed: needs a machine that does nothing else")


def pytest_collection_modifyitems(config, items):
    left_out = ["triton"]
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


@pytest.fixture(scope="session")
def device(server):
    """The description of the device that runs requests."""
    client = server.client()
    chosen = harness.ok(client.run(harness.ADD, 1, [[1], 1])).json()["device"]
    return client.get(f"/v1/devices/{chosen}")


@pytest.fixture(scope="session")
def driver(server, device):
    """The name and version of that device's platform."""
    platform = server.client().get(f"/v1/platforms/{device['platform']}")
    return f"{platform['name']} {platform['version']}"


@pytest.fixture
def figure():
    """Takes a measured figure for the summary."""
    return FIGURES.append
