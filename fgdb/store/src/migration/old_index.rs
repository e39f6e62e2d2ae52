//! Turns the index of format 1 or 2 into events.
//!
//! A reader does this in memory. The first write does it in one transaction, whose entry then has
//! all of them. Each event is the same in whichever copy of the store it is made, so copies that
//! were migrated apart merge, and an old index that comes back adds nothing.

use std::ops::RangeInclusive;

use crate::folders::new_block::NewBlock;
use crate::index::compare::require_sound_pages;
use crate::index::locked::LockedIndex;
use crate::journal;
use crate::journal::event::{Event, LONG_AGO};
use crate::migration::leftovers::{has_drop_marker, record_marked_drops};
use crate::migration::old_rows::{OldRows, OldRun};
use crate::model::error::Result;
use crate::recording::transaction::Transaction;
use crate::recording::unrecorded::{described_but_unrecorded, take_in_with_their_inputs};

/// The index of these formats has the format as its version.
pub(crate) const FORMATS_WITHOUT_JOURNAL: RangeInclusive<i32> = 1..=2;

/// Makes the index what the whole journal gives. If it was an old one, what it knew is recorded too.
pub(crate) fn catch_up_and_migrate(transaction: &Transaction) -> Result {
    let old = read_if_old(transaction)?;
    transaction.catch_up(&journal::entry_names(&transaction.root)?)?;
    transaction.advance_clock()?;
    match old {
        Some(old) => record_all(transaction, old),
        None => Ok(()),
    }
}

fn read_if_old(index: &LockedIndex) -> Result<Option<OldRows>> {
    let version = index.version()?;
    if !FORMATS_WITHOUT_JOURNAL.contains(&version) {
        return Ok(None);
    }
    require_sound_pages(index)?;
    // The old tables have what runs printed, of which no trace must stay in the file.
    index.execute_batch("PRAGMA secure_delete = ON")?;
    if version == 1 {
        index.execute_batch(include_str!("format-2.sql"))?;
    }
    OldRows::read(index).map(Some)
}

fn record_all(transaction: &Transaction, old: OldRows) -> Result {
    transaction.record(&Event::Roots(old.roots))?;
    for new in &old.blocks {
        record_block(transaction, new)?;
    }
    // This comes before the runs, so that no text of a dropped block is recorded.
    record_marked_drops(transaction)?;
    for OldRun {
        run,
        key,
        printed_in,
    } in &old.runs
    {
        transaction.record_run(run, key, *printed_in)?;
    }
    for event in &old.later_events {
        record_later_event(transaction, event)?;
    }
    // The old index may have been older than the folders.
    take_in_with_their_inputs(transaction, &described_but_unrecorded(transaction)?)?;
    record_marked_drops(transaction)
}

fn record_block(transaction: &Transaction, new: &NewBlock) -> Result {
    let is_new = transaction.record(&Event::from(new))?;
    // An old index that has come back may be from before the block was restored.
    if new.block.dropped && (is_new || has_drop_marker(&transaction.root, &new.block.code)) {
        transaction.record(&Event::Drop {
            block: new.block.code.clone(),
            timestamp: LONG_AGO,
        })?;
    }
    Ok(())
}

fn record_later_event(transaction: &Transaction, event: &Event) -> Result {
    let clock = &transaction.author.clock;
    match event {
        Event::Name(binding) => clock.advance_past(binding.timestamp),
        Event::Family(family) => clock.advance_past(family.definition),
        // An old index that has come back does not replace a newer source.
        Event::Source { block, .. }
            if transaction.source(&transaction.block(block)?)?.is_some() =>
        {
            return Ok(());
        }
        _ => {}
    }
    transaction.record(event)?;
    Ok(())
}
