import pytest
from rig import until

Status = pytest.importorskip("bond.msg").Status


@pytest.mark.parametrize("node", ["commander", "controller"])
def test_a_node_beats_while_active_breaks_its_bond_on_deactivation_and_makes_a_new_one(make_rig, node):
    rig = make_rig(nodes=[node], active=False)
    beats = rig.record(Status, "bond")
    assert rig.change(node, "configure")
    assert beats == []
    assert rig.change(node, "activate")
    until(lambda: len(beats) >= 3)
    assert {(beat.id, beat.instance_id, beat.active) for beat in beats} == {(node, beats[0].instance_id, True)}
    assert rig.change(node, "deactivate")
    until(lambda: not beats[-1].active)
    assert beats[-1].instance_id == beats[0].instance_id
    assert rig.change(node, "activate")
    until(lambda: beats[-1].active)
    assert beats[-1].instance_id != beats[0].instance_id
