//! Writes an archive.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use fgdb_store::files::{copy_out, digest, file_system, folder, structure_of};
use fgdb_store::places::{guard_output, id_of};
use fgdb_store::records::{Block, Category, Naming, Run, RunRecord, SizeAndHash};
use fgdb_store::{Error, Reader, Result, WithPath, listed};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::archive::manifest::{FORMAT, MANIFEST_FILE, MOST_MANIFEST_BYTES, Manifest, PackedBlock};
use crate::archive::requirements::{self, REQUIREMENTS_FILE};
use crate::archive::{ro_crate, studies, vet};
use crate::observer::Observer;
use crate::views::block_names::BlockName;
use crate::views::lineage::Lineage;
use crate::views::page;
use crate::views::wanted::Wanted;

/// A file may grow a little as it is compressed, so ZIP64 is used from well below 4 GiB.
const LARGE_FILE: u64 = 3 << 30;

/// What an export wrote.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Exported {
    /// The archive.
    pub path: PathBuf,
    /// Its blocks: first the data that was added, then the functions, then the results.
    pub codes: Vec<String>,
}

/// `store` is a private copy.
pub(crate) fn export(
    store: &Reader,
    wanted: Vec<Wanted>,
    path: &Path,
    observer: &dyn Observer,
) -> Result<Exported> {
    guard_output(path)?;
    copy_out::refuse_existing(path)?;
    let lineage = Lineage::of(store, &wanted)?;
    let title = format!(
        "Lineage of {}",
        listed(wanted.iter().map(|one| one.name.clone()).collect())
    );
    let draft = copy_out::draft_of(path)?;
    let mut writer = ArchiveWriter {
        zip: ZipWriter::new(BufWriter::new(draft.as_file())),
        path,
    };

    let page = page::render_lineage(store, &title, &wanted, &lineage, observer)?;
    let folder = path.parent().unwrap_or(path);
    let preview = ro_crate::Preview::new(page, folder).with_path("write in", folder)?;
    drop(wanted);
    warn_of_outside_files(store, &lineage, observer)?;
    let mut blocks = pack_all(store, lineage)?;
    let manifest = Manifest {
        format: FORMAT,
        studies: studies::cut_down(store, &mut blocks)?,
        blocks,
    };
    // What no store would take is better refused now.
    vet::check(&manifest).map_err(|error| error.within("cannot export these blocks"))?;
    if writer.add_text(MANIFEST_FILE, |file| manifest.write(file))? > MOST_MANIFEST_BYTES {
        let error = Error::new("the records of these blocks are larger than the limit of 128 MiB");
        return Err(error.with_hint("export fewer results at a time"));
    }
    let metadata = ro_crate::Metadata::new(&title, &manifest);
    writer.add_text(ro_crate::METADATA_FILE, |file| metadata.write(file))?;
    writer.add_text(ro_crate::PREVIEW_FILE, move |file| {
        metadata.write_in_page(file, preview)
    })?;
    writer.add_text(REQUIREMENTS_FILE, |file| {
        file.write_all(requirements::text(&manifest).as_bytes())
    })?;
    let codes = in_listed_order(&manifest);
    for packed in manifest.blocks.into_iter().filter(|packed| !packed.dropped) {
        writer.add_block(&packed, &store.block(&packed.code)?, observer)?;
    }
    writer.finish()?;
    file_system::sync_file(draft.path()).with_path("write", path)?;
    copy_out::finish(draft, path)?;
    let path = path.into();
    Ok(Exported { path, codes })
}

/// Names each file that a step read from outside the store, since a replay elsewhere would miss it.
fn warn_of_outside_files(store: &Reader, lineage: &Lineage, observer: &dyn Observer) -> Result {
    let mut first_readers = BTreeMap::new();
    for block in &lineage.blocks {
        if let Some(Run { name, record, .. }) = store.origin(block)?
            && let Some(environment) = record.environment
        {
            for file in environment.outside_files() {
                first_readers
                    .entry(file.clone())
                    .or_insert_with(|| name.clone());
            }
        }
    }
    for (file, reader) in first_readers {
        observer.warning(&format!(
            "the archive lacks {file}, which `{reader}` read; send it too, or make it an input"
        ));
    }
    Ok(())
}

