//! What a native block uses from outside its folder, and so is not stored with it.

use std::path::Path;

use fgdb_loader::bundling_advice;
use fgdb_store::files::existing_real_path;
use fgdb_store::{Result, WithPath};

use crate::blocks::declaration::{Declaration, NativeCode};
use crate::worker::protocol::{Answer, Job};
use crate::worker::supervise::Supervisor;

/// Warns of each library that the function in `folder` loads from neither there nor the system.
pub(crate) fn warn_of_outside_libraries(folder: &Path, supervisor: Supervisor) -> Result {
    let Declaration::Native {
        code: NativeCode::Library(file),
        ..
    } = Declaration::read(folder)?
    else {
        return Ok(());
    };
    let job = Job::Dependencies(folder.join(&file));
    let Answer::Libraries(libraries) = supervisor.ask(&job, folder)? else {
        return Ok(());
    };
    let home = existing_real_path(folder).with_path("read", folder)?;
    for library in libraries.iter().filter(|path| !path.starts_with(&home)) {
        let library = library.to_string_lossy();
        // A canonical path starts like this on Windows.
        let library = library.trim_start_matches(r"\\?\");
        supervisor.observer.warning(&format!(
            "{file} loads {library}, which is not stored with it, so a change there changes \
             results unnoticed; {}",
            bundling_advice()
        ));
    }
    Ok(())
}
