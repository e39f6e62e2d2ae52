//! The archive's description for readers without fgdb: RO-Crate 1.1, as a Process Run Crate.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;

use fgdb_store::records::{Category, RunRecord, now};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use crate::archive::manifest::{MANIFEST_FILE, Manifest, PackedBlock};
use crate::archive::requirements::REQUIREMENTS_FILE;
use crate::views::page::within_script;

pub(super) const METADATA_FILE: &str = "ro-crate-metadata.json";
pub(super) const PREVIEW_FILE: &str = "ro-crate-preview.html";
const PROFILE: &str = "https://w3id.org/ro/wfrun/process/0.5";
/// An identifier is a URI.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

/// A page that waits for its metadata. Both are large, so its body waits in a temporary file.
pub(super) struct Preview {
    head: String,
    body: File,
}

impl Preview {
    pub(super) fn new(page: String, folder: &Path) -> io::Result<Self> {
        let (head, text) = page.split_once("</head>").expect("a page has a head");
        let mut body = tempfile::tempfile_in(folder)?;
        body.write_all(text.as_bytes())?;
        let head = head.into();
        Ok(Self { head, body })
    }
}

/// What describes one archive.
pub(super) struct Metadata<'a> {
    title: &'a str,
    manifest: &'a Manifest,
    published: String,
}

impl<'a> Metadata<'a> {
    pub(super) fn new(title: &'a str, manifest: &'a Manifest) -> Self {
        Self {
            title,
            manifest,
            published: now(),
        }
    }

    pub(super) fn write(&self, file: &mut dyn Write) -> io::Result<()> {
        write_json(self, &mut |json| file.write_all(json.as_bytes()))
    }

    /// RO-Crate wants a copy of the metadata in the head of the preview.
    pub(super) fn write_in_page(&self, file: &mut dyn Write, mut page: Preview) -> io::Result<()> {
        let head = page.head;
        write!(file, "{head}<script type=\"application/ld+json\">")?;
        write_json(self, &mut |json| {
            file.write_all(within_script(json).as_bytes())
        })?;
        file.write_all(b"</script>\n</head>")?;
        page.body.rewind()?;
        io::copy(&mut page.body, file)?;
        Ok(())
    }
}

/// Hands the text to `write` piece by piece.
fn write_json(
    metadata: &Metadata,
    write: &mut dyn FnMut(&str) -> io::Result<()>,
) -> io::Result<()> {
    let Metadata {
        title,
        manifest,
        published,
    } = metadata;
    let context = [
        "https://w3id.org/ro/crate/1.1/context",
        "https://w3id.org/ro/terms/workflow-run/context",
    ];
    let descriptor = json!({
        "@id": METADATA_FILE,
        "@type": "CreativeWork",
        "about": link("./"),
        "conformsTo": link("https://w3id.org/ro/crate/1.1"),
    });
    let context = json!(context);
    write(&format!(
        "{{\"@context\": {context}, \"@graph\": [\n{descriptor}"
    ))?;
    let blocks = manifest.blocks.iter();
    let mut graph = CrateGraph {
        blocks: blocks.map(|block| (block.code.as_str(), block)).collect(),
        entities: vec![
            json!({
                "@id": PROFILE,
                "@type": "CreativeWork",
                "name": "Process Run Crate",
                "version": "0.5",
            }),
            json!({ "@id": PREVIEW_FILE, "@type": "CreativeWork", "about": link("./") }),
            json!({
                "@id": MANIFEST_FILE,
                "@type": "File",
                "name": "The records that `fgdb import` reads",
                "encodingFormat": "application/json",
            }),
            json!({
                "@id": REQUIREMENTS_FILE,
                "@type": "File",
                "name": "The Python packages that the steps imported",
                "encodingFormat": "text/plain",
            }),
        ],
        parts: vec![link(MANIFEST_FILE), link(REQUIREMENTS_FILE)],
        mentions: Vec::new(),
    };
    for block in &manifest.blocks {
        graph.add_block(block);
        for entity in graph.entities.drain(..) {
            write(&format!(",\n{entity}"))?;
        }
    }
    let root = RootEntity {
        about: json!({
            "@id": "./",
            "@type": "Dataset",
            "name": title,
            "description": "Results of FGDB, with the data and the functions that made them.",
            "datePublished": published,
            "license": "No licence is stated; ask whoever shared it.",
            "conformsTo": link(PROFILE),
        }),
        has_part: graph.parts,
        mentions: graph.mentions,
    };
    write(",\n")?;
    write(&serde_json::to_string(&root)?)?;
    write("\n]}\n")
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RootEntity {
    #[serde(flatten)]
    about: Value,
    has_part: Vec<Link>,
    mentions: Vec<Link>,
}

#[derive(Serialize)]
struct Link {
    #[serde(rename = "@id")]
    id: String,
}

struct CrateGraph<'a> {
    /// By code.
    blocks: HashMap<&'a str, &'a PackedBlock>,
    /// The entities that are not written yet.
    entities: Vec<Value>,
    parts: Vec<Link>,
    mentions: Vec<Link>,
}

