//! What the tests run: the products, and the blocks of the plugin's tests.

use std::path::PathBuf;

pub(crate) use fgdb_tests::build::{fixture as plugin_fixture, *};

pub(crate) fn fixture(path: &str) -> PathBuf {
    repo("fgdb/tests/fixtures").join(path)
}
