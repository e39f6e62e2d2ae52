//! A step may add files to a folder that it reads, such as SQLite's `-shm` file. No other step must
//! see those files, and the first may still need them. So the other step waits until it has ended.

use std::collections::HashMap;

use fgdb_store::records::RunRecord;

/// The id of a running step for which the step with `record` must wait. `has_additions` says of a
/// block's code whether its folder has such files.
pub(crate) fn reader_of_additions<'a>(
    record: &RunRecord,
    running: impl Iterator<Item = (usize, &'a RunRecord)>,
    has_additions: impl Fn(&str) -> bool,
) -> Option<usize> {
    let mut readers = HashMap::new();
    for (step_id, other) in running {
        readers.extend(other.blocks_read().map(|code| (code, step_id)));
    }
    for code in record.blocks_read() {
        if let Some(&reader) = readers.get(code)
            && has_additions(code)
        {
            return Some(reader);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reading(codes: &[&str]) -> RunRecord {
        RunRecord {
            inputs: codes.iter().map(|&code| code.into()).collect(),
            ..RunRecord::default()
        }
    }

    #[test]
    fn a_step_waits_only_for_a_reader_of_a_shared_block_that_has_additions() {
        let running = [reading(&["a", "b"]), reading(&["c"])];
        let waits_for = |codes| {
            let running = running.iter().enumerate();
            reader_of_additions(&reading(codes), running, |code| code != "a")
        };
        assert_eq!(waits_for(&["a", "d"]), None);
        assert_eq!(waits_for(&["a", "c"]), Some(1));
    }
}
