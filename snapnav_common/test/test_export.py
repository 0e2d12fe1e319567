from types import SimpleNamespace

import numpy as np
import pytest
import torch

from snapnav_common.training.export import largest_difference


@pytest.mark.parametrize(("value", "error", "counted"), [(0.0, 0.01, 0.01), (0.5, -0.01, 0.01), (-50.0, 0.5, 0.01)])
def test_a_difference_counts_as_a_share_of_a_value_over_one(value, error, counted):
    model = SimpleNamespace(run=lambda _, x: [x + np.float32([0, error])])
    examples = [{"x": torch.tensor([100.0, value])}]
    assert largest_difference(lambda x: (x,), model, examples, ("y",)) == pytest.approx(counted, rel=1e-3)
