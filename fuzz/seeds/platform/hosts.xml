<?xml version="1.0"?>
<!DOCTYPE platform [<!ENTITY s "1Gf">]>
<platform><config><prop id="k" value="v"/></config><!-- c -->
<zone id="z" routing="Dijkstra"><host id="a" speed="&s;" core="2" pstate="0"><prop id="p" value="1"/><disk id="d" read_bw="1" write_bw="2"/></host>
<host id="b" speed="1f"/><router id="r"/><link id="l" bandwidth="1" sharing_policy="FATPIPE"/>
<route src="a" dst="r"><link_ctn id="l"/></route><route src="r" dst="b" symmetrical="NO"><link_ctn id="l"/></route>
<bypassRoute src="b" dst="a"><link_ctn id="l"/></bypassRoute>
<trace id="t" periodicity="2"><![CDATA[0 1]]></trace><trace_connect kind="BANDWIDTH" trace="t" element="l"/></zone></platform>
