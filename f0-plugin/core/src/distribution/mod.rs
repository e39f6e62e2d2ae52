//! The distributions. To add one, write a file like `weibull.rs` and add a row to `DISTRIBUTIONS`.
//! A released one never changes. docs/f0-stream.md states each method.
//!
//! They use only what IEEE 754 rounds in one way: `+`, `-`, `*`, `/` and `sqrt`.

// What the distributions are made of.
pub(crate) mod arithmetic;
mod count_table;
mod gammas;
pub(crate) mod law;
pub(crate) mod normals;
mod saddle_point;
mod strips;

mod beta;
mod binomial;
mod chisquare;
mod choice;
mod exponential;
mod gamma;
pub(crate) mod integer;
mod lognormal;
mod negative_binomial;
mod normal;
mod poisson;
mod student_t;
mod uniform;
mod weibull;

/// The first is the default.
pub(crate) static DISTRIBUTIONS: &[law::Definition] = &[
    integer::DEFINITION,
    uniform::DEFINITION,
    normal::DEFINITION,
    exponential::DEFINITION,
    lognormal::DEFINITION,
    gamma::DEFINITION,
    weibull::DEFINITION,
    beta::DEFINITION,
    student_t::DEFINITION,
    chisquare::DEFINITION,
    binomial::DEFINITION,
    poisson::DEFINITION,
    negative_binomial::DEFINITION,
    choice::DEFINITION,
];
