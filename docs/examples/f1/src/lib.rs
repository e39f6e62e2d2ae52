//! The block `y=f1(x)` computes a·x+b for each value in x's data.csv.
#![forbid(unsafe_code)]

use fgdb_block::{Block, Call, Manifest, Parameter, Result};

struct F1;

impl Block for F1 {
    const NOTATION: &str = "y=f1(x)";

    fn manifest() -> Manifest {
        let a = Parameter::number("a", "The slope").default(1);
        let b = Parameter::number("b", "The intercept").default(0);
        Manifest::new(env!("CARGO_PKG_VERSION"), "Computes a*x+b", [a, b])
    }

    fn run(call: &Call) -> Result {
        let a: f64 = call.params().get("a")?;
        let b: f64 = call.params().get("b")?;

        let input = call.inputs()[0].join("data.csv");
        let input_size = match input.metadata() {
            Ok(metadata) => metadata.len(),
            Err(error) => return Err(format!("x has no data.csv: {error}").into()),
        };
        let mut reader = csv::Reader::from_path(input)?;
        let header = reader.headers()?;
        // A first line that is a number is a value, so the header is missing.
        if header.len() != 1 || header[0].trim().parse::<f64>().is_ok() {
            return Err("x's data.csv must be one column, under a header".into());
        }

        let mut writer = csv::Writer::from_path(call.output_dir().join("data.csv"))?;
        writer.write_record(["data"])?;
        for row in reader.records() {
            let row = row?;
            let bytes_read = row.position().map_or(0, |position| position.byte());
            // This also stops the run once the host has cancelled it.
            call.progress(bytes_read, input_size)?;
            let cell = &row[0];
            let Ok(x) = cell.trim().parse::<f64>() else {
                return Err(format!("{cell:?} is not a number").into());
            };
            let y = a * x + b;
            writer.write_record([y.to_string()])?;
        }
        writer.flush()?;
        Ok(())
    }
}

fgdb_block::export_block!(F1);
