//! A block's table, checked before anything in it is called.

use std::ffi::{CStr, c_char, c_void};

use fgdb_block::Manifest;
use fgdb_block::abi::{
    FGDB_ABI_MAJOR, FGDB_EXT_VALIDATE, FGDB_EXT_VALUES, FgdbValidate, FgdbValues, FunctionBlock,
};
use fgdb_block::host::{Notation, RunFn, ValuesFns, sized};

use crate::error::{Error, Result};

type TextFn = unsafe extern "C" fn() -> *const c_char;
type ExtensionFn = unsafe extern "C" fn(id: *const c_char) -> *const c_void;

/// A block's table that has every function of the contract.
pub struct Table {
    describe: TextFn,
    manifest: TextFn,
    pub(super) run: RunFn,
    get_extension: Option<ExtensionFn>,
}

/// # Safety
/// `table` must lead to a block's table, of any version.
pub(super) unsafe fn check_version(table: *const FunctionBlock) -> Result {
    // SAFETY: Every version of the table starts with its size and its version.
    let major = unsafe { (&raw const (*table).abi_major).read() };
    if major != FGDB_ABI_MAJOR {
        let message =
            format!("it has ABI major version {major}, and this host loads {FGDB_ABI_MAJOR}");
        return Err(Error::new(message));
    }
    Ok(())
}

impl Table {
    /// # Safety
    /// `table` must lead to a static table whose functions keep the contract.
    pub(super) unsafe fn new(table: *const FunctionBlock) -> Result<Self> {
        // SAFETY: The caller promises a table, and a table starts with its size.
        let table = unsafe { whole(table, "table") }?;
        let null = |name| Error::new(format!("`{name}` in its table is NULL"));
        Ok(Self {
            describe: table.describe.ok_or_else(|| null("describe"))?,
            manifest: table.manifest.ok_or_else(|| null("manifest"))?,
            run: table.run.ok_or_else(|| null("run"))?,
            get_extension: table.get_extension,
        })
    }

    /// What `describe` returns, such as `y=f0()`.
    pub fn notation(&self) -> Result<&'static str> {
        // SAFETY: By the contract, `describe` returns NULL or a static C string.
        unsafe { static_text((self.describe)(), "describe") }
    }

    /// The number of inputs in the notation. It fails if that is malformed.
    pub fn input_count(&self) -> Result<usize> {
        let text = self.notation()?;
        let Some(notation) = Notation::parse(text) else {
            let message = format!("its `describe` is {text:?}, not of the form `y=name(a,b)`");
            return Err(Error::new(message));
        };
        Ok(notation.inputs.len())
    }

    /// The block's version and parameters.
    pub fn manifest(&self) -> Result<Manifest> {
        Manifest::from_json(self.manifest_json()?)
            .map_err(|error| Error::new(format!("its manifest is malformed: {error}")))
    }

    /// The manifest as the block gives it, with any keys that a host ignores.
    pub fn manifest_json(&self) -> Result<&'static str> {
        // SAFETY: By the contract, `manifest` returns NULL or a static C string.
        unsafe { static_text((self.manifest)(), "manifest") }
    }

    /// Fails if the block offers an extension that is cut short.
    pub fn check_extensions(&self) -> Result {
        self.validate()?;
        self.values()?;
        Ok(())
    }

    /// The function of the extension `fgdb.validate/1`, if the block offers it.
    pub(super) fn validate(&self) -> Result<Option<RunFn>> {
        // SAFETY: By the contract, this id gives an `FgdbValidate`.
        let extension =
            unsafe { self.extension::<FgdbValidate>(FGDB_EXT_VALIDATE, "FgdbValidate") }?;
        Ok(extension.and_then(|extension| extension.validate))
    }

    /// The functions of the extension `fgdb.values/1`, if the block offers it.
    pub(super) fn values(&self) -> Result<Option<ValuesFns>> {
        // SAFETY: By the contract, this id gives an `FgdbValues`.
        let extension = unsafe { self.extension::<FgdbValues>(FGDB_EXT_VALUES, "FgdbValues") }?;
        let null = || Error::new("a function in its FgdbValues is NULL");
        let functions = extension.map(|extension| ValuesFns::of(extension).ok_or_else(null));
        functions.transpose()
    }

    /// # Safety
    /// The id must be that of a static `S`, which starts with its size.
    unsafe fn extension<S>(&self, id: &CStr, what: &str) -> Result<Option<&'static S>> {
        let Some(get_extension) = self.get_extension else {
            return Ok(None);
        };
        // SAFETY: The id is a C string.
        let extension = unsafe { get_extension(id.as_ptr()) };
        if extension.is_null() {
            return Ok(None);
        }
        // SAFETY: The caller promises such a struct.
        unsafe { whole(extension.cast(), what) }.map(Some)
    }
}

