//! Standard normal values, by Marsaglia's polar method. Two words are a point in a square. One
//! within the unit circle gives two values, and any other is dropped.

use crate::distribution::arithmetic::{take_ln, unit};
use crate::stream::run::{Kept, RUN, Run};
use crate::stream::words::Words;
use crate::vector::vectorised;

/// No point is nearer than 2^-52 to the centre, so no value is as far from 0 as this.
pub(crate) const MOST_DEVIATIONS: f64 = 13.0;
const POINTS: usize = RUN / 2;

pub(crate) struct Normals {
    words: Words,
    /// The x and the y of each point in the circle.
    points: Kept<f64>,
}

impl Normals {
    pub(crate) fn new(words: Words) -> Self {
        Self {
            words,
            points: Kept::new(),
        }
    }

    pub(crate) fn fill(&mut self, run: &mut Run<f64>) {
        self.points
            .fill(run, |room| keep_points_in_circle(self.words.array(), room));
        stretch(run);
    }
}

vectorised! {
    fn keep_points_in_circle(words: &Run<u64>, room: &mut Run<f64>) -> usize {
        let mut coordinates = [0.0; RUN];
        for (coordinate, &word) in coordinates.iter_mut().zip(words) {
            *coordinate = 2.0 * unit(word) - 1.0;
        }
        let (points, _) = coordinates.as_chunks::<2>();
        let mut is_inside = [0; POINTS];
        for (is_inside, [x, y]) in is_inside.iter_mut().zip(points) {
            *is_inside = usize::from(x * x + y * y < 1.0);
        }
        let (kept_points, _) = room.as_chunks_mut::<2>();
        let mut kept = 0;
        for (point, is_inside) in points.iter().zip(&is_inside) {
            kept_points[kept % POINTS] = *point;
            kept += is_inside;
        }
        2 * kept
    }

    fn stretch(coordinates: &mut Run<f64>) {
        let (points, _) = coordinates.as_chunks_mut::<2>();
        let mut squares = [0.0; POINTS];
        for (square, [x, y]) in squares.iter_mut().zip(&*points) {
            *square = x * x + y * y;
        }
        let mut logarithms = squares;
        take_ln(&mut logarithms);
        for (point, (logarithm, square)) in points.iter_mut().zip(logarithms.iter().zip(&squares)) {
            let factor = (-2.0 * logarithm / square).sqrt();
            *point = [point[0] * factor, point[1] * factor];
        }
    }
}
