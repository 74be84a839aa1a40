//! The engine against times that are worked out from the model.

mod cores;
mod flows;
mod profiles;
mod watching;

use std::rc::Rc;

use mpirage_base::{Bytes, Result};
use mpirage_engine::{Config, Engine, Token};
use mpirage_platform::{HostId, Platform};

const A: HostId = HostId(0);
const B: HostId = HostId(1);
const C: HostId = HostId(2);

fn platform(body: &str) -> Rc<Platform> {
    let xml =
        format!("<platform version='4.1'><zone id='z' routing='Full'>{body}</zone></platform>");
    Rc::new(Platform::from_xml(&xml, "platform.xml").unwrap())
}

/// Hosts `a`, `b` and `c`, with two cores of 100 flop/s. Both `a` and `b` reach `c` through the
/// link `main`, and `b` through `extra` too.
fn triangle(main: &str, extra: &str, traces: &str) -> Rc<Platform> {
    let hosts = ["a", "b", "c"].map(|id| format!("<host id='{id}' speed='100f' core='2'/>"));
    platform(&format!(
        "{}<link id='main' {main}/><link id='extra' {extra}/>
        <route src='a' dst='c'><link_ctn id='main'/></route>
        <route src='b' dst='c'><link_ctn id='extra'/><link_ctn id='main'/></route>{traces}",
        hosts.concat()
    ))
}

/// `main` carries 100 B/s after a second, and `extra` is no obstacle.
fn plain_triangle(traces: &str) -> Engine {
    let links = ["bandwidth='100Bps' latency='1s'", "bandwidth='1000Bps' latency='0s'"];
    Engine::new(triangle(links[0], links[1], traces), Config::raw()).unwrap()
}

fn send(engine: &mut Engine, flows: &[(HostId, HostId, u64)]) {
    for (token, &(from, to, size)) in flows.iter().enumerate() {
        engine.start_flow(from, to, Bytes(size), Token(token as u64)).unwrap();
    }
}

/// The date at which each activity ends, by token.
fn run(engine: &mut Engine) -> Result<Vec<f64>> {
    let (mut ends, mut ended) = (Vec::new(), Vec::new());
    while engine.step(&mut ended)? {
        ends.extend(ended.drain(..).map(|token| (token, engine.now().0)));
    }
    ends.sort_by_key(|&(token, _)| token);
    Ok(ends.into_iter().map(|(_, date)| date).collect())
}

#[track_caller]
fn assert_ends(engine: &mut Engine, expected: &[f64]) {
    let ends = run(engine).unwrap();
    let is_close = |(end, expected): (&f64, &f64)| (end - expected).abs() <= 1e-12 * expected;
    let agree = ends.len() == expected.len() && ends.iter().zip(expected).all(is_close);
    assert!(agree, "{ends:?} is not {expected:?}");
}
