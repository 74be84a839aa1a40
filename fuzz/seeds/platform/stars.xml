<platform><AS id="v" routing="Vivaldi"><peer id="p" speed="1f" bw_in="1" bw_out="2" coordinates="1 2 3"/><router id="g" coordinates="0 0 1"/></AS>
<zone id="s" routing="Cluster"><cabinet id="c" prefix="c" suffix="" radical="1-3" speed="1f" bw="1" lat="1"/><host id="h" speed="1f"/>
<link id="l" bandwidth="1"/><host_link id="h" up="l" down="l"/><backbone id="b" bandwidth="1" latency="1"/><router id="r"/></zone>
<ASroute src="v" dst="s" gw_src="g" gw_dst="r"><link_ctn id="l"/></ASroute></platform>
