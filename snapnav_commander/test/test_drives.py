import numpy as np
import pytest

from snapnav_commander.training.drives import RecordedDrives, record_drive
from snapnav_commander.training.footage import FRAME, ROLE, SNAPSHOT
from snapnav_common.errors import SnapNavError
from snapnav_sim.simulator import Simulator


def test_a_recorded_drive_gives_both_passes_and_looks_new_each_time(tmp_path):
    record_drive(Simulator(), 1, tmp_path / "1.safetensors")
    drives, rng = RecordedDrives(tmp_path), np.random.default_rng(0)
    first, second = drives.cut(rng), drives.cut(rng)
    assert {SNAPSHOT, FRAME} <= set(first.places[:, ROLE])
    assert first.pictures.shape == (len(first.places), 120, 160, 3)
    assert 0.5 < np.corrcoef(first.pictures.ravel(), second.pictures.ravel())[0, 1] < 0.9999


def test_a_folder_with_no_drives_or_a_cut_one_is_refused_by_name(tmp_path):
    with pytest.raises(SnapNavError, match="holds no drives"):
        RecordedDrives(tmp_path)
    record_drive(Simulator(), 1, file := tmp_path / "1.safetensors")
    file.write_bytes(file.read_bytes()[:-1000])
    with pytest.raises(SnapNavError, match=r"1\.safetensors is not a whole drive"):
        RecordedDrives(tmp_path)
