<?xml version="1.0" encoding="UTF-8"?>
<!-- Keeps a Fast DDS participant on this host, where ordinary participants still see it. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>drillyard_shared_memory</transport_id>
      <type>SHM</type>
    </transport_descriptor>
    <!-- An interface whitelist would hide us from Humble's participants that have none. -->
    <transport_descriptor>
      <transport_id>drillyard_udp</transport_id>
      <type>UDPv4</type>
      <maxInitialPeersRange>64</maxInitialPeersRange>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="drillyard" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports>
        <transport_id>drillyard_shared_memory</transport_id>
        <transport_id>drillyard_udp</transport_id>
      </userTransports>
      <builtin>
        <!-- No multicast. A robot that names this host as its peer gets an address that it cannot answer. -->
        <metatrafficUnicastLocatorList>
          <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
        </metatrafficUnicastLocatorList>
        <initialPeersList>
          <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
        </initialPeersList>
        <discovery_config>
          <!-- By default, nodes that start together can miss each other for 3 s.
               The lease stays long: a node that Ctrl-Z suspends for longer may not be found again. -->
          <leaseAnnouncement><sec>0</sec><nanosec>250000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
