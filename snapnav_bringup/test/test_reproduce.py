"""`reproduce`, for seconds: every method of the paper trains, exports and drives."""

import json
import shutil

import pytest
from PIL import Image
from rig import until
from test_cli import result, snapnav

from snapnav_bringup.benchmark.episode import Arena
from snapnav_bringup.benchmark.setup import Setup
from snapnav_common.errors import SnapNavError
from snapnav_common.training.export import weights_of

TRIAL = ("--minutes", 0.01, "--episodes", 1)


def test_every_method_is_trained_and_scored_and_has_its_row_and_figure(reproduced):
    folder, scores = reproduced
    models = list(folder.glob("*.onnx"))
    assert len(models) == 15
    for model in models:
        assert float(model.with_suffix(".log").read_text().split("at most ")[1].partition(";")[0]) < 1e-3
        assert list(model.with_suffix(".run").glob("*/events.out.tfevents*"))
    assert [score["episodes"] for score in scores.values()] == [1] * 19
    assert scores["changed default dense"]["mean_images"] > 50 * scores["changed default simonly"]["mean_images"] > 0
    tables = (folder / "tables.md").read_text("utf-8")
    assert "| the shipped default, with its pilot | 100.0 (20.7" in tables
    assert "--method combined --seed 0 --minutes 0.01" in tables
    assert "| Combined | 0.0 (0.0" in tables
    assert all(Image.open(folder / f"figure-{number}.png").width > 500 for number in (5, 6))


def test_fine_tuning_starts_from_the_drqn(reproduced):
    before, after = (weights_of(reproduced[0] / f"{name}.onnx")["head.0.weight"] for name in ("drqn", "drqn-metric"))
    assert 0 < (after - before).abs().max() < 0.1 * before.abs().max()


def test_a_second_run_only_redoes_an_episode_whose_record_was_cut_short(reproduced, tmp_path):
    folder = shutil.copytree(reproduced[0], tmp_path / "paper")
    (record,) = folder.glob("scores/paper_oracle_default_*")
    whole = record.read_bytes()
    record.write_bytes(whole[:9])
    kept = {file: file.stat().st_mtime for file in (*folder.glob("*.onnx"), *folder.glob("*.log"))}
    assert result("reproduce", "-o", folder, *TRIAL)["scores"] == reproduced[1]
    assert record.read_bytes() == whole
    assert kept == {file: file.stat().st_mtime for file in kept}


def test_a_training_that_fails_is_named_with_its_cause(reproduced, tmp_path):
    folder = shutil.copytree(reproduced[0], tmp_path / "paper")
    (folder / "dense.onnx").unlink()
    done = snapnav("reproduce", "-o", folder, "--minutes", 0.02, "--json")
    error = json.loads(done.stdout)["error"]
    assert "training dense ended" in error
    assert "holds the run of" in error


def test_the_papers_commander_runs_in_the_node(reproduced, make_rig):
    rig = make_rig(nodes=("controller",))
    rig.spawn("snapnav_commander.ros.node", *rig.ros_args(), "-p", f"model:={reproduced[0] / 'combined.onnx'}")
    until(lambda: rig.state("commander") == "active")
    rig.drive()
    assert until(lambda: rig.feedback[-1].confidence) > 0


def test_a_baseline_takes_no_commander(reproduced):
    with pytest.raises(SnapNavError, match="commands as well as steers"):
        Arena(Setup(commander="oracle", controller=str(reproduced[0] / "simonly.onnx")))