fn in_listed_order(manifest: &Manifest) -> Vec<String> {
    let mut blocks: Vec<_> = manifest.blocks.iter().collect();
    blocks.sort_by_key(|block| (block.run.is_some(), block.category == Category::Function));
    blocks.iter().map(|block| block.code.clone()).collect()
}

fn pack_all(store: &Reader, mut lineage: Lineage) -> Result<Vec<PackedBlock>> {
    for code in &lineage.modules {
        lineage.blocks.push(store.block(code)?);
    }
    lineage.blocks.sort_by_key(|block| block.seq);
    lineage.blocks.dedup_by_key(|block| block.seq);
    let mut blocks = Vec::with_capacity(lineage.blocks.len());
    for block in &lineage.blocks {
        let names = lineage.names.remove(&block.seq).unwrap_or_default().current;
        let names = names
            .into_iter()
            .map(|BlockName { name, member, .. }| Naming { name, member })
            .collect();
        blocks.push(PackedBlock {
            code: block.code.clone(),
            id: id_of(block),
            name: block.name.clone(),
            category: block.category,
            created: block.created.clone(),
            history_lost: block.history_lost,
            dropped: block.dropped,
            files: SizeAndHash::by_name(&store.recorded_files(block)?),
            structure: structure_of(block).into_owned(),
            run: store.origin(block)?.map(as_sent),
            names,
        });
    }
    Ok(blocks)
}

/// A run's record without what only its own store may know.
fn as_sent(run: Run) -> RunRecord {
    let mut record = run.record;
    record.reuse_key = None;
    if let Some(environment) = &mut record.environment {
        environment.withhold_variables();
        // The store that imports it is no copy of this project.
        environment.project = None;
    }
    record
}

struct ArchiveWriter<'a, W: Write + Seek> {
    zip: ZipWriter<W>,
    path: &'a Path,
}

impl<W: Write + Seek> ArchiveWriter<'_, W> {
    fn start(&mut self, name: String, size: u64, is_executable: bool) -> Result {
        // The quickest level, since a result may have many gigabytes.
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Deflated)
            .compression_level(Some(1))
            .unix_permissions(if is_executable { 0o755 } else { 0o644 })
            .large_file(size >= LARGE_FILE);
        self.zip
            .start_file(name, options)
            .with_path("write", self.path)
    }

    /// Adds a file that is written piece by piece, so that it is never whole in memory. Returns its
    /// size.
    fn add_text(
        &mut self,
        name: &str,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<u64> {
        self.start(name.into(), 0, false)?;
        let mut file = BufWriter::new(Counting {
            inner: &mut self.zip,
            count: 0,
        });
        write(&mut file).with_path("write", self.path)?;
        Ok(file.into_inner().with_path("write", self.path)?.count)
    }

    fn add_block(
        &mut self,
        packed: &PackedBlock,
        block: &Block,
        observer: &dyn Observer,
    ) -> Result {
        let prefix = packed.folder();
        let mut on_disk = packed.records();
        folder::respell(&mut on_disk, &block.path);
        for (name, record) in packed.files.keys().zip(&on_disk) {
            self.start(
                format!("{prefix}{name}"),
                record.size,
                packed.is_executable(name),
            )?;
            let is_intact = match File::open(block.path.join(&record.file)) {
                Ok(file) => digest::copy_and_compare(file, &mut self.zip, record, &observer)?,
                Err(_) => false,
            };
            if !is_intact {
                let message =
                    format!("the store has damage in {block}: {name} is not as it was stored");
                return Err(Error::new(message).with_hint("`fgdb verify` lists all damage"));
            }
        }
        for name in &packed.structure.empty_folders {
            let added = self
                .zip
                .add_directory(format!("{prefix}{name}"), SimpleFileOptions::default());
            added.with_path("write", self.path)?;
        }
        Ok(())
    }

    fn finish(self) -> Result {
        let finished = self.zip.finish().map_err(io::Error::from);
        finished
            .and_then(|mut file| file.flush())
            .with_path("write", self.path)
    }
}

/// Counts the bytes that pass through it.
struct Counting<W> {
    inner: W,
    count: u64,
}

impl<W: Write> Write for Counting<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.inner.write(bytes)?;
        self.count += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
