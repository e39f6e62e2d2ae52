//! A store of FGDB: a folder for each block, a journal of all that has happened, and an index that
//! is a cache of the journal. This crate starts no process and loads no block.
//!
//! | To | Use |
//! |---|---|
//! | create or open a store | [`Store`] |
//! | ask it something | [`Reader`], [`Reference`], [`Walk`] |
//! | make a block | [`Stage`], then [`Sealed`], then [`commit_added`] or [`commit_steps`] on a [`Writer`] |
//! | take in an archive | [`Delivery`] |
//! | check its files | [`Auditor`], [`Claims`], [`verify`] |
//! | remove or mend something | [`drop_blocks`], [`restore`], [`repair`] |
//!
//! The crate is a part of `fgdb-host`, whose `Workspace` is the API for other programs. Its own API
//! may change in any release.

mod commit;
mod disk;
mod dropping;
mod folders;
mod index;
mod integrity;
mod journal;
mod layout;
mod migration;
mod model;
mod recording;
mod recovery;
mod references;
mod staging;
mod store;
mod writer;

pub use commit::added::{commit_added, commit_members, commit_source, commit_study_file};
pub use commit::receive::{Arrival, Delivery};
pub use commit::sealed::{DescriptionBasis, Sealed};
pub use commit::steps::{
    Committed, Product, Success, commit_failure, commit_skipped, commit_steps, rescue_step,
};
pub use commit::unchanged::UnchangedMembers;
pub use dropping::{Removal, drop_blocks};
pub use index::queries::lineage::Walk;
pub use index::queries::selection::{Selected, Selection};
pub use index::reader::Reader;
pub use integrity::auditor::Auditor;
pub use integrity::claims::Claims;
pub use integrity::restore::restore;
pub use integrity::verify::verify;
pub use model::error::{Error, ErrorKind, Result, WithPath, listed};
pub use model::observer::{StoreObserver, WaitObserver, stop_if_cancelled};
pub use recording::adopt::Adoption;
pub use recording::unrecorded::unrecorded_folders;
pub use recovery::repair::repair;
pub use references::reference::Reference;
pub use staging::stage::Stage;
pub use store::Store;
pub use writer::Writer;

/// What a store records and reports. Nothing here touches the disk.
pub mod records {
    pub use crate::folders::description::{Naming, SizeAndHash};
    pub use crate::folders::new_block::NewBlock;
    pub use crate::index::queries::conflicts::Conflict;
    pub use crate::index::queries::runs::KeyedResult;
    pub use crate::index::queries::sources::BlockSource;
    pub use crate::integrity::damage::{Damage, DamageKind, Verified};
    pub use crate::model::block::{
        AddEffect, Added, Block, Category, DATA_FILE, Edge, FileDifference, FileRecord,
        MODULES_ENDING, Roots, SYSTEM_FILE, Structure, content_files, first_difference,
    };
    pub use crate::model::environment::{ABSENT, Environment, NATIVE, OF_R, PYTHON, is_whole_path};
    pub use crate::model::family::{
        Argument, Family, Gathered, Label, MOST_STEPS, Member, PATH_COLUMN, argument_names,
        group_arguments, serialize_briefly,
    };
    pub use crate::model::roster::{Choice, Chosen, Incomplete, Roster};
    pub use crate::model::run::{
        LONGEST_NOTE, Outcome, Params, Record, Run, RunRecord, RunResult, Status, StudyLine, now,
    };
    pub use crate::recovery::repair::Repaired;
    pub use crate::staging::stage_lock::RemoteStage;
}

/// How names, numbers and references are written, in a command and in an operation file alike.
pub mod syntax {
    pub use crate::model::family::{in_brackets, member_name};
    pub use crate::model::run::operation_line;
    pub use crate::model::{name, number};
    pub use crate::references::cursor::{Cursor, Mistake, Parsed, Word, meaning};
    pub use crate::references::pattern::{choices, for_each_index, misfit};
    pub use crate::references::reference::parse_member;
    pub use crate::references::subscripts::{Subscript, subscripts};
}

/// The folders in and around a store: where it is, and where a step works.
pub mod places {
    pub use crate::folders::erased::is_erased_unrecorded;
    pub use crate::folders::identity::Identity;
    pub use crate::folders::locate::{named_store, nearest_store, own_store, project_folder};
    pub use crate::folders::long_path::with_long_path_hint;
    pub use crate::folders::outputs::{guard_output, write_output};
    pub use crate::folders::system_file::{
        copy_system_file, copy_system_header, id_of, name_in_system_file, rename_in_system_file,
        was_received,
    };
    pub use crate::layout::{PICKLE_FILE, STAGING};
    pub use crate::staging::kept::{failed_steps_that_read, scratch_output, where_files_are_kept};
    pub use crate::staging::scratch::Scratch;
    pub use crate::staging::side_folders::{SPARE_FOLDER, SideFolders, save_current};
}

/// Listing, hashing and copying any files, in the same way on every system.
pub mod files {
    pub use crate::disk::additions::{KnownPaths, remove_entries};
    pub use crate::disk::file_names::{composed, portability_problems, respell};
    pub use crate::disk::folder::FolderEntry;
    pub use crate::disk::real_path::{existing_real_path, real_path};
    pub use crate::disk::seal::{Contents, seal};
    pub use crate::disk::stamp::Stamp;
    pub use crate::disk::structure::{have_same_content, structure_of};
    pub use crate::disk::{copy_out, digest, file_system, folder, retrying};
    pub use crate::model::litter::{Litter, VENV_FILE, is_litter_name, is_marked_as_conflict};
}
