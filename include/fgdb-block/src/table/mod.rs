//! Reading and writing a data.csv, as one column or as rows.

mod column;
mod reader;
mod rows;
mod writer;

pub use column::Column;
pub use rows::Rows;

const DATA_FILE: &str = "data.csv";
const ROWS_A_REPORT: u64 = 4096;

type Error = Box<dyn std::error::Error + Send + Sync>;
