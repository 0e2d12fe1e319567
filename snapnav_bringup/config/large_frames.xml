<!-- For a camera driver on Fast DDS, whose default 512 KiB of shared memory loses raw frames that are larger. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_frames</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_frames" is_default_profile="true">
    <rtps><userTransports><transport_id>large_frames</transport_id></userTransports></rtps>
  </participant>
</profiles>
