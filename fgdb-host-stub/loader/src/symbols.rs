//! The names of a library's functions, for the report of a crash.

use std::fs::File;
use std::path::Path;

use fgdb_block::abi::FGDB_ENTRY_SYMBOL;
use object::{
    BinaryFormat, Object, ObjectSection, ObjectSymbol, ReadCache, SectionKind, SymbolKind,
};

/// The symbols of the library's functions that hold these addresses, in order. Each address is
/// counted from [`Library::entry_address`](crate::Library::entry_address), so it may be another
/// process's. One that is in another library, or has no symbol, is left out.
pub fn functions_at(library: &Path, offsets: &[i64]) -> Vec<String> {
    let Ok(bytes) = File::open(library).map(ReadCache::new) else {
        return Vec::new();
    };
    let Ok(image) = object::File::parse(&bytes) else {
        return Vec::new();
    };
    let prefix = if image.format() == BinaryFormat::MachO {
        "_"
    } else {
        ""
    };
    let mut functions = Vec::new();
    for symbol in image.symbols() {
        if symbol.kind() == SymbolKind::Text
            && let Ok(name) = symbol.name()
        {
            functions.push((symbol.address(), name.strip_prefix(prefix).unwrap_or(name)));
        }
    }
    functions.sort_unstable();
    let is_entry = |name: &str| name.as_bytes() == FGDB_ENTRY_SYMBOL.to_bytes();
    let Some(&(entry, _)) = functions.iter().find(|(_, name)| is_entry(name)) else {
        return Vec::new();
    };

    let is_code = |address: u64| {
        let mut sections = image.sections();
        sections.any(|section| {
            let range = section.address()..section.address() + section.size();
            section.kind() == SectionKind::Text && range.contains(&address)
        })
    };
    let mut names = Vec::new();
    for &offset in offsets {
        let address = entry.wrapping_add_signed(offset);
        let before = &functions[..functions.partition_point(|&(start, _)| start <= address)];
        // Only ELF gives sizes. A stripped library may keep the entry symbol, and no other.
        if let Some(&(_, name)) = before.last()
            && is_code(address)
            && !is_entry(name)
        {
            names.push(name.into());
        }
    }
    names
}
