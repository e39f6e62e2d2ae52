//! The raw tables of ABI version 1, from which `fgdb_block.h` is generated.
//!
//! These structs are frozen, down to their field names: the ABI grows through `get_extension`.
//! Strings are UTF-8 and end in NUL. No memory changes owner.

use std::ffi::{CStr, c_char, c_void};

use abi_stable::StableAbi;

/// A host refuses a block of any other major version.
pub const FGDB_ABI_MAJOR: u16 = 1;
/// A host accepts every minor version.
pub const FGDB_ABI_MINOR: u16 = 0;

/// Log level: detail that a host may drop.
pub const FGDB_LOG_DEBUG: i32 = 0;
/// Log level: ordinary news.
pub const FGDB_LOG_INFO: i32 = 1;
/// Log level: the run goes on, but the user should look.
pub const FGDB_LOG_WARNING: i32 = 2;
/// Log level: something failed. Only the status that `run` returns fails the run.
pub const FGDB_LOG_ERROR: i32 = 3;

/// The name of the one function that a block exports.
pub const FGDB_ENTRY_SYMBOL: &CStr = c"fgdb_function_block_v1";
/// The id under which a block offers [`FgdbValidate`].
pub const FGDB_EXT_VALIDATE: &CStr = c"fgdb.validate/1";
/// The id under which a block offers [`FgdbValues`].
pub const FGDB_EXT_VALUES: &CStr = c"fgdb.values/1";

/// Type of a column: `int64_t`.
pub const FGDB_TYPE_I64: i32 = 1;
/// Type of a column: `double`.
pub const FGDB_TYPE_F64: i32 = 2;

/// What a host offers to a running block. Each callback may be NULL. A block
/// calls them only during `run`, and only on the thread that called `run`.
#[repr(C)]
#[derive(StableAbi)]
pub struct FgdbHost {
    /// The size of this struct as the host knows it: a minimum, never compared for equality.
    pub struct_size: u32,
    /// The host's own; pass it as the first argument of each callback.
    pub ctx: *mut c_void,
    /// Logs one message at an FGDB_LOG_* level. The message is borrowed for the call.
    pub log: Option<unsafe extern "C" fn(ctx: *mut c_void, level: i32, message: *const c_char)>,
    /// Reports that `done` of `total` units of work are finished.
    pub progress: Option<unsafe extern "C" fn(ctx: *mut c_void, done: u64, total: u64)>,
    /// Not 0 once the host wants the run to stop. `run` then returns soon, with a failure.
    pub cancelled: Option<unsafe extern "C" fn(ctx: *mut c_void) -> i32>,
    /// Says why the run is about to fail. The host copies the message; the last one wins.
    pub set_error: Option<unsafe extern "C" fn(ctx: *mut c_void, message: *const c_char)>,
    /// The host's extension of that id, valid during `run`, or NULL if it is not offered.
    pub get_extension:
        Option<unsafe extern "C" fn(ctx: *mut c_void, id: *const c_char) -> *const c_void>,
}

/// One named argument. Values of every type are text, so C needs no JSON parser.
#[repr(C)]
#[derive(StableAbi)]
pub struct FgdbParam {
    /// A name from the manifest. A block fails the run on a name that it does not know.
    pub name: *const c_char,
    /// The value as the user wrote it. A block fails the run on a value that it cannot use.
    pub value: *const c_char,
}

/// One call of a block. It, and all that it points to, is borrowed for the call.
#[repr(C)]
#[derive(StableAbi)]
pub struct FgdbRequest {
    /// The size of this struct as the host knows it: a minimum, never compared for equality.
    pub struct_size: u32,
    /// The existing folder in which to write at least one file. A `system.json` there is the host's.
    pub output_dir: *const c_char,
    /// The input folders, in the operation's order. A block changes nothing in them.
    /// May be NULL when `input_count` is 0.
    pub inputs: *const *const c_char,
    /// As many as `describe` names.
    pub input_count: usize,
    /// The parameters that were given; the block supplies its own defaults.
    /// May be NULL when `param_count` is 0.
    pub params: *const FgdbParam,
    /// The number of `params`.
    pub param_count: usize,
    /// May be NULL.
    pub host: *const FgdbHost,
}

