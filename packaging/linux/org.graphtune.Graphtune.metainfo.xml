<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.graphtune.Graphtune</id>
  <name>Graphtune</name>
  <summary>Show and tune the GPU graphs inside a running program</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>MIT AND GPL-3.0-only</project_license>
  <description>
    <p>
      Graphtune captures the CUDA, HIP and OpenCL graphs of a program with no source change, and draws them. You can
      edit a kernel's attributes while the program runs, see the driver's answer, and learn whether the edit helped.
    </p>
    <p>It also opens graph dumps and profiler traces, explains failed updates, and shows the links between GPUs.</p>
  </description>
  <launchable type="desktop-id">graphtune.desktop</launchable>
  <provides>
    <binary>graphtune-gui</binary>
    <mediatype>application/x-graphtune-capture</mediatype>
    <mediatype>application/x-gpu-graph-dump</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
  <releases>
    <release version="0.2.0" date="2027-01-02"/>
  </releases>
</component>
