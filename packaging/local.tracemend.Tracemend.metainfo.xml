<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>local.tracemend.Tracemend</id>
  <name>Tracemend</name>
  <summary>Inspect, repair and export PyTorch execution traces</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>Apache-2.0</project_license>
  <description>
    <p>
      Tracemend links the host trace of a PyTorch run to its Kineto device trace, and shows them as a timeline
      and as a dependency graph. It explains each problem that it finds, suggests a repair, and exports Chakra
      execution traces for simulators such as ASTRA-sim.
    </p>
  </description>
  <launchable type="desktop-id">tracemend.desktop</launchable>
  <provides>
    <binary>tracemend</binary>
    <binary>tracemend-cli</binary>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
