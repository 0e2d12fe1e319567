import numpy as np
import pytest
from safetensors.numpy import save_file

from snapnav_commander.backbone import DEFAULT_BACKBONE, load_backbone
from snapnav_commander.matcher import DEFAULT_MODEL, fit, load_model
from snapnav_common.model import ModelError


def test_batch_norm_is_folded_into_its_convolution(tmp_path):
    norm = {"weight": 3, "bias": 1, "running_mean": 5, "running_var": 4}
    tensors = {f"layer2.0.downsample.1.{name}": np.float32([value]) for name, value in norm.items()}
    save_file(
        {"layer2.0.downsample.0.weight": np.full((1, 1, 1, 1), 2, np.float32), **tensors},
        tmp_path / "model.safetensors",
    )
    folded = load_backbone(DEFAULT_BACKBONE, tmp_path)
    output = (
        7 * folded["encoder.backbone.layer2.0.downsample.weight"].item()
        + folded["encoder.backbone.layer2.0.downsample.bias"].item()
    )
    assert output == pytest.approx((7 * 2 - 5) / 2 * 3 + 1, rel=1e-4)


def test_a_backbone_folder_without_the_weights_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("SNAPNAV_BACKBONE_DIR", str(tmp_path))
    with pytest.raises(ModelError, match=f"{tmp_path}.* does not hold the weights of {DEFAULT_BACKBONE}"):
        load_model()


def test_the_shipped_model_leaves_the_backbone_out_and_says_how_it_was_trained():
    assert DEFAULT_MODEL.stat().st_size < 3e6
    assert load_model().contract.training_command.startswith("snapnav train commander")


def test_a_wide_picture_is_cropped_to_its_middle_and_not_squeezed():
    picture = np.zeros((90, 200, 3), np.uint8)
    picture[:, 40:160] = 255
    assert (fit(picture, 40, 30) == 255).all()


def test_a_place_stands_out_by_a_sure_match_or_by_being_more_alike_than_what_came_before():
    import torch

    from snapnav_commander.training.network import RECORD, stands_out

    def verdicts(*frames):
        state, logits = torch.zeros(1, RECORD), []
        for match, alike in frames:
            logit, state = stands_out(torch.tensor([match]).logit(), torch.full((1, 4), alike), state)
            logits.append(bool(logit > 0))
        return logits

    assert verdicts((0.999, 1.6)) == [True]
    assert verdicts(*[(0.1, 1.25)] * 9, (0.95, 1.3)) == [False] * 10
    assert verdicts(*[(0.1, 1.0)] * 9, (0.95, 1.3), *[(0.1, 1.0)] * 4) == [False] * 9 + [True] * 4 + [False]