impl CrateGraph<'_> {
    fn add_block(&mut self, block: &PackedBlock) {
        let id = id_of(block);
        let mut types = vec![if block.dropped {
            "CreativeWork"
        } else {
            "Dataset"
        }];
        if block.category == Category::Function {
            types.push("SoftwareApplication");
        }
        let mut entity =
            json!({ "@id": id, "@type": types, "name": block.name, "identifier": block.code });
        set(&mut entity, "dateCreated", block.created.as_deref());
        if block.dropped {
            entity["description"] = "Its files were deleted, and only its record is here.".into();
            self.mentions.push(link(&id));
        } else {
            entity["hasPart"] = json!(self.add_files(block));
            self.parts.push(link(&id));
        }
        self.entities.push(entity);
        if let Some(run) = &block.run {
            self.add_action(block, run);
        }
    }

    fn add_files(&mut self, block: &PackedBlock) -> Vec<Link> {
        let mut links = Vec::new();
        for (name, hashed) in &block.files {
            let id = format!("{}{}", block.folder(), utf8_percent_encode(name, ESCAPED));
            links.push(link(&id));
            // Some readers look for files only among the root's own parts.
            self.parts.push(link(&id));
            self.entities.push(json!({
                "@id": id,
                "@type": "File",
                "name": name,
                "contentSize": hashed.size.to_string(),
                "sha256": hashed.sha256,
            }));
        }
        links
    }

    fn add_action(&mut self, block: &PackedBlock, run: &RunRecord) {
        let id = format!("#run-{}", block.code);
        let mut objects: Vec<_> = run
            .inputs
            .iter()
            .chain(&run.modules)
            .map(|code| link(&id_of(self.blocks[code.as_str()])))
            .collect();
        for (position, (name, value)) in run.params.iter().flatten().enumerate() {
            let id = format!("{id}-parameter-{position}");
            objects.push(link(&id));
            self.entities
                .push(json!({ "@id": id, "@type": "PropertyValue", "name": name, "value": value }));
        }
        let instrument = match &run.function_code {
            Some(code) => id_of(self.blocks[code.as_str()]),
            // The Python FGDB recorded only the function's name.
            None => {
                let id = format!("{id}-function");
                self.entities.push(
                    json!({ "@id": id, "@type": "SoftwareApplication", "name": run.function }),
                );
                id
            }
        };
        let mut action = json!({
            "@id": id,
            "@type": "CreateAction",
            "name": run.line(&block.name),
            "instrument": link(&instrument),
            "object": objects,
            "result": link(&id_of(block)),
        });
        set(&mut action, "startTime", run.started.as_deref());
        set(&mut action, "endTime", run.finished.as_deref());
        let ran_with = run
            .environment
            .iter()
            .map(|environment| format!("It ran with {}.", environment.without_paths()));
        let remarks: Vec<_> = run
            .comment
            .iter()
            .chain(&run.note)
            .cloned()
            .chain(ran_with)
            .collect();
        set(
            &mut action,
            "description",
            Some(&*remarks.join("\n")).filter(|text| !text.is_empty()),
        );
        self.mentions.push(link(&id));
        self.entities.push(action);
    }
}

fn id_of(block: &PackedBlock) -> String {
    if block.dropped {
        return format!("#{}", block.code);
    }
    block.folder()
}

fn link(id: &str) -> Link {
    Link { id: id.into() }
}

fn set(entity: &mut Value, key: &str, value: Option<&str>) {
    if let Some(value) = value {
        entity[key] = value.into();
    }
}
