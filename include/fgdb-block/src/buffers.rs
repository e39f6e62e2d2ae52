//! Columns and buffers as they cross the ABI, in both directions.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};
use std::{ptr, slice};

use crate::Result;
use crate::abi::{FGDB_TYPE_F64, FGDB_TYPE_I64, FgdbBuffer, FgdbColumn};
use crate::call::c_string;
use crate::values::{Buffer, ColumnInfo, ValueType};

const VALUE_BYTES: usize = 8;

fn code_of(value_type: ValueType) -> i32 {
    match value_type {
        ValueType::I64 => FGDB_TYPE_I64,
        ValueType::F64 => FGDB_TYPE_F64,
    }
}

/// Lends the column to `receiver`.
pub(crate) fn lend_column(column: &ColumnInfo, receiver: impl FnOnce(&FgdbColumn)) {
    let name = c_string(&column.name);
    let labels = Vec::from_iter(column.labels.iter().map(|label| c_string(label)));
    let pointers = Vec::from_iter(labels.iter().map(|label| label.as_ptr()));
    receiver(&FgdbColumn {
        name: name.as_ptr(),
        labels: pointers.as_ptr(),
        label_count: pointers.len(),
        rows: column.rows,
        value_type: code_of(column.value_type),
    });
}

/// A host's own copy of a column that a block has lent to it.
///
/// # Safety
/// `column` must be NULL, or as the header describes it. Its strings may be NULL.
pub(crate) unsafe fn copy_column(column: *const FgdbColumn) -> Result<ColumnInfo> {
    let text = |pointer: *const c_char| -> Result<String> {
        if pointer.is_null() {
            return Err("a column has NULL for a name or a label".into());
        }
        // SAFETY: The caller promises a C string.
        let text = unsafe { CStr::from_ptr(pointer) }.to_str();
        Ok(text.map_err(|_| "a name or a label is not UTF-8")?.into())
    };
    // SAFETY: The caller promises NULL or a column.
    let column = unsafe { column.as_ref() }.ok_or("a column is NULL")?;
    let name = text(column.name)?;
    let value_type = match (column.value_type, column.label_count) {
        (FGDB_TYPE_I64, _) => ValueType::I64,
        (FGDB_TYPE_F64, 0) => ValueType::F64,
        (other, _) => return Err(format!("the column `{name}` cannot have type {other}").into()),
    };
    let mut info = ColumnInfo::new(&name, value_type, column.rows);
    if column.label_count > 0 && column.labels.is_null() {
        return Err(format!("the column `{name}` has NULL for its labels").into());
    }
    for index in 0..column.label_count {
        // SAFETY: The column has that many labels.
        info.labels
            .push(text(unsafe { *column.labels.add(index) })?);
    }
    Ok(info)
}

pub(crate) fn lend_buffer(buffer: &mut Buffer) -> FgdbBuffer {
    let (data, rows, value_type) = match buffer {
        Buffer::I64(values) => (values.as_mut_ptr().cast(), values.len(), FGDB_TYPE_I64),
        Buffer::F64(values) => (values.as_mut_ptr().cast(), values.len(), FGDB_TYPE_F64),
    };
    FgdbBuffer {
        data,
        rows,
        value_type,
    }
}

/// The host's buffers as slices, if each fits its column and no two overlap.
///
/// # Safety
/// Each buffer's `data` must be NULL, or lead to `rows` values that nothing else uses meanwhile.
pub(crate) unsafe fn borrow_buffers<'a>(
    buffers: &[FgdbBuffer],
    columns: &[ColumnInfo],
) -> Result<Vec<Buffer<'a>>> {
    let (given, needed) = (buffers.len(), columns.len());
    if given != needed {
        return Err(format!("the host gave {given} buffer(s) for {needed} column(s)").into());
    }
    let mut extents = Vec::new();
    for (buffer, column) in buffers.iter().zip(columns) {
        if let Some(fault) = fault_of(buffer, column) {
            return Err(format!("the buffer for `{}` {fault}", column.name).into());
        }
        let start = buffer.data.addr();
        extents.push((start, start.saturating_add(buffer.rows * VALUE_BYTES)));
    }
    extents.retain(|(start, end)| start < end);
    extents.sort_unstable();
    if extents
        .array_windows()
        .any(|[(_, end), (next, _)]| end > next)
    {
        return Err("two of the host's buffers overlap".into());
    }
    let slices = buffers.iter().map(|buffer| {
        let data = if buffer.rows == 0 {
            ptr::dangling_mut()
        } else {
            buffer.data.cast::<i64>()
        };
        // SAFETY: The caller promises the memory, which is aligned and overlaps no other buffer.
        unsafe {
            match buffer.value_type {
                FGDB_TYPE_I64 => Buffer::I64(slice::from_raw_parts_mut(data, buffer.rows)),
                _ => Buffer::F64(slice::from_raw_parts_mut(data.cast(), buffer.rows)),
            }
        }
    });
    Ok(slices.collect())
}

fn fault_of(buffer: &FgdbBuffer, column: &ColumnInfo) -> Option<String> {
    let (given, needed) = (buffer.value_type, code_of(column.value_type));
    if given != needed {
        Some(format!("has type {given}, and the column has {needed}"))
    } else if buffer.rows as u64 != column.rows {
        let (given, needed) = (buffer.rows, column.rows);
        Some(format!("has {given} row(s), and the column has {needed}"))
    } else if buffer.rows > isize::MAX as usize / VALUE_BYTES {
        Some("is larger than any memory".into())
    } else if buffer.rows > 0 && buffer.data.is_null() {
        Some("is NULL".into())
    } else if !buffer.data.cast::<f64>().is_aligned() {
        Some("is not aligned for values of 8 bytes".into())
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_buffer_is_refused_with_its_cause() {
        let columns = ["a", "b"].map(|name| ColumnInfo::new(name, ValueType::I64, 2));
        let mut memory = [0_i64; 5];
        let start = memory.as_mut_ptr();
        let at = |bytes| start.wrapping_byte_add(bytes);
        let buffer = |data: *mut i64, rows, value_type| FgdbBuffer {
            data: data.cast(),
            rows,
            value_type,
        };
        let borrow = |second: Option<FgdbBuffer>| {
            let buffers =
                Vec::from_iter([buffer(start, 2, FGDB_TYPE_I64)].into_iter().chain(second));
            // SAFETY: Each buffer is NULL, or lies in `memory`.
            unsafe { borrow_buffers(&buffers, &columns) }.map(|slices| slices.len())
        };
        assert_eq!(borrow(Some(buffer(at(16), 2, FGDB_TYPE_I64))).unwrap(), 2);
        for (second, cause) in [
            (None, "1 buffer(s) for 2 column(s)"),
            (Some(buffer(at(16), 1, FGDB_TYPE_I64)), "`b` has 1 row(s)"),
            (Some(buffer(at(16), 2, FGDB_TYPE_F64)), "`b` has type 2"),
            (Some(buffer(at(17), 2, FGDB_TYPE_I64)), "is not aligned"),
            (Some(buffer(at(8), 2, FGDB_TYPE_I64)), "overlap"),
            (Some(buffer(ptr::null_mut(), 2, FGDB_TYPE_I64)), "is NULL"),
        ] {
            let error = borrow(second).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
