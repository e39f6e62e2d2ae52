//! The one declaration of f0's parameters.

use std::sync::LazyLock;

use fgdb_block::{Manifest, Parameter};

use crate::distribution::DISTRIBUTIONS;
use crate::distribution::law::Definition;
use crate::names::DEFAULT_COLUMN;
use crate::stream::chacha::ALGORITHMS;

const MAX_COUNT: u64 = 100_000_000_000;
const MAX_DECIMALS: u8 = 15;
const SUMMARY: &str = "Writes random numbers to data.csv, the same for a seed for ever";

/// A distribution, and the manifest of one column that has it.
pub(super) struct Declared {
    pub(super) definition: &'static Definition,
    /// Its own parameters, and then `decimals`.
    pub(super) manifest: Manifest,
}

pub(super) static DECLARED: LazyLock<Vec<Declared>> = LazyLock::new(|| {
    let declare = |definition: &'static Definition| {
        let parameters = (definition.parameters)().into_iter().chain([decimals()]);
        let manifest = Manifest::new("", "", parameters);
        Declared {
            definition,
            manifest,
        }
    };
    DISTRIBUTIONS.iter().map(declare).collect()
});

pub(crate) static MANIFEST: LazyLock<Manifest> = LazyLock::new(|| {
    let unsigned = |name, help| Parameter::integer(name, help).min(0).max(u64::MAX);
    let mut parameters = vec![
        Parameter::integer("n", "How many rows to write")
            .min(1)
            .max(MAX_COUNT)
            .default(5)
            .alias("number")
            .alias("num"),
        unsigned("seed", "The seed; a fresh one is drawn if none is given"),
        Parameter::string("distribution", "The distribution of the values")
            .choices(DISTRIBUTIONS.iter().map(|definition| definition.name))
            .default(DISTRIBUTIONS[0].name),
    ];
    for parameter in DECLARED.iter().flat_map(Declared::own_parameters) {
        if parameters.iter().all(|known| known.name != parameter.name) {
            parameters.push(for_all_owners(parameter));
        }
    }
    parameters.extend([
        decimals(),
        unsigned("offset", "How many rows of the stream to skip").default(0),
        Parameter::string("column", "The header of the column").default(DEFAULT_COLUMN),
        Parameter::string("columns", "The headers of several columns, with commas between them"),
        Parameter::string(
            "variables",
            "Columns that differ, as in: age=integer(min=18, max=90), arm=choice(values=[a, b])",
        ),
        Parameter::string(
            "correlation",
            "Between the normal columns: one number, or a list for the pairs 1-2, 1-3, 2-3, 1-4, ...",
        ),
        Parameter::string("format", "The format of the data")
            .choices(["csv", "npy"])
            .default("csv"),
        Parameter::string("algorithm", "The generator")
            .choices(ALGORITHMS.iter().map(|algorithm| algorithm.name))
            .default(ALGORITHMS[0].name),
    ]);
    Manifest::new(env!("CARGO_PKG_VERSION"), SUMMARY, parameters)
});

impl Declared {
    pub(super) fn named(name: &str) -> Option<&'static Self> {
        DECLARED.iter().find(|known| known.definition.name == name)
    }

    pub(super) fn own_parameters(&self) -> &[Parameter] {
        let (_decimals, own) = self.manifest.parameters.split_last().expect("it has that");
        own
    }

    pub(super) fn parameter(&self, name: &str) -> Option<&Parameter> {
        self.manifest
            .parameters
            .iter()
            .find(|known| known.name == name)
    }
}

/// The names of the distributions that have a parameter.
pub(super) fn owners_of(parameter: &str) -> Vec<&'static str> {
    let owners = DECLARED
        .iter()
        .filter(|one| one.parameter(parameter).is_some());
    owners.map(|one| one.definition.name).collect()
}

/// The parameter with only the default and the bounds that it has in every distribution.
fn for_all_owners(first: &Parameter) -> Parameter {
    let mut shared = first.clone();
    for own in DECLARED.iter().filter_map(|one| one.parameter(&first.name)) {
        shared.default.take_if(|_| own.default != first.default);
        shared.min.take_if(|_| own.min != first.min);
        shared.max.take_if(|_| own.max != first.max);
    }
    shared.help += &format!(" ({})", owners_of(&first.name).join(", "));
    shared
}

fn decimals() -> Parameter {
    let help = "Digits after the point; without it, as many as are needed";
    Parameter::integer("decimals", help)
        .min(0)
        .max(MAX_DECIMALS)
}
