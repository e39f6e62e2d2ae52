//! What programs use: JSON, MCP, and the Rust and Python libraries.

mod json;
mod mcp;
pub(crate) mod python_load;
mod python_values;
pub(crate) mod rust_library;
mod stub;
