//! A block's result in this process's memory, through the extension `fgdb.values/1`.

use std::path::Path;

use fgdb_block::host::{CallObserver, Host, ValuesFns};
use fgdb_block::values::{Buffer, ColumnInfo, ValueType};

use crate::block::{NativeBlock, Params};
use crate::error::{Error, Result};

/// One column of a result.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// Its name, and any labels that its integers stand for.
    pub info: ColumnInfo,
    /// Its values.
    pub values: Array,
}

/// The values of a column.
#[derive(Clone, Debug, PartialEq)]
pub enum Array {
    /// Integers.
    I64(Vec<i64>),
    /// Real numbers.
    F64(Vec<f64>),
}

impl NativeBlock {
    /// Whether it can give its result in memory.
    pub fn offers_values(&self) -> bool {
        self.values.is_some()
    }

    /// Its result in new arrays, with no file. To know a drawn seed, get `params` from
    /// [`complete_params`](Self::complete_params).
    pub fn table(
        &self,
        inputs: &[&Path],
        params: &Params,
        observer: &dyn CallObserver,
    ) -> Result<Vec<Column>> {
        let infos = self.columns(inputs, params)?;
        // A system may grant each column by itself, and end the process once they are filled.
        let rows = infos.iter().map(|info| info.rows);
        zeros::<i64>(rows.fold(0, u64::saturating_add))?;
        let mut columns = Vec::new();
        for info in infos {
            let values = match info.value_type {
                ValueType::I64 => Array::I64(zeros(info.rows)?),
                ValueType::F64 => Array::F64(zeros(info.rows)?),
            };
            columns.push(Column { info, values });
        }
        let buffers = columns.iter_mut().map(|column| match &mut column.values {
            Array::I64(values) => Buffer::I64(values),
            Array::F64(values) => Buffer::F64(values),
        });
        self.fill(inputs, params, &mut Vec::from_iter(buffers), observer)?;
        Ok(columns)
    }

    /// The columns that these parameters would give.
    pub fn columns(&self, inputs: &[&Path], params: &Params) -> Result<Vec<ColumnInfo>> {
        let functions = self.values_for(inputs)?;
        // SAFETY: Whoever loaded the block vouched for it.
        Ok(unsafe { functions.columns(inputs, params) }?)
    }

    /// Has it fill a buffer of your own for each of its [`columns`](Self::columns).
    pub fn fill(
        &self,
        inputs: &[&Path],
        params: &Params,
        buffers: &mut [Buffer],
        observer: &dyn CallObserver,
    ) -> Result {
        let functions = self.values_for(inputs)?;
        // SAFETY: Whoever loaded the block vouched for it.
        Ok(unsafe { functions.fill(inputs, params, buffers, Host::Full(observer)) }?)
    }

    fn values_for(&self, inputs: &[&Path]) -> Result<ValuesFns> {
        self.require_input_count(inputs.len())?;
        let message = || format!("`{}` gives no values in memory", self.notation());
        self.values.ok_or_else(|| Error::new(message()))
    }
}

fn zeros<T: bytemuck::Zeroable>(rows: u64) -> Result<Vec<T>> {
    let rows = usize::try_from(rows).unwrap_or(usize::MAX);
    bytemuck::allocation::try_zeroed_vec(rows)
        .map_err(|()| Error::new("the result is too large to hold in memory"))
}
