"""A quadrotor with a lidar, in SDF. Gazebo's ports of RotorS model its motors and hold its velocity."""

import math

from snapnav_common.camera import Lidar
from snapnav_common.motion import CONTROL_PERIOD, Pose
from snapnav_sim.gazebo.shapes import inertial, upright
from snapnav_sim.gazebo.turtlebot import Gazebo

RADIUS = 0.33
"""Of the guard round its rotors."""

ALTITUDE = 1.2
LIDAR = Lidar(360, -math.pi, math.tau / 360, 0.1, 10.0)

_MASS, _ARM = 1.5, 0.15
_THRUST, _TORQUE = 8.5e-6, 0.016
"""Newtons per (rad/s)^2 of a rotor, and newton metres per newton."""

_ROTORS = ((1, -1, "ccw"), (-1, 1, "ccw"), (1, 1, "cw"), (-1, -1, "cw"))


class Quadrotor:
    gazebo = Gazebo.LOCKSTEP

    def sdf(self, pose: Pose) -> str:
        """It starts in the air."""
        controlled = "".join(
            f"""<rotor><jointName>axle{n}</jointName><direction>{1 if way == "ccw" else -1}</direction>
              <forceConstant>{_THRUST}</forceConstant><momentConstant>{_TORQUE}</momentConstant></rotor>"""
            for n, (_, _, way) in enumerate(_ROTORS)
        )
        return f"""
<model name="quadrotor">
  <pose>{pose.x} {pose.y} {ALTITUDE} 0 0 {pose.yaw}</pose>
  <link name="base_link">
    {inertial(_MASS, 0.3, 0.1)}
    <collision name="body">{upright(RADIUS, -0.05, 0.05)}</collision>
    <visual name="body">{upright(0.08, -0.05, 0.03)}</visual>
    <sensor name="bumper" type="contact">
      <always_on>true</always_on><contact><collision>body</collision><topic>contacts</topic></contact>
    </sensor>
    <sensor name="lidar" type="gpu_lidar">
      <pose>0 0 0.12 0 0 0</pose><topic>scan</topic><update_rate>{1 / CONTROL_PERIOD}</update_rate>
      <lidar>
        <scan><horizontal>
          <samples>{LIDAR.beams}</samples><min_angle>{LIDAR.first_angle}</min_angle>
          <max_angle>{LIDAR.first_angle + (LIDAR.beams - 1) * LIDAR.spacing}</max_angle>
        </horizontal></scan>
        <range><min>{LIDAR.nearest}</min><max>{LIDAR.farthest}</max></range>
      </lidar>
    </sensor>
  </link>
  {"".join(_rotor(n, *rotor) for n, rotor in enumerate(_ROTORS))}
  <plugin filename="gz-sim-multicopter-control-system" name="gz::sim::systems::MulticopterVelocityControl">
    <robotNamespace>quadrotor</robotNamespace><commandSubTopic>cmd_vel</commandSubTopic>
    <comLinkName>base_link</comLinkName><maximumLinearAcceleration>2 2 2</maximumLinearAcceleration>
    <velocityGain>5 5 5</velocityGain><attitudeGain>4 4 0.15</attitudeGain>
    <angularRateGain>0.6 0.6 0.3</angularRateGain>
    <rotorConfiguration>{controlled}</rotorConfiguration>
  </plugin>
</model>"""


def _rotor(n: int, ahead: int, left: int, way: str) -> str:
    return f"""
  <link name="rotor{n}">
    <pose>{ahead * _ARM} {left * _ARM} 0.03 0 0 0</pose>
    {inertial(0.005, 0.1, 0.005)}<visual name="blades">{upright(0.1, 0, 0.005)}</visual>
  </link>
  <joint name="axle{n}" type="revolute">
    <parent>base_link</parent><child>rotor{n}</child><axis><xyz>0 0 1</xyz></axis>
  </joint>
  <plugin filename="gz-sim-multicopter-motor-model-system" name="gz::sim::systems::MulticopterMotorModel">
    <robotNamespace>quadrotor</robotNamespace><actuator_number>{n}</actuator_number><motorType>velocity</motorType>
    <jointName>axle{n}</jointName><linkName>rotor{n}</linkName><turningDirection>{way}</turningDirection>
    <motorConstant>{_THRUST}</motorConstant><momentConstant>{_TORQUE}</momentConstant>
    <timeConstantUp>0.0125</timeConstantUp><timeConstantDown>0.025</timeConstantDown>
    <maxRotVelocity>900</maxRotVelocity><rotorVelocitySlowdownSim>10</rotorVelocitySlowdownSim>
    <rotorDragCoefficient>8e-5</rotorDragCoefficient><rollingMomentCoefficient>1e-6</rollingMomentCoefficient>
  </plugin>"""
