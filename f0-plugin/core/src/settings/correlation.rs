//! The parameter `correlation`, as the Cholesky factor of its matrix.

use fgdb_block::ParameterError;

use crate::syntax;

/// A column must keep this much variance of its own. Less could be rounding in a singular matrix.
const LEAST_OWN_VARIANCE: f64 = 1e-12;

#[derive(Clone, Debug, Default)]
pub(crate) struct Correlation {
    /// For each normal column, the weights of the columns up to and including itself. A row does
    /// not depend on those after it. Without a correlation there are no rows.
    pub(crate) weights: Vec<Vec<f64>>,
}

impl Correlation {
    /// `names` are those of the normal columns.
    pub(super) fn read(text: &str, names: &[&str]) -> Result<Self, ParameterError> {
        let refusal = |problem| Err(ParameterError::new("correlation", problem));
        let given = syntax::numbers("correlation", text)?;
        let count = names.len();
        if count < 2 {
            return refusal(format!("needs at least 2 normal columns, not {count}"));
        }
        let pairs = count * (count - 1) / 2;
        if given.len() != 1 && given.len() != pairs {
            let given = given.len();
            return refusal(format!(
                "has {given} numbers, and {count} normal columns have {pairs} pair(s)"
            ));
        }
        if let Some(outside) = given.iter().find(|number| number.abs() > 1.0) {
            return refusal(format!("has {outside:?}, which is not between -1 and 1"));
        }

        let mut of_pairs = given.iter().cycle();
        let mut weights: Vec<Vec<f64>> = Vec::new();
        for name in names {
            let mut row = Vec::new();
            for (earlier, &correlation) in weights.iter().zip(&mut of_pairs) {
                row.push(less_products(correlation, &row, earlier) / earlier[row.len()]);
            }
            let own_variance = less_products(1.0, &row, &row);
            if own_variance < LEAST_OWN_VARIANCE {
                return refusal(format!(
                    "is not positive definite, from the column `{name}` on"
                ));
            }
            row.push(own_variance.sqrt());
            weights.push(row);
        }
        Ok(Self { weights })
    }
}

/// Takes the product of each pair from `start`, in turn.
fn less_products(start: f64, a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).fold(start, |rest, (a, b)| rest - a * b)
}
