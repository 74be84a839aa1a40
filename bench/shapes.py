"""The simulated clusters of the benchmark, as SimGrid XML."""

import itertools
import math
from functools import cache

TOPOLOGIES = ("crossbar", "backbone", "torus", "fattree", "fattree3", "dragonfly", "nested")
BACKBONE = 'bb_bw="200GBps" bb_lat="1us"'
SITES = 4


@cache
def factor(number: int, parts: int) -> tuple[int, ...]:
    """Split a number into factors that are as equal as possible."""
    if parts == 1:
        return (number,)
    first = max(d for d in range(1, int(number ** (1 / parts) + 1e-9) + 1) if number % d == 0)
    return (first, *factor(number // first, parts - 1))


def shape(topology: str, hosts: int) -> str:
    """The attributes that give a <cluster> of this many hosts its topology."""
    match topology:
        case "crossbar":
            return ""
        case "backbone":
            return BACKBONE
        case "torus":
            name, parameters = "TORUS", ",".join(map(str, factor(hosts, 3)))
        case "fattree":
            down, leaves = factor(hosts, 2)
            name, parameters = "FAT_TREE", f"2;{down},{leaves};1,{max(1, down // 2)};1,1"
        case "fattree3":
            down, leaves, pods = factor(hosts, 3)
            up = f"1,{down},{max(1, leaves // 2)}"
            name, parameters = "FAT_TREE", f"3;{down},{leaves},{pods};{up};1,1,1"
        case _:
            nodes, groups, routers = sorted(factor(hosts, 3))
            name, parameters = "DRAGONFLY", f"{groups},2;1,1;{routers},1;{nodes}"
    return f'topology="{name}" topo_parameters="{parameters}"'


def cluster(name: str, hosts: range, cores: int, attributes: str) -> str:
    return f"""\
    <cluster id="{name}" prefix="node-" suffix="" radical="{hosts[0]}-{hosts[-1]}"
             speed="10Gf" core="{cores}" bw="12.5GBps" lat="1us"
             loopback_bw="40GBps" loopback_lat="100ns" {attributes}/>
"""


def sites(hosts: int, cores: int) -> str:
    """Flat clusters, with a long link between every two."""
    each = math.ceil(hosts / SITES)
    pairs = list(itertools.combinations(range(SITES), 2))
    clusters = (
        cluster(f"site{n}", range(n * each, (n + 1) * each), cores, f'{BACKBONE} router_id="gw{n}"')
        for n in range(SITES)
    )
    links = (f'    <link id="wan{a}-{b}" bandwidth="50GBps" latency="20us"/>\n' for a, b in pairs)
    routes = (
        f'    <zoneRoute src="site{a}" dst="site{b}" gw_src="gw{a}" gw_dst="gw{b}">'
        f'<link_ctn id="wan{a}-{b}"/></zoneRoute>\n'
        for a, b in pairs
    )
    return "".join((*clusters, *links, *routes))


def platform(topology: str, hosts: int, cores: int) -> str:
    if topology == "nested":
        body = sites(hosts, cores)
    else:
        body = cluster("cluster", range(hosts), cores, shape(topology, hosts))
    return f"""<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <zone id="site" routing="Full">
{body}  </zone>
</platform>
"""
