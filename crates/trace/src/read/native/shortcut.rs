//! The calls of plain lines. Whatever is doubtful or wrong is left to the general reader.

use mpirage_mpi::{
    BasicType, Call, Complete, Completion, Expect, Launch, RequestId, Requests, Site,
};

use super::Frame;
use super::line::SPARE_IDS;
use crate::read::plain::{Plain, name};
use crate::read::replay::Step;
use crate::syntax::Form;

const WAIT: u64 = name("wait");

/// Overwrites `step`, unless it declines the line.
#[inline]
pub fn shortcut(line: &Plain, frame: &Frame, step: &mut Step) -> Option<()> {
    let site = line.site.map_or(Site::UNKNOWN, |site| Site(site.into()));
    let is_undeclared = line.site.is_some() && frame.site(site).is_none();
    if is_undeclared || line.request.is_some_and(|id| u64::from(id) >= SPARE_IDS) {
        return None;
    }
    step.call = match (line.message(frame.ranks(), BasicType::Byte), line.request.map(RequestId)) {
        (Some((operation, Form::Blocking)), None) => Call::Operate(operation, Launch::Blocking),
        (Some((operation, Form::Immediate)), Some(request)) => {
            Call::Operate(operation, Launch::Immediate(request))
        }
        (None, Some(request)) if line.name == WAIT && line.numbers().is_empty() => {
            let requests = Requests::from_slice(&[request]);
            Call::Complete(Complete { function: Completion::Wait, requests, expect: Expect::Open })
        }
        _ => return None,
    };
    step.site = site;
    Some(())
}
