import contextlib

import onnx
import pytest
from rig import Rig
from test_cli import result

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


@pytest.fixture(scope="session")
def reproduced(tmp_path_factory):
    """The folder and the scores of a trial of `reproduce`."""
    folder = tmp_path_factory.mktemp("paper é")
    return folder, result("reproduce", "-o", folder, "--minutes", 0.01, "--episodes", 1)["scores"]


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
