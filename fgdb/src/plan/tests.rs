//! Plans are made on an empty store, with functions that are scripts. So no process starts.

use std::cell::RefCell;
use std::fs;
use std::path::PathBuf;

use fgdb_store::{Result, Store};

use crate::config::{Config, RunOptions};
use crate::observer::Observer;
use crate::plan::Plan;
use crate::plan::planner::plan;
use crate::plan::syntax::operations::Operations;
use crate::worker::supervise::Supervisor;

/// The name and the block.json of each function.
const FUNCTIONS: [(&str, &str); 3] = [
    ("any", "{}"),
    ("total", r#"{"notation": "y=total(x)"}"#),
    (
        "f0",
        r#"{"notation": "y=f0()", "parameters": [{"name": "n", "type": "integer", "default": 5},
            {"name": "seed", "type": "integer", "min": 0, "max": 18446744073709551615}]}"#,
    ),
];

#[derive(Default)]
struct Warnings(RefCell<Vec<String>>);

impl Observer for Warnings {
    fn warning(&self, message: &str) {
        self.0.borrow_mut().push(message.into());
    }
}

/// Plans the text, and gives the plan and the warnings to `look`.
fn with_plan<T>(text: &str, look: impl FnOnce(&Plan, Vec<String>) -> T) -> Result<T> {
    let operations = Operations::read("-e", text.as_bytes())?;
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("store");
    Store::init(&root)?;
    let mut options = RunOptions::default();
    for (name, declaration) in FUNCTIONS {
        let source = folder.path().join(name);
        fs::create_dir(&source).unwrap();
        fs::write(source.join("func.py"), "").unwrap();
        fs::write(source.join("block.json"), declaration).unwrap();
        options.functions.push(source);
    }
    let opened = Store::open(&root, None)?;
    let store = opened.latest()?;
    let config = Config::new(PathBuf::new(), Vec::new(), folder.path().into());
    let warnings = Warnings::default();
    let supervisor = Supervisor::new(&config, &warnings);
    let plan = plan(store, &operations, &options, supervisor)?;
    Ok(look(&plan, warnings.0.take()))
}

/// The steps of the last line.
fn steps(text: &str) -> Vec<String> {
    let notations = |plan: &Plan, _| {
        let step_ids = plan.lines.last().unwrap().steps.clone();
        step_ids.map(|id| plan.step(id).notation()).collect()
    };
    with_plan(text, notations).unwrap()
}

#[test]
fn a_sweep_makes_every_combination_with_the_last_index_fastest() {
    assert_eq!(
        steps("x[n,seed]=f0(seed=[7..8], n=[10, 2])"),
        [
            "x[10,7]=f0(n=10, seed=7)",
            "x[10,8]=f0(n=10, seed=8)",
            "x[2,7]=f0(n=2, seed=7)",
            "x[2,8]=f0(n=2, seed=8)"
        ]
    );
}

#[test]
fn inputs_meet_by_value_and_an_index_can_be_renamed_narrowed_or_added() {
    let planned = |line| steps(&format!("a[n]=f0(n=[1..3])\nb[n]=f0(n=[3, 1, 2])\n{line}"));
    assert_eq!(
        planned("c[n]=any(b[n], a[n], a[2])"),
        [
            "c[3]=any(b[3], a[3], a[2])",
            "c[1]=any(b[1], a[1], a[2])",
            "c[2]=any(b[2], a[2], a[2])"
        ]
    );
    assert_eq!(
        planned("c[p,q]=any(a[p], a[q])")[5],
        "c[2,3]=any(a[2], a[3])"
    );
    assert_eq!(
        planned("c[k,n]=any(a[n], b[*], n=[2], k=[x, 'y z'])"),
        [
            "c[x,2]=any(a[2], b[*], k=x, n=2)",
            r#"c["y z",2]=any(a[2], b[*], k="y z", n=2)"#
        ]
    );
}

#[test]
fn a_step_needs_the_latest_version_of_a_name_and_only_the_members_that_it_reads() {
    let text = "y=f0()\ny=total(y)\nx[n,seed]=f0(n=[1, 2], seed=[1..3])\nm[n]=any(x[n,*], y)";
    let needs = with_plan(text, |plan, _| [1, 8, 9].map(|id| plan.needs(id)));
    assert_eq!(
        needs.unwrap(),
        [vec![0], vec![2, 3, 4, 1], vec![5, 6, 7, 1]]
    );
}

#[test]
fn a_seed_is_drawn_only_for_a_function_that_declares_one_and_is_given_none() {
    let draws = |plan: &Plan, _| [0, 1, 2].map(|line| plan.lines[line].draws_seed);
    assert_eq!(
        with_plan("a=f0()\nb=f0(seed=1)\nc=any(a)", draws).unwrap(),
        [true, false, false]
    );
}

#[test]
fn a_parameter_whose_value_is_the_name_of_an_index_gets_a_warning() {
    let warnings = with_plan("a[n]=f0(n=[1])\nc[n]=any(a[n], size=n)", |_, warnings| {
        warnings
    });
    assert_eq!(
        warnings.unwrap(),
        ["-e:2:16: `size` gets the text `n`, and not the value of that index"]
    );
}

#[test]
fn a_mistake_in_a_sweep_has_its_line_column_and_hint() {
    let mut report = String::new();
    for line in [
        "y[k]=f0(n=3)",
        "y[n]=f0(n=[])",
        "y[n]=f0(n=[5..1])",
        "y[n]=f0(n=[0.1..0.5])",
        "y[n]=f0(n=[01..10])",
        "y[n]=f0(n=[1..3, 2])",
        "y[n]=f0(n=[1 2])",
        "y[n]=f0(n=[1, two])",
        "y[n,n]=f0(n=[1])",
        "y[path]=total(x[1,1], path=[a])",
        "y[1]=f0()",
        "y[n]=f0(n=[1], seed=[1])",
        "y=f0(seed=[1..3])",
        "y=f0(seed=[1, 2])",
        "y[n]=total(x[n,seed])",
        "y[n]=total(x[n])",
        "y[n,seed]=total(x[seed,n])",
        "y=total(x[1,9])",
        "y=total(x)",
        "y=total(xx[1])",
        "y[seed]=any(x[1,seed], w[seed])",
        "y[seed]=total(w[seed], seed=[7])",
        "y[n,seed]=f0(n=[1..1000], seed=[1..1000])",
        "y[seed]=f0(seed=[0..18446744073709551615])",
    ] {
        let text = format!("x[n,seed]=f0(n=[1,2], seed=[1..3])\nw[seed]=f0(seed=[1..2])\n{line}");
        let error = with_plan(&text, |_, _| ()).unwrap_err();
        report += &format!("{line}\nerror: {error}\n");
        if let Some(hint) = error.hint() {
            report += &format!("hint: {hint}\n");
        }
        report.push('\n');
    }
    insta::assert_snapshot!(report);
}