/// A block's table. It is static, like the strings that it returns, and is valid while
/// its library is loaded. Only `get_extension` may be NULL. Any thread may call any function.
#[repr(C)]
#[derive(StableAbi)]
pub struct FunctionBlock {
    /// The size of this struct as the block knows it: a minimum, never compared for equality.
    pub struct_size: u32,
    /// FGDB_ABI_MAJOR.
    pub abi_major: u16,
    /// FGDB_ABI_MINOR.
    pub abi_minor: u16,
    /// The notation `out=name(a,b)`, which names the block and fixes its number of inputs.
    pub describe: Option<unsafe extern "C" fn() -> *const c_char>,
    /// JSON: `{version, summary, parameters: [{name, type, help, default?, min?, max?,
    /// choices?, aliases?}]}`. The types are `integer`, `number` and `string`; a host passes
    /// a value of any other type on as text. Every value is written as a string, and unknown
    /// keys are ignored. Where `seed` is declared and the user gives none, a recording host
    /// draws one.
    pub manifest: Option<unsafe extern "C" fn() -> *const c_char>,
    /// Computes the result; 0 is success. It may be called from several threads at once.
    /// It leaves no thread running, and lets no panic or exception out.
    pub run: Option<unsafe extern "C" fn(request: *const FgdbRequest) -> i32>,
    /// The block's static extension of that id, or NULL if it is not offered.
    pub get_extension: Option<unsafe extern "C" fn(id: *const c_char) -> *const c_void>,
}

/// The optional block extension FGDB_EXT_VALIDATE. With it a host refuses, before anything
/// runs, parameters that the manifest cannot rule out, such as a minimum above a maximum.
#[repr(C)]
pub struct FgdbValidate {
    /// The size of this struct as the block knows it: a minimum, never compared for equality.
    pub struct_size: u32,
    /// Returns 0 if `run` would accept the request's parameters, under the rules of `run`.
    /// It reads only `params` and `host`, and writes no file. Never NULL.
    pub validate: Option<unsafe extern "C" fn(request: *const FgdbRequest) -> i32>,
}

/// One column of a result. It, and all that it points to, is borrowed for the callback.
#[repr(C)]
pub struct FgdbColumn {
    /// Its header.
    pub name: *const c_char,
    /// If there are any, each integer is the place of a label here, from 0.
    /// May be NULL when `label_count` is 0.
    pub labels: *const *const c_char,
    /// The number of `labels`, which is 0 for a column of numbers.
    pub label_count: usize,
    /// An FGDB_TYPE_* value.
    pub value_type: i32,
    /// The number of its values.
    pub rows: u64,
}

/// A host's callback, which gets each column in turn.
pub type FgdbOnColumn = Option<unsafe extern "C" fn(ctx: *mut c_void, column: *const FgdbColumn)>;

/// The host's memory for one column.
#[repr(C)]
pub struct FgdbBuffer {
    /// Room for `rows` values, aligned for their type. It overlaps no other buffer.
    pub data: *mut c_void,
    /// The `rows` of the column.
    pub rows: usize,
    /// The `value_type` of the column.
    pub value_type: i32,
}

/// The optional block extension FGDB_EXT_VALUES. It gives the values that reading the files of
/// `run` would give, and writes no file. Both functions keep the rules of `run`, and ignore
/// `output_dir`. Neither is NULL. To know the seed, pass one.
#[repr(C)]
pub struct FgdbValues {
    /// The size of this struct as the block knows it: a minimum, never compared for equality.
    pub struct_size: u32,
    /// Calls `on_column` with `ctx` for each column that the request would give; 0 is success.
    pub columns: Option<
        unsafe extern "C" fn(
            request: *const FgdbRequest,
            on_column: FgdbOnColumn,
            ctx: *mut c_void,
        ) -> i32,
    >,
    /// Fills one buffer for each of those columns; 0 is success. It fails if the number of
    /// buffers, a type or a number of rows is wrong. After a failure the buffers hold no result.
    pub fill: Option<
        unsafe extern "C" fn(
            request: *const FgdbRequest,
            buffers: *const FgdbBuffer,
            buffer_count: usize,
        ) -> i32,
    >,
}

// The layout of version 1, counted in pointers. The build fails if a field is added or moved.
const _: () = {
    use std::mem::offset_of;

    /// Asserts that the fields follow each other, one pointer apart, and end the struct.
    macro_rules! frozen {
        ($name:ident after $lead:expr; $($field:ident)*) => {
            let mut offset = $lead;
            $(
                assert!(offset_of!($name, $field) == offset);
                offset += size_of::<usize>();
            )*
            assert!(size_of::<$name>() == offset);
        };
    }
    frozen!(FgdbHost after 0; struct_size ctx log progress cancelled set_error get_extension);
    frozen!(FgdbParam after 0; name value);
    frozen!(FgdbRequest after 0; struct_size output_dir inputs input_count params param_count host);
    frozen!(FunctionBlock after 8; describe manifest run get_extension);
    frozen!(FgdbValidate after 0; struct_size validate);
    frozen!(FgdbBuffer after 0; data rows value_type);
    frozen!(FgdbValues after 0; struct_size columns fill);
    assert!(offset_of!(FgdbColumn, rows) == 4 * size_of::<usize>());
    assert!(offset_of!(FunctionBlock, abi_major) == 4);
    assert!(offset_of!(FunctionBlock, abi_minor) == 6);
};
