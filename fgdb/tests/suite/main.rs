//! Tests of the built `fgdb` and its library. They are one binary, so that they link once.

mod archive;
mod blocks;
mod execute;
mod interfaces;
mod layers;
mod plan;
mod platform;
mod python_fgdb;
mod script;
mod store;
mod support;
mod upkeep;
mod views;
mod worker;
