"""A world and its robot as SDF, with nothing that comes from the network."""

import math
import xml.etree.ElementTree as ET
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from snapnav_common.motion import HEIGHT, Pose
from snapnav_sim.gazebo.mesh import MARGIN, box_faces, room_faces, write_mesh
from snapnav_sim.gazebo.quadrotor import Quadrotor
from snapnav_sim.gazebo.turtlebot import Gazebo, Turtlebot
from snapnav_sim.textures import Textures
from snapnav_sim.world import Box, Room, World

PHYSICS_STEP = 0.004

_SYSTEMS = {"physics": "Physics", "contact": "Contact", "sensors": "Sensors"}
_SYSTEMS_FOR_PEOPLE = {"user-commands": "UserCommands", "scene-broadcaster": "SceneBroadcaster"}


def export_world(folder: Path, world: World, start: Pose, robot: Turtlebot | Quadrotor, textures: Textures) -> Path:
    """Write the SDF file, which is returned, and its meshes and pictures. The last box is a model of its own, `loose`,
    so that it can be moved."""
    *fixed, last = world.boxes
    loose, reach = last._replace(x=0, y=0, yaw=0), world.room.size + 2 * MARGIN
    floor = Box(world.room.size / 2, world.room.size / 2, 0, reach, reach, -0.1, 0, 0)
    write_mesh(folder / "building.obj", chain(room_faces(world.room), *map(box_faces, fixed)), textures)
    write_mesh(folder / "loose.obj", box_faces(loose), textures)
    lockstep = robot.gazebo is Gazebo.LOCKSTEP
    root = ET.fromstring(f"""
<sdf version="1.7"><world name="snapnav">
  <physics type="ode">
    <max_step_size>{PHYSICS_STEP}</max_step_size>
    <real_time_factor>{0 if lockstep else 1}</real_time_factor>
    <real_time_update_rate>{0 if lockstep else 1 / PHYSICS_STEP}</real_time_update_rate>
  </physics>
  {_systems(robot.gazebo)}{_lights(world.room)}
  {_model("building", Pose(0, 0, 0), (floor, *fixed))}{_model("loose", Pose(last.x, last.y, last.yaw), [loose])}
  {robot.sdf(start)}
</world></sdf>""")
    ET.indent(root)
    ET.ElementTree(root).write(folder / "world.sdf", "utf-8", xml_declaration=True)
    return folder / "world.sdf"


def _systems(gazebo: Gazebo) -> str:
    systems = {Gazebo.LOCKSTEP: _SYSTEMS, Gazebo.GZ: _SYSTEMS | _SYSTEMS_FOR_PEOPLE, Gazebo.CLASSIC: {}}[gazebo]
    return "".join(
        f'<plugin filename="gz-sim-{file}-system" name="gz::sim::systems::{name}"/>' for file, name in systems.items()
    )


def _lights(room: Room) -> str:
    """They cast no shadows, so that they shine through the ceiling."""
    ambient = f"{0.8 * room.ambient} " * 3
    lights = "".join(
        f"""<light name="light{n}" type="directional">
          <cast_shadows>false</cast_shadows><diffuse>{f"{strength} " * 3}1</diffuse><specular>0 0 0 1</specular>
          <direction>{math.cos(yaw)} {math.sin(yaw)} {up}</direction>
        </light>"""
        for n, (yaw, up, strength) in enumerate(((room.light_yaw, -0.8, 0.6), (room.light_yaw + 2.5, 0.5, 0.3)))
    )
    return f"<scene><ambient>{ambient}1</ambient><shadows>false</shadows><grid>false</grid></scene>{lights}"


def _model(name: str, pose: Pose, boxes: Iterable[Box]) -> str:
    collisions = "".join(
        f"""<collision name="box{n}">
          <pose>{box.x:.4f} {box.y:.4f} {(box.bottom + box.top) / 2:.4f} 0 0 {box.yaw:.4f}</pose>
          <geometry><box><size>{box.length:.4f} {box.width:.4f} {box.top - box.bottom:.4f}</size></box></geometry>
        </collision>"""
        for n, box in enumerate(boxes)
        if box.bottom < HEIGHT
    )
    return f"""<model name="{name}">
      <static>true</static><pose>{pose.x} {pose.y} 0 0 0 {pose.yaw}</pose>
      <link name="link">
        {collisions}<visual name="visual"><geometry><mesh><uri>{name}.obj</uri></mesh></geometry></visual>
      </link>
    </model>"""
