<platform version="4.1"><zone id="w" routing="Floyd">
<cluster id="a" prefix="a" suffix=".x" radical="0-3,7" speed="1Gf,2Gf" bw="1Gbps" lat="1us" bb_bw="2GBps" bb_lat="1ns" limiter_link="1GiBps" router_id="r"/>
<cluster id="t" prefix="t" radical="0-11" core="2" speed="1f" bw="1" lat="0" topology="TORUS" topo_parameters="3,2,2" loopback_bw="1MB/s"/>
<cluster id="f" prefix="f" radical="0-15" speed="1f" bw="1" lat="0" topology="FAT_TREE" topo_parameters="2;4,4;1,2;1,2" limiter_link="2"/>
<cluster id="d" prefix="d" radical="0-15" speed="1f" bw="1" lat="0" topology="DRAGONFLY" topo_parameters="2,1;2,1;2,1;2" sharing_policy="SHARED"/>
<link id="l" bandwidth="1kbps" latency="1ms" sharing_policy="SPLITDUPLEX"/>
<zoneRoute src="a" dst="t" gw_src="r" gw_dst="t0"><link_ctn id="l" direction="UP"/></zoneRoute>
<zoneRoute src="t" dst="f" gw_src="t5" gw_dst="f1"><link_ctn id="l_DOWN"/></zoneRoute>
<zoneRoute src="f" dst="d" gw_src="f9" gw_dst="d3"><link_ctn id="l_UP"/></zoneRoute>
<bypassZoneRoute src="a" dst="d" gw_src="a1" gw_dst="d2"><link_ctn id="l_UP"/></bypassZoneRoute>
</zone></platform>
