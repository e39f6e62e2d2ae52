//! `y=f1(x)`: a·x+b for each value in x's data.csv.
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
        let (a, b): (f64, f64) = (call.params().get("a")?, call.params().get("b")?);
        let input = call.inputs()[0].join("data.csv");
        let size = input
            .metadata()
            .map_err(|error| format!("x has no data.csv: {error}"))?
            .len();
        let mut reader = csv::Reader::from_path(input)?;
        let header = reader.headers()?;
        if header.len() != 1 || header[0].trim().parse::<f64>().is_ok() {
            return Err("x's data.csv must be one column, under a header".into());
        }
        let mut writer = csv::Writer::from_path(call.output_dir().join("data.csv"))?;
        writer.write_record(["data"])?;
        for row in reader.records() {
            let row = row?;
            // This also stops the run once the host has cancelled it.
            call.progress(row.position().map_or(0, |position| position.byte()), size)?;
            let x: f64 = row[0]
                .trim()
                .parse()
                .map_err(|_| format!("{:?} is not a number", &row[0]))?;
            writer.write_record([(a * x + b).to_string()])?;
        }
        Ok(writer.flush()?)
    }
}

fgdb_block::export_block!(F1);
