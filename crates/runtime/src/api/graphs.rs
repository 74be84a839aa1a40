//! Graph and distributed graph topologies, and what all topologies share.

use std::rc::Rc;

use mpirage_live::{Blocks, Collected, Contribution, MeetingId, Need};
use mpirage_mpi::{CommRank, Constructor, Members};

use super::arguments::natural;
use super::constructors::make;
use crate::abi::*;
use crate::objects::{Comm, Edges, Graph, Topology};
use crate::rank::{Rank, Result, ensure, error};

/// The caller's rank in a topology of the first `size` ranks.
pub(super) fn map_first(comm: &Comm, size: u32) -> Result<c_int> {
    comm.require_intra()?;
    let ranks = comm.size();
    ensure!(size <= ranks, MPI_ERR_ARG, "the topology has {size} ranks, the communicator {ranks}");
    Ok(if comm.rank() < size { comm.rank() as c_int } else { MPI_UNDEFINED })
}

pub(super) fn make_first(
    rank: &Rank,
    function: Constructor,
    comm: &Comm,
    size: u32,
    topology: Topology,
    new: Out<CommHandle>,
) -> Result {
    new.set(MPI_COMM_NULL);
    map_first(comm, size)?;
    let members = if size == comm.size() {
        Members::Same
    } else {
        Members::Subset(comm.members.local.prefix(size))
    };
    make(rank, function, comm, members, new)?.inspect(|made| made.shape(topology));
    Ok(())
}

pub fn topo_test(rank: &Rank, comm: CommHandle, kind: Out<c_int>) -> Result {
    kind.set(match rank.comm(comm)?.topology.get().map(Rc::as_ref) {
        Some(Topology::Cartesian(_)) => MPI_CART,
        Some(Topology::Graph(_)) => MPI_GRAPH,
        Some(Topology::Distributed { .. }) => MPI_DIST_GRAPH,
        None => MPI_UNDEFINED,
    });
    Ok(())
}

fn read_graph(nodes: c_int, ends: Array<c_int>, edges: Array<c_int>) -> Result<Graph> {
    let ends = ends.read(natural(nodes, MPI_ERR_ARG, "the number of nodes")?)?;
    ensure!([0].iter().chain(ends).is_sorted(), MPI_ERR_ARG, "the index of the graph decreases");
    let edges = edges.read(ends.last().map_or(0, |&last| last as usize))?;
    let inside = edges.iter().all(|node| (0..nodes).contains(node));
    ensure!(inside, MPI_ERR_ARG, "an edge leads outside the graph's {nodes} nodes");
    Ok(Graph { ends: ends.to_vec(), edges: edges.to_vec() })
}

fn graph_of(comm: &Comm) -> Result<&Graph> {
    match comm.topology.get().map(Rc::as_ref) {
        Some(Topology::Graph(graph)) => Ok(graph),
        _ => Err(error!(MPI_ERR_TOPOLOGY, "the communicator has no graph topology")),
    }
}

pub fn graph_create(
    rank: &Rank,
    comm: CommHandle,
    nodes: c_int,
    ends: Array<c_int>,
    edges: Array<c_int>,
    _reorder: bool,
    new: Out<CommHandle>,
) -> Result {
    let (comm, graph) = (rank.comm(comm)?, Topology::Graph(read_graph(nodes, ends, edges)?));
    make_first(rank, Constructor::GraphCreate, &comm, nodes as u32, graph, new)
}

pub fn graph_map(
    rank: &Rank,
    comm: CommHandle,
    nodes: c_int,
    _ends: Array<c_int>,
    _edges: Array<c_int>,
    place: Out<c_int>,
) -> Result {
    let nodes = natural(nodes, MPI_ERR_ARG, "the number of nodes")?;
    place.set(map_first(&*rank.comm(comm)?, nodes as u32)?);
    Ok(())
}

