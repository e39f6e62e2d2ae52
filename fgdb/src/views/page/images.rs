//! A block's pictures, as data URIs, for as long as the page has room for them.

use std::io::Read;
use std::mem;

use base64::prelude::{BASE64_STANDARD, Engine};
use fgdb_store::records::{Block, FileRecord};
use fgdb_store::{Auditor, ErrorKind, Result, WithPath};
use serde::Serialize;

use crate::views::choice;
use crate::views::get::open_plain_file;

/// The page should stay small enough to be mailed.
const MEGABYTES_A_PAGE: u64 = 10;
const MEGABYTES_AN_IMAGE: u64 = 2;
const IMAGES_A_BLOCK: usize = 6;
/// Figures that an `img` element cannot show.
const OTHER_ENDINGS: [&str; 4] = [".pdf", ".eps", ".tif", ".tiff"];

#[derive(Default, Serialize)]
pub(super) struct Images {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    images: Vec<Image>,
    /// How many the block has beyond those.
    #[serde(rename = "moreImages", skip_serializing_if = "Option::is_none")]
    more: Option<usize>,
}

#[derive(Serialize)]
struct Image {
    file: String,
    #[serde(flatten)]
    content: ImageContent,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum ImageContent {
    Uri(String),
    /// The `id` of the `img` element that has the URI, in the list of steps.
    Element(String),
    /// The end of the sentence "It is not shown, since".
    WhyNot(String),
}

/// An image in the list of steps.
pub(super) struct Figure {
    pub(super) id: String,
    pub(super) file: String,
    pub(super) uri: String,
}

impl Images {
    /// Hands the images over to the HTML of the list of steps, so that the page holds each only once.
    pub(super) fn take_figures(&mut self, code: &str) -> Vec<Figure> {
        let mut figures = Vec::new();
        for (number, image) in self.images.iter_mut().enumerate() {
            if let ImageContent::Uri(uri) = &mut image.content {
                let id = format!("figure-{code}-{number}");
                figures.push(Figure {
                    id: id.clone(),
                    file: image.file.clone(),
                    uri: mem::take(uri),
                });
                image.content = ImageContent::Element(id);
            }
        }
        figures
    }
}

#[derive(Default)]
pub(super) struct ImageBudget {
    bytes_spent: u64,
}

impl ImageBudget {
    pub(super) fn spend_on(
        &mut self,
        auditor: &Auditor,
        block: &Block,
        files: &[FileRecord],
    ) -> Result<Images> {
        let mut figures = choice::without_litter(files);
        figures.retain(|file| is_figure(file));
        figures.sort_by(|a, b| alphanumeric_sort::compare_str(&a.file, &b.file));
        figures.sort_by_key(|file| file.image_type().is_none());
        let mut images = Vec::new();
        for file in figures.iter().take(IMAGES_A_BLOCK) {
            images.push(Image {
                file: file.file.clone(),
                content: self.content(auditor, block, file)?,
            });
        }
        let more = Some(figures.len() - images.len()).filter(|&more| more > 0);
        Ok(Images { images, more })
    }

    fn content(
        &mut self,
        auditor: &Auditor,
        block: &Block,
        file: &FileRecord,
    ) -> Result<ImageContent> {
        let Some(image_type) = file.image_type() else {
            return Ok(ImageContent::WhyNot("a page cannot show its format".into()));
        };
        if file.size > MEGABYTES_AN_IMAGE * 1_000_000 {
            let reason = format!("it is larger than {MEGABYTES_AN_IMAGE} MB");
            return Ok(ImageContent::WhyNot(reason));
        }
        if self.bytes_spent + file.size > MEGABYTES_A_PAGE * 1_000_000 {
            let reason = format!("newer images fill the page's {MEGABYTES_A_PAGE} MB");
            return Ok(ImageContent::WhyNot(reason));
        }
        match read(auditor, block, file) {
            Ok(bytes) => {
                self.bytes_spent += file.size;
                let encoded = BASE64_STANDARD.encode(bytes);
                Ok(ImageContent::Uri(format!(
                    "data:{image_type};base64,{encoded}"
                )))
            }
            Err(error) if error.kind() == ErrorKind::Cancelled => Err(error),
            Err(_) => Ok(ImageContent::WhyNot("it is damaged".into())),
        }
    }
}

fn is_figure(file: &FileRecord) -> bool {
    let name = file.file.to_lowercase();
    file.image_type().is_some() || OTHER_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn read(auditor: &Auditor, block: &Block, file: &FileRecord) -> Result<Vec<u8>> {
    auditor.require_intact_file(block, file)?;
    let mut bytes = Vec::new();
    open_plain_file(block, file)?
        .read_to_end(&mut bytes)
        .with_path("read", &block.path)?;
    Ok(bytes)
}
