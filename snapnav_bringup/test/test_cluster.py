"""`--ray`, on a cluster of this test's own, on loopback."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from rig import until
from test_cli import result, snapnav

from snapnav_controller.policy import DRQN_MODEL

pytest.importorskip("ray")

LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
LOOPBACK |= {"GRPC_DNS_RESOLVER": "native", "RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module")
def short():
    """A short path, as Ray's sockets need."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield Path(folder)


@pytest.fixture(scope="module")
def cluster(short):
    """Its address. Its workers cannot import this checkout, as another machine's could not."""
    port = free_port()
    # Without this file, Ray's head asks the clouds' metadata servers where it runs.
    (short / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    kept = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "AMENT_PREFIX_PATH")}
    variables = {**kept, **LOOPBACK, "HOME": str(short), "PYTHONUNBUFFERED": "1"}
    options = ["--node-ip-address=127.0.0.1", f"--port={port}", "--num-cpus=2", "--include-dashboard=false"]
    options += ["--object-store-memory=100000000", f"--temp-dir={short}"]
    command = [sys.executable, "-m", "ray.scripts.scripts", "start", "--head", "--block", *options]
    with (short / "log").open("w") as log:
        head = subprocess.Popen(command, env=variables, cwd=short, stdout=log, stderr=log, start_new_session=True)
    try:
        until(lambda: head.poll() is not None or "Ray runtime started" in (short / "log").read_text(), 120)
        assert head.poll() is None, (short / "log").read_text()
        yield f"127.0.0.1:{port}"
    finally:
        head.terminate()
        head.wait()


def test_a_cluster_gives_each_seed_the_same_result_from_files_that_only_the_caller_has(cluster, tmp_path):
    shutil.copy(DRQN_MODEL, tmp_path / "mine é.onnx")
    Image.fromarray(np.pad(np.full((200, 200), 254, np.uint8), 2)).save(tmp_path / "hall.pgm")
    (tmp_path / "hall.yaml").write_text("image: hall.pgm\nresolution: 0.1\n")
    options = ("--suite", "building", "--map", "hall.yaml", "--controller", "mine é.onnx", "--commander", "oracle")
    here = result("bench", "--episodes", 3, *options, cwd=tmp_path)
    there = ("--ray", cluster, "--failures", "failed")
    assert result("bench", "--episodes", 3, *options, *there, cwd=tmp_path, env=os.environ | LOOPBACK) == here
    assert len(list(tmp_path.glob("failed/*.png"))) == len(here["failures"]) > 0


def test_reproduce_scores_on_a_cluster_as_it_does_here(cluster, reproduced, tmp_path):
    folder = shutil.copytree(reproduced[0], tmp_path / "paper")
    (record,) = folder.glob("scores/paper_metric_drqn-metric_*")
    here = record.read_bytes()
    record.unlink()
    result("reproduce", "-o", folder, "--episodes", 1, "--ray", cluster, env=os.environ | LOOPBACK)
    assert record.read_bytes() == here


def test_a_cluster_that_is_not_there_is_reported_at_once():
    done = snapnav("bench", "--commander", "oracle", "--ray", f"127.0.0.1:{free_port()}")
    assert (done.returncode, "there is no Ray cluster" in done.stderr) == (1, True)
