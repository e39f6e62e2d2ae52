//! `y=f0()`: random numbers that are a pure function of their seed, in a file or in memory.
//!
//! ```
//! use f0_core::{Settings, generate_random_numbers, load_data_from_csv, save_data_to_csv};
//!
//! let values = generate_random_numbers(&Settings::parse([("seed", "42")])?)?;
//! assert_eq!(values, [135, 408, 452, 820, 585]);
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("data.csv");
//! save_data_to_csv(&values, &path)?;
//! assert_eq!(load_data_from_csv(&path)?, values);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod block;
mod cell;
mod destination;
mod distribution;
mod error;
mod format;
mod names;
mod read;
mod rounding;
mod settings;
mod stream;
mod syntax;
mod values;
mod vector;

pub use block::F0;
pub use destination::folder::{save_data_to_csv, write_folder, write_function_notation};
pub use destination::memory::{
    Column, Columns, generate_columns, generate_random_numbers, generate_table,
};
pub use destination::stream::{display_data, write_data};
pub use error::Error;
pub use read::{display_csv, load_data_from_csv};
pub use settings::checked::{Format, Settings};

/// The name and the text of each file that f0's folder for Python has beside func.py.
pub const PYTHON_FILES: [(&str, &str); 4] = [
    ("lib.py", include_str!("../python/lib.py")),
    ("main.py", include_str!("../python/main.py")),
    ("README.md", include_str!("../python/README.md")),
    (
        "requirements.txt",
        include_str!("../python/requirements.txt"),
    ),
];