/// The struct, unless its `struct_size` says that it is shorter than ours.
///
/// # Safety
/// `pointer` must lead to a static struct that starts with its true size as a `u32`.
unsafe fn whole<S>(pointer: *const S, what: &str) -> Result<&'static S> {
    // SAFETY: The caller promises such a struct.
    if let Some(whole) = unsafe { sized(pointer) } {
        return Ok(whole);
    }
    // SAFETY: The caller promises that the struct starts with its size.
    let size = unsafe { pointer.cast::<u32>().read() };
    let least = size_of::<S>();
    let message = format!("its {what}'s struct_size is {size}, below the {least} of ABI 1");
    Err(Error::new(message))
}

/// # Safety
/// `pointer` must be NULL or a static C string.
unsafe fn static_text(pointer: *const c_char, function: &str) -> Result<&'static str> {
    if pointer.is_null() {
        return Err(Error::new(format!("its `{function}` returned NULL")));
    }
    // SAFETY: The caller promises a static C string.
    let text = unsafe { CStr::from_ptr(pointer) }.to_str();
    text.map_err(|_| Error::new(format!("its `{function}` is not UTF-8")))
}

#[cfg(test)]
mod tests {
    use std::ptr;

    use fgdb_block::abi::FgdbRequest;

    use super::*;

    extern "C" fn notation() -> *const c_char {
        c"y=f(a,b)".as_ptr()
    }

    extern "C" fn words() -> *const c_char {
        c"just words".as_ptr()
    }

    extern "C" fn no_text() -> *const c_char {
        ptr::null()
    }

    extern "C" fn not_utf8() -> *const c_char {
        c"y=\x82\xa0()".as_ptr()
    }

    extern "C" fn run(_: *const FgdbRequest) -> i32 {
        0
    }

    extern "C" fn short_extension(_: *const c_char) -> *const c_void {
        static STRUCT_SIZE: u32 = 4;
        ptr::from_ref(&STRUCT_SIZE).cast()
    }

    /// Checks a sound table after this change, as far as its notation and its extensions.
    fn inputs_after(change: impl FnOnce(&mut FunctionBlock)) -> Result<usize> {
        let raw = Box::leak(Box::new(FunctionBlock {
            struct_size: size_of::<FunctionBlock>() as u32,
            abi_major: FGDB_ABI_MAJOR,
            abi_minor: 0,
            describe: Some(notation),
            manifest: Some(words),
            run: Some(run),
            get_extension: None,
        }));
        change(raw);
        // SAFETY: The table is never freed, and its functions return NULL or what is static.
        let table = unsafe { check_version(raw).and_then(|()| Table::new(raw)) }?;
        table.check_extensions()?;
        table.input_count()
    }

    #[test]
    fn a_longer_table_of_a_later_minor_version_is_taken() {
        let inputs = inputs_after(|table| {
            table.abi_minor = 9;
            table.struct_size += 8;
        });
        assert_eq!(inputs.unwrap(), 2);
    }

    #[test]
    fn a_broken_table_is_refused_with_its_cause() {
        type Change = fn(&mut FunctionBlock);
        let cases: [(Change, &str); 9] = [
            (|table| table.abi_major = 2, "ABI major version 2"),
            (|table| table.struct_size = 8, "struct_size is 8"),
            (|table| table.run = None, "`run` in its table is NULL"),
            (|table| table.describe = None, "`describe` in its table"),
            (|table| table.manifest = None, "`manifest` in its table"),
            (|table| table.describe = Some(no_text), "returned NULL"),
            (|table| table.describe = Some(not_utf8), "is not UTF-8"),
            (|table| table.describe = Some(words), "is \"just words\""),
            (
                |table| table.get_extension = Some(short_extension),
                "FgdbValidate's struct_size is 4",
            ),
        ];
        for (change, cause) in cases {
            let error = inputs_after(change).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
