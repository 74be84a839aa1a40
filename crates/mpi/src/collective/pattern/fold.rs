//! Algorithms for a power of two of members, among any number: the extra ones pair up first, and
//! one of each pair sits out.

use std::ops::Range;

use mpirage_base::Bytes;

use super::{doublings, floor_power};
use crate::collective::Team;

pub struct Fold<'a> {
    team: &'a Team<'a>,
    /// How many take part.
    pub seats: u32,
    pairs: u32,
    seated: Seated,
}

/// Which of each pair takes part.
pub enum Seated {
    First,
    Second,
}

impl<'a> Fold<'a> {
    pub fn new(team: &'a Team<'a>, seated: Seated) -> Self {
        let seats = floor_power(team.size());
        Self { team, seats, pairs: team.size() - seats, seated }
    }

    pub fn seat_of(&self, member: u32) -> u32 {
        if member < 2 * self.pairs { member / 2 } else { member - self.pairs }
    }

    /// The members that a range of seats stands for.
    pub fn members(&self, seats: Range<u32>) -> Range<u32> {
        let first = |seat: u32| seat + seat.min(self.pairs);
        first(seats.start)..first(seats.end)
    }

    pub fn holder(&self, seat: u32) -> u32 {
        let members = self.members(seat..seat + 1);
        match self.seated {
            Seated::First => members.start,
            Seated::Second => members.end - 1,
        }
    }

    fn partner(&self) -> Option<u32> {
        (self.team.me() < 2 * self.pairs).then_some(self.team.me() ^ 1)
    }

    /// Gives this member's seat, unless it has handed its vector to its partner.
    pub async fn enter(&self, size: Bytes) -> Option<u32> {
        let seat = self.seat_of(self.team.me());
        let is_seated = self.holder(seat) == self.team.me();
        match self.partner() {
            Some(partner) if is_seated => self.team.recv(partner).await,
            Some(partner) => self.team.send(partner, size).await,
            None => {}
        }
        is_seated.then_some(seat)
    }

    /// Those who sat out get their results.
    pub async fn leave(&self, seat: Option<u32>, result: impl Fn(u32) -> Bytes) {
        match (self.partner(), seat) {
            (Some(partner), Some(_)) => self.team.send(partner, result(partner)).await,
            (Some(partner), None) => self.team.recv(partner).await,
            (None, _) => {}
        }
    }

    pub async fn swap(&self, with_seat: u32, size: Bytes) {
        let peer = self.holder(with_seat);
        self.team.sendrecv(peer, size, peer).await;
    }

    /// The blocks, one a seat, that `seat` keeps after halving with every seat nearer than `step`.
    pub fn kept(&self, seat: u32, step: u32) -> Range<u32> {
        let length = self.seats / step;
        let first = self.mirrored(seat & (step - 1));
        first..first + length
    }

    /// The seat whose number has the same bits in reverse.
    pub fn mirrored(&self, seat: u32) -> u32 {
        seat.reverse_bits().checked_shr(u32::BITS - self.seats.ilog2()).unwrap_or(0)
    }

    /// A reduce-scatter that halves the vector while it doubles the distance.
    pub async fn halve(&self, seat: u32, blocks: impl Fn(Range<u32>) -> Bytes) {
        for step in doublings(self.seats) {
            self.swap(seat ^ step, blocks(self.kept(seat ^ step, 2 * step))).await;
        }
    }
}
