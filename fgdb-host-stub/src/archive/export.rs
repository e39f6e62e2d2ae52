//! Writes an archive.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use fgdb_store::Reader;
use fgdb_store::commit::receive::id_of;
use fgdb_store::disk::copy_out::{draft_of, finish, refuse_existing};
use fgdb_store::disk::structure::structure_of;
use fgdb_store::disk::{digest, file_system, folder};
use fgdb_store::folders::description::{DescribedRun, Naming, SizeAndHash};
use fgdb_store::folders::outputs::guard_output;

pub(crate) use fgdb_store::model::block::{Block, Category};
pub(crate) use fgdb_store::model::error::{Error, Result, WithPath, listed};
use fgdb_store::model::family::Member;
use fgdb_store::model::roster::Roster;
use fgdb_store::model::run::Record;
use fgdb_store::references::pattern::parse_member;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::archive::manifest::{FORMAT, MANIFEST_FILE, MOST_MANIFEST_BYTES, Manifest, PackedBlock};
use crate::archive::{ro_crate, vet};
use crate::observer::Observer;
use crate::views::graph;
use crate::views::page::{self, PageSubject};

/// A file may grow a little as it is compressed, so ZIP64 is used from well below 4 GiB.
const LARGE_FILE: u64 = 3 << 30;

/// What an export wrote.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Exported {
    /// The archive.
    pub path: PathBuf,
    /// All that is in it: first the data that was added, then the functions, then the results.
    pub records: Vec<Record>,
}

/// `store` is a private copy.
pub(crate) fn export(
    store: &Reader,
    wanted: Vec<Block>,
    path: &Path,
    observer: &dyn Observer,
) -> Result<Exported> {
    guard_output(path)?;
    refuse_existing(path)?;
    let mut records = graph::with_functions(store, wanted.clone())?;
    let manifest = Manifest {
        format: FORMAT,
        blocks: pack_all(store, &records, &wanted)?,
    };
    // What no store would take is better refused now.
    vet::check(&manifest).map_err(|error| error.within("cannot export these blocks"))?;
    let title = format!(
        "Lineage of {}",
        listed(wanted.iter().map(|block| block.name.clone()).collect())
    );
    let crate_metadata = ro_crate::metadata(&title, &manifest);
    let mut packed_names = HashSet::new();
    for packed in &manifest.blocks {
        let names = packed.names.iter();
        packed_names.extend(names.map(|naming| (&*packed.code, &*naming.name)));
    }
    let subject = PageSubject {
        title,
        wanted: &wanted,
        shows_name: &|block, name| packed_names.contains(&(&*block.code, name)),
    };
    let preview = page::render_subject(store, subject, observer)?;

    let draft = draft_of(path)?;
    let mut writer = Writer {
        zip: ZipWriter::new(BufWriter::new(draft.as_file())),
        path,
    };
    writer.add_text(MANIFEST_FILE, &manifest_text(&manifest)?)?;
    writer.add_text(ro_crate::METADATA_FILE, &crate_metadata)?;
    writer.add_text(ro_crate::PREVIEW_FILE, &preview)?;
    for (packed, record) in manifest.blocks.iter().zip(&records) {
        if !packed.dropped {
            writer.add_block(packed, &record.block, observer)?;
        }
    }
    writer.finish()?;
    file_system::sync_file(draft.path()).with_path("write", path)?;
    finish(draft, path)?;

    records
        .sort_by_key(|Record { block, run }| (run.is_some(), block.category == Category::Function));
    let path = path.into();
    Ok(Exported { path, records })
}

/// A block takes along its own name, and those by which it is wanted or was read.
fn pack_all(store: &Reader, records: &[Record], wanted: &[Block]) -> Result<Vec<PackedBlock>> {
    let wanted: HashSet<_> = wanted.iter().map(|block| block.seq).collect();
    let runs = records.iter().filter_map(|record| record.run.as_ref());
    let read_as: HashSet<_> = runs.flat_map(|run| &run.request.input_names).collect();
    let mut rosters = Rosters::default();
    let mut blocks = Vec::new();
    for Record { block, run } in records {
        let mut names = Vec::new();
        for name in store.current_names(block)? {
            if name == block.name || wanted.contains(&block.seq) || read_as.contains(&name) {
                let member = rosters.member(store, &name)?;
                names.push(Naming { name, member });
            }
        }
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
            run: run
                .as_ref()
                .map(|run| DescribedRun::new(&run.request, &run.execution, None)),
            names,
        });
    }
    Ok(blocks)
}

/// The families that were asked for so far, by their names.
#[derive(Default)]
struct Rosters(HashMap<String, Option<Roster>>);

impl Rosters {
    /// `None` unless the name is that of a member.
    fn member(&mut self, store: &Reader, name: &str) -> Result<Option<Member>> {
        let Some((family, values)) = parse_member(name) else {
            return Ok(None);
        };
        if !self.0.contains_key(&family) {
            self.0.insert(family.clone(), store.roster_of(&family)?);
        }
        let roster = self.0[&family].as_ref();
        Ok(roster.and_then(|roster| roster.member(&values)))
    }
}

fn manifest_text(manifest: &Manifest) -> Result<String> {
    let text = manifest.to_json();
    if text.len() as u64 > MOST_MANIFEST_BYTES {
        let error = Error::new("the records of these blocks are larger than the limit of 128 MiB");
        return Err(error.with_hint("export fewer results at a time"));
    }
    Ok(text)
}

struct Writer<'a, W: Write + Seek> {
    zip: ZipWriter<W>,
    path: &'a Path,
}

impl<W: Write + Seek> Writer<'_, W> {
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

    fn add_text(&mut self, name: &str, text: &str) -> Result {
        self.start(name.into(), text.len() as u64, false)?;
        self.zip
            .write_all(text.as_bytes())
            .with_path("write", self.path)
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
