//! A stored file as text.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// The file in UTF-8, whether it is that or UTF-16 with a byte-order mark.
pub(crate) fn decoded(file: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding_rs::UTF_8))
        .bom_override(true)
        .build(file)
}
