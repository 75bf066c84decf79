<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS nodes that start together can miss each other until an announcement, by default 3 s later. -->
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="drillyard" is_default_profile="true">
    <rtps>
      <builtin>
        <discovery_config>
          <leaseAnnouncement>
            <sec>0</sec>
            <nanosec>250000000</nanosec>
          </leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
