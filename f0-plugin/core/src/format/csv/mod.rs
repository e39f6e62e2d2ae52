//! CSV. Each writer of numbers has no branch that depends on a value's digits or sign, since in
//! random data such a branch would often be mispredicted.

mod digits;
mod estimate;
mod fixed;
mod integer;
mod large;
mod line_table;
pub(crate) mod numbers;
mod powers_of_ten;
mod schubfach;
mod shortest;
pub(crate) mod table;
