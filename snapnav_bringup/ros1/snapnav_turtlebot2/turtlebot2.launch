<!-- Everything that SnapNav needs on a Turtlebot2's own computer. Start it before the bridge. -->
<launch>
  <arg name="start_base" default="true" doc="Run turtlebot_bringup's minimal.launch."/>
  <arg name="start_camera" default="true" doc="Run its 3dsensor.launch, for the camera in TURTLEBOT_3D_SENSOR."/>
  <arg name="relay_camera" default="true" doc="Turn this off if the camera is plugged into the ROS 2 computer."/>
  <arg name="color_topic" default="/camera/rgb/image_raw"/>
  <arg name="depth_topic" default="/camera/depth/image_raw"/>
  <arg name="rate" default="15" doc="Frames a second. Below 10, a few lost frames stop the robot."/>
  <!-- Python 2 up to Melodic, and 3 on Noetic, which has no plain `python`. -->
  <arg name="python" default="python$(optenv ROS_PYTHON_VERSION 2)"/>

  <rosparam command="load" file="$(find snapnav_turtlebot2)/bridge.yaml"/>

  <include if="$(arg start_base)" file="$(find turtlebot_bringup)/launch/minimal.launch"/>
  <node pkg="snapnav_turtlebot2" type="hazard_relay.py" name="snapnav_hazard_relay" launch-prefix="$(arg python)"
        respawn="true" respawn_delay="1" output="screen"/>

  <group if="$(arg relay_camera)">
    <!-- Only the driver's own pictures are used, which spares the netbook. -->
    <include if="$(arg start_camera)" file="$(find turtlebot_bringup)/launch/3dsensor.launch">
      <arg name="depth_registration" value="false"/>
      <arg name="rgb_processing" value="false"/>
      <arg name="ir_processing" value="false"/>
      <arg name="depth_processing" value="false"/>
      <arg name="depth_registered_processing" value="false"/>
      <arg name="disparity_processing" value="false"/>
      <arg name="disparity_registered_processing" value="false"/>
      <arg name="scan_processing" value="false"/>
    </include>
    <node pkg="snapnav_turtlebot2" type="camera_relay.py" name="snapnav_camera_relay" launch-prefix="$(arg python)"
          respawn="true" respawn_delay="1" output="screen">
      <param name="color_topic" value="$(arg color_topic)"/>
      <param name="depth_topic" value="$(arg depth_topic)"/>
      <param name="rate" value="$(arg rate)" type="double"/>
    </node>
  </group>
</launch>
