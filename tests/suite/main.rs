//! Tests of the built plugin, the contract and the stub. They are one binary, so that they link once.

mod abi;
mod f0;
mod layout;
mod stub;