pub fn graphdims_get(
    rank: &Rank,
    comm: CommHandle,
    nodes: Out<c_int>,
    edges: Out<c_int>,
) -> Result {
    let comm = rank.comm(comm)?;
    nodes.set(graph_of(&comm)?.ends.len() as c_int);
    edges.set(graph_of(&comm)?.edges.len() as c_int);
    Ok(())
}

/// Writes as many of `items` as there is room for.
fn write_some(items: impl Iterator<Item = c_int>, room: c_int, out: OutArray<c_int>) -> Result {
    Ok(out.write(&items.take(natural(room, MPI_ERR_ARG, "a length")?).collect::<Vec<_>>())?)
}

pub fn graph_get(
    rank: &Rank,
    comm: CommHandle,
    most_ends: c_int,
    most_edges: c_int,
    ends: OutArray<c_int>,
    edges: OutArray<c_int>,
) -> Result {
    let comm = rank.comm(comm)?;
    write_some(graph_of(&comm)?.ends.iter().copied(), most_ends, ends)?;
    write_some(graph_of(&comm)?.edges.iter().copied(), most_edges, edges)
}

fn neighbours_of(comm: &Comm, node: c_int) -> Result<&[c_int]> {
    Ok(graph_of(comm)?.neighbours(comm.member(node, MPI_ERR_RANK)?.0))
}

pub fn graph_neighbors_count(
    rank: &Rank,
    comm: CommHandle,
    node: c_int,
    count: Out<c_int>,
) -> Result {
    count.set(neighbours_of(&*rank.comm(comm)?, node)?.len() as c_int);
    Ok(())
}

pub fn graph_neighbors(
    rank: &Rank,
    comm: CommHandle,
    node: c_int,
    room: c_int,
    out: OutArray<c_int>,
) -> Result {
    write_some(neighbours_of(&*rank.comm(comm)?, node)?.iter().copied(), room, out)
}

fn read_edges(
    comm: &Comm,
    count: i64,
    ranks: Array<c_int>,
    weights: Array<c_int>,
) -> Result<Edges> {
    let count = natural(count, MPI_ERR_ARG, "a degree")?;
    ensure!(count == 0 || !weights.is_weights_empty(), MPI_ERR_ARG, "an edge has no weight");
    let weights = weights.read(if weights.is_unweighted() { 0 } else { count })?;
    let edge = |(at, &other): (usize, &c_int)| {
        let weight = natural(*weights.get(at).unwrap_or(&1), MPI_ERR_ARG, "a weight")?;
        Ok((comm.member(other, MPI_ERR_RANK)?, weight as c_int))
    };
    ranks.read(count)?.iter().enumerate().map(edge).collect()
}

pub fn dist_graph_create_adjacent(
    rank: &Rank,
    comm: CommHandle,
    indegree: c_int,
    sources: Array<c_int>,
    source_weights: Array<c_int>,
    outdegree: c_int,
    targets: Array<c_int>,
    target_weights: Array<c_int>,
    info: InfoHandle,
    _reorder: bool,
    new: Out<CommHandle>,
) -> Result {
    let comm = rank.comm(comm)?;
    rank.hints(info)?;
    let topology = Topology::Distributed {
        sources: read_edges(&comm, indegree.into(), sources, source_weights)?,
        targets: read_edges(&comm, outdegree.into(), targets, target_weights)?,
        weighted: !source_weights.is_unweighted() && !target_weights.is_unweighted(),
    };
    make_first(rank, Constructor::DistGraphCreateAdjacent, &comm, comm.size(), topology, new)
}

/// What one rank is told of an edge: whether it leaves that rank, its other end, and its weight.
type Notice = [c_int; 3];

