//! Values are made a run at a time, so that every loop has a fixed length and stays in the cache.

/// It divides a chunk.
pub(crate) const RUN: usize = 256;
pub(crate) type Run<T> = [T; RUN];

/// Each call gives the next run of one chunk of a column.
pub(crate) type Source<'a, T> = Box<dyn FnMut(&mut Run<T>) + Send + 'a>;

/// The values that a method has kept, for one that drops some of its tries.
pub(crate) struct Kept<T> {
    values: [T; 2 * RUN],
    count: usize,
}

impl<T: Copy + Default> Kept<T> {
    pub(crate) fn new() -> Self {
        Self {
            values: [T::default(); _],
            count: 0,
        }
    }

    /// Takes the next run. `keep_more` writes at the start of its room, and says how many it keeps.
    pub(crate) fn fill(
        &mut self,
        run: &mut Run<T>,
        mut keep_more: impl FnMut(&mut Run<T>) -> usize,
    ) {
        // Most methods drop nothing from most runs, and then nothing need be copied.
        if self.count == 0 {
            let kept = keep_more(run);
            if kept == RUN {
                return;
            }
            self.values[..kept].copy_from_slice(&run[..kept]);
            self.count = kept;
        }
        while self.count < RUN {
            let room = self.values[self.count..].first_chunk_mut();
            self.count += keep_more(room.expect("there is room for a run"));
        }
        run.copy_from_slice(&self.values[..RUN]);
        self.values.copy_within(RUN..self.count, 0);
        self.count -= RUN;
    }
}

/// Copies the values that pass the test to the start of `room`, and returns their number.
///
/// A dropped value is written too, and then overwritten. A branch on a random value would often be
/// mispredicted.
#[inline(always)]
pub(crate) fn keep_if<T: Copy>(
    values: &Run<T>,
    room: &mut Run<T>,
    test: impl Fn(T) -> bool,
) -> usize {
    let mut kept = 0;
    for &value in values {
        room[kept % RUN] = value;
        kept += usize::from(test(value));
    }
    kept
}
