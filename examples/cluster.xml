<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- Sixteen hosts of four cores on 10 Gb/s Ethernet, behind a 40 Gb/s backbone. -->
  <cluster id="lab" prefix="node-" suffix="" radical="0-15" core="4" speed="10Gf"
           bw="10Gbps" lat="5us" bb_bw="40Gbps" bb_lat="1us"
           loopback_bw="10GBps" loopback_lat="200ns"/>
</platform>
