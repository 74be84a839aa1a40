//! Which algorithm each collective uses, and the names by which users choose one.

use mpirage_base::{Diagnostic, Result};

use super::algorithm::{self, Algorithm};
use super::{Args, Team, rules};
use crate::{CollectiveKind, Library};

const RULES: [(&str, Library); 4] = [
    ("mpich", Library::Mpich),
    ("ompi", Library::Ompi),
    ("default", Library::Smpi),
    ("smpi", Library::Smpi),
];

#[derive(Clone, Debug, PartialEq)]
pub struct Selection {
    rules: Library,
    /// For blocking calls only. Later entries win.
    choices: Vec<(CollectiveKind, Choice)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Choice {
    Rules(Library),
    /// A position in [`algorithm::all`].
    Named(usize),
}

/// One algorithm, for users.
#[derive(Clone, Copy, Debug)]
pub struct Listing {
    pub collective: &'static str,
    /// The first is the one that summaries use.
    pub names: &'static [&'static str],
    pub description: &'static str,
}

/// Every algorithm that [`Selection::set`] knows.
pub fn catalogue() -> impl Iterator<Item = Listing> {
    Selection::collectives().flat_map(|kind| {
        algorithm::all(kind).iter().map(move |algorithm| Listing {
            collective: kind.name(),
            names: algorithm.names,
            description: algorithm.description.trim(),
        })
    })
}

impl Selection {
    pub fn of(rules: Library) -> Self {
        Self { rules, choices: Vec::new() }
    }

    /// The kinds whose algorithm can be chosen.
    pub fn collectives() -> impl Iterator<Item = CollectiveKind> {
        CollectiveKind::ALL.iter().copied().filter(|kind| !kind.is_among_neighbours())
    }

    /// `smpi/coll-selector`. Algorithms that were chosen by name stay.
    pub fn set_rules(&mut self, name: &str) -> Result<()> {
        self.rules =
            rules_named(name).ok_or_else(|| {
                Diagnostic::new(format!("the collective selector `{name}` is not supported"))
                    .suggest(name, RULES.map(|rules| rules.0), "use `mpich`, `ompi` or `default`")
            })?;
        Ok(())
    }

    /// `smpi/bcast` and the like. `name` is an algorithm, or a library whose rules are to choose.
    pub fn set(&mut self, collective: &str, name: &str) -> Result<()> {
        let kind = Self::collectives().find(|kind| kind.name() == collective).ok_or_else(|| {
            let known = Self::collectives().map(CollectiveKind::name);
            Diagnostic::new(format!("there is no collective `{collective}`")).suggest(
                collective,
                known,
                "name one in lower case",
            )
        })?;
        let known = algorithm::all(kind);
        let is_it = |algorithm: &&Algorithm| {
            algorithm.names.iter().any(|own| own.eq_ignore_ascii_case(name))
        };
        let choice = known
            .iter()
            .position(is_it)
            .map(Choice::Named)
            .or(rules_named(name).map(Choice::Rules));
        let choice = choice.ok_or_else(|| {
            let names = known.iter().flat_map(|algorithm| algorithm.names);
            let first_names: Vec<_> = known.iter().map(|algorithm| algorithm.name()).collect();
            Diagnostic::new(format!("the {collective} algorithm `{name}` is not supported"))
                .suggest(name, names, format!("use one of {}", first_names.join(", ")))
        })?;
        self.choices.push((kind, choice));
        if kind == CollectiveKind::ReduceScatter {
            // SimGrid has one setting for both, and both have the same algorithms.
            self.choices.insert(0, (CollectiveKind::ReduceScatterBlock, choice));
        }
        Ok(())
    }

    /// An algorithm that cannot serve a call, as one for powers of two may not, leaves it to the rules.
    pub(super) fn choose(&self, team: &Team, args: &Args) -> &'static Algorithm {
        match self.choices.iter().rfind(|(kind, _)| args.blocking && *kind == args.kind) {
            Some(&(kind, Choice::Named(at))) if (algorithm::all(kind)[at].applies)(team, args) => {
                algorithm::all(kind)[at]
            }
            Some(&(_, Choice::Rules(library))) => rules::choose(library, team, args),
            _ => rules::choose(self.rules, team, args),
        }
    }
}

fn rules_named(name: &str) -> Option<Library> {
    RULES.iter().find(|rules| rules.0.eq_ignore_ascii_case(name)).map(|rules| rules.1)
}
