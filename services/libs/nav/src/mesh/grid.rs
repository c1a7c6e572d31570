//! A grid that finds boxes by place, in memory proportional to their number.
//!
//! Cells wrap round a table of fixed size, so a far-off island does not coarsen the rest.

use glam::{IVec2, Vec2};

use super::buckets::Buckets;
use crate::plan::Rect;

/// Cells grow until an average box is in no more than this many.
const CELLS_PER_BOX: u64 = 8;

pub(super) struct Grid {
    boxes: Vec<Rect>,
    layout: Layout,
    slots: Buckets<u32>,
}

#[derive(Clone, Copy)]
struct Layout {
    whole: Rect,
    cells_per_m: f32,
    slot_mask: u32,
}

impl Grid {
    /// The boxes must be finite and have some width.
    pub(super) fn new(boxes: Vec<Rect>) -> Self {
        let join = |a: Rect, b: Rect| Rect { min: a.min.min(b.min), max: a.max.max(b.max) };
        let whole = boxes.iter().copied().reduce(join);
        let whole = whole.unwrap_or(Rect { min: Vec2::ZERO, max: Vec2::ZERO });
        let mut widths: Vec<_> = boxes.iter().map(|b| (b.max - b.min).max_element()).collect();
        widths.push(f32::MAX);
        let middle = boxes.len() / 2;
        let median = *widths.select_nth_unstable_by(middle, f32::total_cmp).1;

        let slot_count = (4 * boxes.len()).next_power_of_two();
        let mut layout =
            Layout { whole, cells_per_m: 1.0 / median, slot_mask: slot_count as u32 - 1 };
        let allowed = CELLS_PER_BOX * boxes.len() as u64;
        while boxes.iter().fold(0, |sum: u64, b| sum.saturating_add(layout.cell_count(b))) > allowed
        {
            layout.cells_per_m /= 1.5;
        }
        let entries = (0..).zip(&boxes).flat_map(|(i, b)| layout.slots(b).map(move |s| (s, i)));
        let slots = Buckets::group(slot_count, entries);
        Self { boxes, layout, slots }
    }

    pub(super) fn cell_m(&self) -> f32 {
        1.0 / self.layout.cells_per_m
    }

    /// The boxes that hold `point`.
    #[inline]
    pub(super) fn at(&self, point: Vec2) -> impl Iterator<Item = u32> {
        let listed = self.slots.get(self.layout.slot(self.layout.cell(point)));
        let area = Rect { min: point, max: point };
        listed.iter().copied().filter(move |&index| self.boxes[index as usize].overlaps(&area))
    }

    /// Visits the boxes that overlap `area`, some more than once, and says how many it examined.
    pub(super) fn visit(&self, area: &Rect, mut visit: impl FnMut(u32)) -> usize {
        let mut examined = 0;
        let mut examine = |index: u32| {
            examined += 1;
            if self.boxes[index as usize].overlaps(area) {
                visit(index);
            }
        };
        if self.layout.cell_count(area) > self.boxes.len() as u64 {
            (0..self.boxes.len() as u32).for_each(examine);
        } else {
            self.layout.slots(area).flat_map(|slot| self.slots.get(slot)).for_each(|&i| examine(i));
        }
        examined
    }
}

impl Layout {
    #[inline]
    fn cell(&self, point: Vec2) -> IVec2 {
        let inside = point.max(self.whole.min).min(self.whole.max);
        ((inside - self.whole.min) * self.cells_per_m).as_ivec2()
    }

    #[inline]
    fn slot(&self, cell: IVec2) -> u32 {
        // Rows start at scattered slots, and stay contiguous.
        let row = (cell.y as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        let row = (row * (u64::from(self.slot_mask) + 1)) >> 32;
        (row as u32).wrapping_add(cell.x as u32) & self.slot_mask
    }

    fn cell_count(&self, area: &Rect) -> u64 {
        let size = self.cell(area.max) - self.cell(area.min) + 1;
        size.x as u64 * size.y as u64
    }

    fn slots(self, area: &Rect) -> impl Iterator<Item = u32> + Clone + use<> {
        let (low, end) = (self.cell(area.min), self.cell(area.max) + 1);
        (low.y..end.y).flat_map(move |y| (low.x..end.x).map(move |x| self.slot(IVec2::new(x, y))))
    }
}
