//! A block's result as columns in a host's memory: the extension `fgdb.values/1`.
//!
//! A block offers it by setting [`Block::VALUES`](crate::Block::VALUES):
//!
//! ```
//! use fgdb_block::values::{Buffer, ColumnInfo, Prepare, ValueType, Values};
//! use fgdb_block::{Block, Call, Manifest, Result};
//!
//! struct Primes;
//!
//! impl Block for Primes {
//!     const NOTATION: &str = "y=primes()";
//!     const VALUES: Option<Prepare> = Some(|_call| Ok(Box::new(Primes)));
//!
//!     fn manifest() -> Manifest {
//!         Manifest::new("1.0.0", "The first three primes", [])
//!     }
//!
//!     fn run(call: &Call) -> Result {
//!         Ok(std::fs::write(call.output_dir().join("data.csv"), "p\n2\n3\n5\n")?)
//!     }
//! }
//!
//! impl Values for Primes {
//!     fn columns(&self) -> Vec<ColumnInfo> {
//!         vec![ColumnInfo::new("p", ValueType::I64, 3)]
//!     }
//!
//!     fn fill(&self, _call: &Call, buffers: &mut [Buffer]) -> Result {
//!         if let [Buffer::I64(primes)] = buffers {
//!             primes.copy_from_slice(&[2, 3, 5]);
//!         }
//!         Ok(())
//!     }
//! }
//! ```

use crate::Result;
use crate::call::Call;

/// Reads a call's parameters and inputs, and computes nothing yet. The call has no output folder.
pub type Prepare = fn(&Call) -> Result<Box<dyn Values>>;

/// The columns of one call. They hold the values that reading the files of `run` would give.
pub trait Values {
    /// The same parameters must give the same columns, whatever seed is drawn.
    fn columns(&self) -> Vec<ColumnInfo>;

    /// Fills a buffer for each column. Each has that column's type and number of rows.
    fn fill(&self, call: &Call, buffers: &mut [Buffer]) -> Result;
}

/// The type of a column's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueType {
    /// Integers.
    I64,
    /// Real numbers.
    F64,
}

/// What a host must know of a column before it can have the values.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ColumnInfo {
    /// Its header.
    pub name: String,
    /// The type of its values.
    pub value_type: ValueType,
    /// The number of its values.
    pub rows: u64,
    /// Unless this is empty, each integer is the place of a label in it, from 0.
    pub labels: Vec<String>,
}

impl ColumnInfo {
    /// A column of numbers.
    pub fn new(name: &str, value_type: ValueType, rows: u64) -> Self {
        Self {
            name: name.into(),
            value_type,
            rows,
            labels: Vec::new(),
        }
    }

    /// A column of integers that stand for these labels.
    pub fn of_labels(name: &str, labels: Vec<String>, rows: u64) -> Self {
        Self {
            labels,
            ..Self::new(name, ValueType::I64, rows)
        }
    }
}

/// The host's memory for one column.
#[derive(Debug)]
pub enum Buffer<'a> {
    /// For a column of [`ValueType::I64`].
    I64(&'a mut [i64]),
    /// For a column of [`ValueType::F64`].
    F64(&'a mut [f64]),
}
