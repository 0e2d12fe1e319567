import contextlib
import json
import subprocess
import sys

import onnx
import pytest
from rig import Rig

from snapnav_bringup.ros.sandbox import Sandbox


@pytest.fixture
def make_rig():
    with contextlib.ExitStack() as stack:

        def make(*arguments, sandbox=None, **options):
            rig = Rig(sandbox or stack.enter_context(Sandbox()), *arguments, **options)
            return stack.enter_context(contextlib.closing(rig))

        yield make


@pytest.fixture
def rig(make_rig):
    return make_rig()


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: "reproduced" in item.fixturenames)


@pytest.fixture(scope="session", autouse=True)
def reproducing(request, tmp_path_factory):
    """A trial of `reproduce` takes minutes, so it runs on the time that the other tests spend waiting for robots."""
    if not any("reproduced" in item.fixturenames for item in request.session.items):
        yield None
        return
    folder, said = tmp_path_factory.mktemp("paper é"), tmp_path_factory.mktemp("said") / "said.json"
    command = ["nice", "-n", "19", sys.executable, "-m", "snapnav_bringup.cli", "reproduce", "-o", folder, "--json"]
    with said.open("w") as output:
        process = subprocess.Popen([*command, "--minutes", "0.01", "--episodes", "1"], stdout=output)
    yield process, folder, said
    process.terminate()
    process.wait()


@pytest.fixture(scope="session")
def reproduced(reproducing):
    """The trial's folder and scores."""
    process, folder, said = reproducing
    assert process.wait() == 0, said.read_text()
    return folder, json.loads(said.read_text())["scores"]


@pytest.fixture
def poisoned(tmp_path):
    """Copy a model so that one output is NaN whenever the sum of one input is over a limit."""

    def poison(source, output, trigger, limit):
        model, make = onnx.load(source, load_external_data=False), onnx.helper.make_node
        for node in model.graph.node:
            for names in (node.input, node.output):
                names[:] = ["sound" if name == output else name for name in names]
        model.graph.node.extend(
            [
                make("Abs", [trigger], ["size"]),
                make("ReduceSum", ["size"], ["total"], keepdims=0),
                make("Constant", [], ["limit"], value_float=limit),
                make("Sub", ["limit", "total"], ["slack"]),
                make("Sqrt", ["slack"], ["root"]),
                make("Sub", ["root", "root"], ["zero_or_nan"]),
                make("Add", ["sound", "zero_or_nan"], [output]),
            ]
        )
        (path := tmp_path / "poisoned.onnx").write_bytes(model.SerializeToString())
        return str(path)

    return poison
