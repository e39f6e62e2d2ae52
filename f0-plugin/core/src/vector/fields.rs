//! What the kernels that cut words into integers take and give.

/// The integers from `min` to `max`, as fields of a word. A field above `span` is dropped, and any
/// other gives `min` + field.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fields {
    pub(crate) min: i64,
    pub(crate) max: i64,
}

impl Fields {
    /// The largest field that gives a value.
    #[inline(always)]
    pub(crate) fn span(self) -> u64 {
        self.max.abs_diff(self.min)
    }

    /// The width of a field.
    #[inline(always)]
    pub(crate) fn bits(self) -> u32 {
        (u64::BITS - self.span().leading_zeros()).max(1)
    }

    #[inline(always)]
    pub(crate) fn in_a_word(self) -> usize {
        (u64::BITS / self.bits()) as usize
    }
}

/// The lines that some words have given.
pub(crate) struct Written {
    pub(crate) bytes: usize,
    pub(crate) values: usize,
}

/// A range within 0 to 999, and where each of a vector's 32 lanes finds its field.
#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
pub(crate) struct ShortFields {
    pub(super) min: u16,
    pub(super) span: u16,
    pub(super) mask: u16,
    pub(super) fields: usize,
    pub(super) words_a_vector: usize,
    /// The two bytes that hold the field. One of 10 bits starts at an even bit, so two will do.
    pub(super) sources: [[u8; 2]; 32],
    pub(super) shifts: [u16; 32],
}

impl ShortFields {
    /// `None` for another range, or one with more fields in a word than a vector has lanes.
    pub(crate) fn new(range: Fields) -> Option<Self> {
        let fields = range.in_a_word();
        if range.min < 0 || range.max > 999 || fields > 32 {
            return None;
        }
        let mut short = Self {
            min: range.min as u16,
            span: range.span() as u16,
            mask: (1 << range.bits()) - 1,
            fields,
            words_a_vector: 32 / fields,
            sources: [[0; 2]; 32],
            shifts: [0; 32],
        };
        for lane in 0..short.words_a_vector * fields {
            let start = lane / fields * 64 + lane % fields * range.bits() as usize;
            short.sources[lane] = [start / 8, start / 8 + 1].map(|byte| byte as u8);
            short.shifts[lane] = (start % 8) as u16;
        }
        Some(short)
    }
}
