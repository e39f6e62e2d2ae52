//! Tests the built library, as a host loads it.

#[test]
fn the_library_computes_a_line() {
    let trial = fgdb_loader::built_block().trial().input("x\n1\n2\n");
    let outcome = trial.param("a", 2).run();
    assert_eq!(outcome.text("data.csv"), "data\n2\n4\n");
}
