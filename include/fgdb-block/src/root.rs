//! The `abi_stable` root module, whose one field points at the block's table.
#![allow(unsafe_code, missing_docs)]

use abi_stable::StableAbi;
use abi_stable::library::{CheckTypeLayout, LibHeader, RootModule, RootModuleResult};
use abi_stable::prefix_type::{PrefixRefTrait, PrefixTypeTrait};
use abi_stable::sabi_types::VersionStrings;
use abi_stable::std_types::ROk;

use crate::abi::FunctionBlock;

#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(
    prefix_ref = RootRef,
    prefix_ref_docs = "The `abi_stable` root module of a Rust block. Loading it checks the table's layout."
)))]
pub struct Root {
    #[sabi(last_prefix_field)]
    pub table: &'static FunctionBlock,
}

impl RootModule for RootRef {
    abi_stable::declare_root_module_statics! {RootRef}
    const BASE_NAME: &'static str = "fgdb_block";
    const NAME: &'static str = "fgdb_block";
    const VERSION_STRINGS: VersionStrings = abi_stable::package_version_strings!();
}

pub fn root_module(table: &'static FunctionBlock) -> RootModuleResult {
    let root = Root { table }.leak_into_prefix();
    // SAFETY: This only erases the type, which `lib_header` records for the loader to check.
    ROk(unsafe { root.to_prefix_ref().cast() })
}

pub const fn lib_header(root: extern "C" fn() -> RootModuleResult) -> LibHeader {
    // SAFETY: The only caller is `export_block!`, whose function returns the `RootRef` that
    // `root_module` makes.
    unsafe { LibHeader::from_constructor::<RootRef>(root, CheckTypeLayout::Yes) }
}
