//! Cells and views: the one definition of "in sight" that zones and gateways share.

use glam::IVec3;

use crate::v1;

/// A cube of the grid. Cells sort by x, then z, then y, so that a view is a few sorted runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    pub x: i32,
    pub z: i32,
    pub y: i32,
}

impl Cell {
    /// A number that differs for any two cells of a zone, and is quicker to hash.
    #[inline]
    pub fn packed(self) -> u64 {
        let part = |coordinate: i32| u64::from(coordinate.cast_unsigned() & 0x1f_ffff);
        part(self.x) << 42 | part(self.z) << 21 | part(self.y)
    }
}

/// The cells within `reach` of `centre` on every axis. Sight is symmetric.
#[derive(Clone, Copy, Debug)]
pub struct View {
    pub centre: Cell,
    pub reach: u32,
}

impl View {
    #[inline]
    pub fn contains(self, cell: Cell) -> bool {
        cell.x.abs_diff(self.centre.x) <= self.reach
            && cell.z.abs_diff(self.centre.z) <= self.reach
            && cell.y.abs_diff(self.centre.y) <= self.reach
    }

    /// Sorted ranges that together hold the view, and also the cells above and below it.
    pub fn runs(self) -> impl Iterator<Item = std::ops::RangeInclusive<Cell>> {
        let Cell { x, z, .. } = self.centre;
        let reach = self.reach as i32;
        (x - reach..=x + reach).map(move |x| {
            Cell { x, z: z - reach, y: i32::MIN }..=Cell { x, z: z + reach, y: i32::MAX }
        })
    }
}

/// The cells that are in sight of every one of some others. In a crowd that is all that matter,
/// and one test then stands for a test of each view.
#[derive(Clone, Copy, Debug)]
pub struct CommonSight {
    low: IVec3,
    high: IVec3,
}

impl CommonSight {
    /// `None` if there is no such cell.
    pub fn of(cells: impl IntoIterator<Item = Cell>, reach: u32) -> Option<Self> {
        let reach = IVec3::splat(reach.try_into().unwrap_or(i32::MAX));
        let everywhere = Self { low: IVec3::MIN, high: IVec3::MAX };
        cells.into_iter().try_fold(everywhere, |Self { low, high }, Cell { x, y, z }| {
            let centre = IVec3::new(x, y, z);
            let (low, high) =
                (low.max(centre.saturating_sub(reach)), high.min(centre.saturating_add(reach)));
            low.cmple(high).all().then_some(Self { low, high })
        })
    }

    #[inline]
    pub fn contains(&self, Cell { x, y, z }: Cell) -> bool {
        let cell = IVec3::new(x, y, z);
        (self.low.cmple(cell) & cell.cmple(self.high)).all()
    }
}

impl From<Cell> for v1::Cell {
    fn from(Cell { x, y, z }: Cell) -> Self {
        Self { x, y, z }
    }
}

impl From<v1::Cell> for Cell {
    fn from(v1::Cell { x, y, z }: v1::Cell) -> Self {
        Self { x, y, z }
    }
}