pub fn dist_graph_create(
    rank: &Rank,
    comm: CommHandle,
    n: c_int,
    sources: Array<c_int>,
    degrees: Array<c_int>,
    targets: Array<c_int>,
    weights: Array<c_int>,
    info: InfoHandle,
    _reorder: bool,
    new: Out<CommHandle>,
) -> Result {
    let (comm, n) = (rank.comm(comm)?, natural(n, MPI_ERR_ARG, "n")?);
    rank.hints(info).and(comm.require_intra())?;
    let mut starts = Vec::new();
    for (&source, &degree) in sources.read(n)?.iter().zip(degrees.read(n)?) {
        let degree = natural(degree, MPI_ERR_ARG, "a degree")?;
        starts.extend(std::iter::repeat_n(comm.member(source, MPI_ERR_RANK)?, degree));
    }
    let edges = read_edges(&comm, starts.len() as i64, targets, weights)?;
    let notices = starts.into_iter().zip(edges).flat_map(|(from, (to, weight))| {
        [(from, [1, to.0 as c_int, weight]), (to, [0, from.0 as c_int, weight])]
    });
    let meeting = post(rank, &comm, notices.collect());
    let made = make(rank, Constructor::DistGraphCreate, &comm, Members::Same, new)?;
    let Collected::Blocks(mail) = rank.collect(meeting, Need::Mail(comm.rank())) else {
        unreachable!("only reductions have operands");
    };
    let mut sides = [Edges::new(), Edges::new()];
    for notice in mail.iter() {
        let [side, other, weight] =
            std::array::from_fn(|at| c_int::from_ne_bytes(notice.as_chunks().0[at]));
        sides[side as usize].push((CommRank(other as u32), weight));
    }
    let ([sources, targets], weighted) = (sides, !weights.is_unweighted());
    made.inspect(|made| made.shape(Topology::Distributed { sources, targets, weighted }));
    Ok(())
}

/// Leaves each notice for the rank that it concerns.
fn post(rank: &Rank, comm: &Comm, notices: Vec<(CommRank, Notice)>) -> MeetingId {
    let packed: Vec<u8> = notices.iter().flat_map(|it| it.1).flat_map(c_int::to_ne_bytes).collect();
    let data = Blocks::equal(packed.into(), notices.len() as u32);
    let addressees = notices.iter().map(|(to, _)| to.0).collect();
    let meeting = comm.next_meeting();
    rank.contribute(Contribution { meeting, seat: comm.seat(), data, addressees, leaves: false });
    meeting
}

fn adjacent(comm: &Comm) -> Result<([&Edges; 2], bool)> {
    match comm.topology.get().map(Rc::as_ref) {
        Some(Topology::Distributed { sources, targets, weighted }) => {
            Ok(([sources, targets], *weighted))
        }
        _ => Err(error!(MPI_ERR_TOPOLOGY, "the communicator has no distributed graph topology")),
    }
}

pub fn dist_graph_neighbors_count(
    rank: &Rank,
    comm: CommHandle,
    indegree: Out<c_int>,
    outdegree: Out<c_int>,
    flag: OutFlag,
) -> Result {
    let comm = rank.comm(comm)?;
    let ([sources, targets], weighted) = adjacent(&comm)?;
    indegree.set(sources.len() as c_int);
    outdegree.set(targets.len() as c_int);
    flag.set(weighted);
    Ok(())
}

pub fn dist_graph_neighbors(
    rank: &Rank,
    comm: CommHandle,
    most_sources: c_int,
    sources: OutArray<c_int>,
    source_weights: OutArray<c_int>,
    most_targets: c_int,
    targets: OutArray<c_int>,
    target_weights: OutArray<c_int>,
) -> Result {
    let comm = rank.comm(comm)?;
    let (sides, weighted) = adjacent(&comm)?;
    let outs = [(most_sources, sources, source_weights), (most_targets, targets, target_weights)];
    for (edges, (room, ranks, weights)) in sides.into_iter().zip(outs) {
        write_some(edges.iter().map(|(other, _)| other.0 as c_int), room, ranks)?;
        if weighted && !weights.is_unweighted() {
            write_some(edges.iter().map(|&(_, weight)| weight), room, weights)?;
        }
    }
    Ok(())
}
