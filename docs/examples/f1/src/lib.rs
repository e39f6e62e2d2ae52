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
        let xs = call.read_column::<f64>(0)?;
        call.write_column("data", xs.map(|x| Ok(a * x? + b)))
    }
}

fgdb_block::export_block!(F1);

#[test]
fn it_computes_a_line() {
    let trial = fgdb_block::testing::Trial::of::<F1>().input("x\n1\n2\n");
    let outcome = trial.param("a", 2).param("b", 0.5).run();
    assert_eq!(outcome.text("data.csv"), "data\n2.5\n4.5\n");
}
