"""Your own tests, with a simulated robot: `pytest -p snapnav_bringup.pytest_plugin test_delivery.py`."""

import dataclasses

from snapnav_common.command import Cause


def test_the_robot_delivers_without_touching_anything(robot):
    assert robot.client.follow(robot.route).arrived
    assert robot.distance_to_goal < 0.5
    assert not robot.touched


def test_it_stays_where_it_is_when_the_route_begins_elsewhere(make_robot):
    robot = make_robot("changed", seed=1, max_speed=0.2)
    start = robot.pose
    ending = robot.client.follow(dataclasses.replace(robot.route, start=robot.route_back.start))
    assert ending.cause is Cause.LOST
    assert robot.pose.distance_to(start) < 0.1
