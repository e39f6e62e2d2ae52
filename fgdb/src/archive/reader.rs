//! Reads an archive. Only what its manifest lists is written, and each byte of that is checked.

use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::Path;

use fgdb_store::files::{digest, file_system, portability_problems};
use fgdb_store::syntax::name;
use fgdb_store::{Error, Result, WithPath, listed};
use serde::Deserialize;

use crate::archive::manifest::{
    Checksum, FORMAT, Incoming, MANIFEST_FILE, MOST_MANIFEST_BYTES, Manifest, PackedBlock,
};
use crate::archive::package::{Package, damaged};
use crate::archive::vet;
use crate::observer::Observer;

pub(super) struct ArchiveReader(Package);

/// A later format may differ in all but this.
#[derive(Deserialize)]
struct Versioned {
    format: u32,
}

impl ArchiveReader {
    /// Reads and checks the manifest and the list of entries, but no file of a block yet.
    pub(super) fn open(path: &Path, observer: &dyn Observer) -> Result<(Self, Manifest)> {
        let mut reader = Self(Package::open(path)?);
        let Versioned { format } = reader.read_manifest()?;
        if format > FORMAT {
            let message = format!("it has format {format}, newer than this fgdb's format {FORMAT}");
            return Err(Error::new(message).with_hint("upgrade fgdb"));
        }
        let Manifest::<Incoming> {
            blocks, studies, ..
        } = reader.read_manifest()?;
        let checksums: Vec<_> = blocks.iter().map(|record| record.checksum).collect();
        let manifest = Manifest {
            format,
            blocks: blocks.into_iter().map(|record| record.packed).collect(),
            studies,
        };
        vet::check(&manifest)?;
        check_checksums(&manifest, &checksums, observer)?;
        for block in manifest.blocks.iter().filter(|block| !block.dropped) {
            reader.check_sizes(block)?;
        }
        Ok((reader, manifest))
    }

    pub(super) fn extract(
        &mut self,
        block: &PackedBlock,
        folder: &Path,
        observer: &dyn Observer,
    ) -> Result {
        let records = block.records();
        let problems = portability_problems(&records);
        if cfg!(windows) && !problems.is_empty() {
            return Err(Error::new(listed(problems)));
        }
        for record in &records {
            let name = format!("{}{}", block.folder(), record.file);
            let bytes = self.0.read(&name)?;
            let path = folder.join(&record.file);
            let parent = path.parent().expect("it is in the folder");
            fs::create_dir_all(parent).with_path("create", parent)?;
            let mut file = File::create_new(&path).with_path("create", &path)?;
            if !digest::copy_and_compare(bytes, &mut file, record, &observer)? {
                return Err(damaged(format_args!(
                    "{name} does not have its declared size and hash"
                )));
            }
            if block.is_executable(&record.file) {
                // Not every file system has that bit.
                let _ = file_system::flip_executable_bit(&path);
            }
        }
        for name in &block.structure.empty_folders {
            // On Windows, a name such as `C:x` would lead elsewhere.
            let path = folder.join(name);
            if !path.starts_with(folder) {
                return Err(Error::new(format!("Windows cannot hold the name {name:?}")));
            }
            fs::create_dir_all(&path).with_path("create", &path)?;
        }
        Ok(())
    }

    fn read_manifest<T: serde::de::DeserializeOwned>(&mut self) -> Result<T> {
        let size = self.0.size_of(MANIFEST_FILE)?;
        if size > MOST_MANIFEST_BYTES {
            return Err(Error::new(format!(
                "its {MANIFEST_FILE} is larger than the limit of 128 MiB"
            )));
        }
        serde_json::from_reader(BufReader::new(self.0.read(MANIFEST_FILE)?.take(size)))
            .map_err(|error| damaged(format_args!("its {MANIFEST_FILE} is malformed: {error}")))
    }

    fn check_sizes(&self, block: &PackedBlock) -> Result {
        for (file, hashed) in &block.files {
            let name = format!("{}{file}", block.folder());
            if self.0.size_of(&name)? != hashed.size {
                return Err(damaged(format_args!(
                    "{name} does not have its declared size"
                )));
            }
        }
        Ok(())
    }
}

/// `checksums` has one for each block. An older release wrote none at all.
fn check_checksums(manifest: &Manifest, checksums: &[Checksum], observer: &dyn Observer) -> Result {
    if checksums.iter().all(|&one| one == Checksum::Absent) {
        observer.warning(
            "this archive is from an older fgdb and has no checksums, so an edit of its records \
             cannot be seen; `fgdb replay` tests them",
        );
        return Ok(());
    }
    for (block, &checksum) in manifest.blocks.iter().zip(checksums) {
        if checksum != Checksum::Right {
            return Err(damaged(format_args!(
                "the record of `{}` ({}) in {MANIFEST_FILE} fails its checksum",
                block.name,
                &block.code[..name::HEAD]
            )));
        }
    }
    Ok(())
}
