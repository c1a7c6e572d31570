//! One batch's frames. What a viewer takes from the shared lane depends only on its old and new
//! cell and on its format, so each distinct pair is joined once for each format, and so is each cell's snapshot.

use bytes::Bytes;
use prost::Message;
use rustc_hash::FxHashMap;
use throng_proto::{
    Cell, CommonSight, Format, USUAL_SNAPSHOT_PART_BYTES, View,
    splice::Field,
    v1::{Frame, Group, Snapshot, Tick, TickBatch},
};

/// Room in a snapshot part for everything but its blocks.
const PART_OVERHEAD_BYTES: usize = 256;

/// A group's place in an index, with both its cells.
#[derive(Clone, Copy)]
struct Entry<'a> {
    cell: Cell,
    other: Option<Cell>,
    group: &'a Group,
}

/// A frame of one tick, ending with the usual send interval.
#[derive(Clone)]
pub(super) struct TickFrame {
    pub frame: Bytes,
    /// Where the encoded `Tick` starts, and where the interval does.
    tick_start: usize,
    pub items_end: usize,
}

pub(super) struct Frames<'a> {
    zone: &'a str,
    batch: &'a TickBatch,
    header: Vec<u8>,
    interval: Vec<u8>,
    /// Groups by their new cell, groups with a leave by their old cell, and effects by cell.
    arriving: Vec<Entry<'a>>,
    leaving: Vec<Entry<'a>>,
    effects: Vec<Entry<'a>>,
    /// An index into `ticks` for each pair of cells.
    views: FxHashMap<(u64, u64), usize>,
    /// Where a viewer sees every group, and the index for those who were and are there.
    sees_all: Option<CommonSight>,
    everything: Option<usize>,
    ticks: Vec<TickFrame>,
    snapshots: FxHashMap<Cell, Vec<Bytes>>,
    /// What the last of `ticks` was joined from, and room for the next.
    pieces: [Vec<&'a [u8]>; 2],
}

/// The end of a frame that announces a send interval.
pub(super) fn interval_field(interval_ms: u32) -> Vec<u8> {
    Frame { items: Vec::new(), interval_ms }.encode_to_vec()
}

/// Formats that no group of the batch tells apart share their frames.
pub(super) struct FramesByFormat<'a> {
    zone: &'a str,
    batch: &'a TickBatch,
    tick_ms: u32,
    bits_that_matter: u32,
    made: Vec<(Format, Frames<'a>)>,
}

impl<'a> FramesByFormat<'a> {
    pub(super) fn new(zone: &'a str, batch: &'a TickBatch, tick_ms: u32) -> Self {
        let bits_that_matter =
            batch.groups.iter().fold(0, |bits, group| bits | group.needs | group.lacks);
        Self { zone, batch, tick_ms, bits_that_matter, made: Vec::new() }
    }

    #[inline]
    pub(super) fn of(&mut self, format: Format) -> &mut Frames<'a> {
        let format = Format(format.0 & self.bits_that_matter);
        let index = self.made.iter().position(|(made, _)| *made == format).unwrap_or_else(|| {
            self.made.push((format, Frames::new(self.zone, self.batch, self.tick_ms, format)));
            self.made.len() - 1
        });
        &mut self.made[index].1
    }
}

impl<'a> Frames<'a> {
    fn new(zone: &'a str, batch: &'a TickBatch, tick_ms: u32, format: Format) -> Self {
        let index = |entry: &dyn Fn(&'a Group) -> Option<Entry<'a>>| {
            let taken = batch.groups.iter().filter(|group| format.is_in(group.audience()));
            let mut entries: Vec<Entry> = taken.filter_map(entry).collect();
            entries.sort_by_key(|entry| entry.cell.x);
            entries
        };
        let by_new = |group: &'a Group| {
            Some(Entry { cell: group.to?.into(), other: group.from.map(Into::into), group })
        };
        let by_old = |group: &'a Group| {
            Some(Entry { cell: group.from?.into(), other: group.to.map(Into::into), group })
        };
        let cells = batch.groups.iter().flat_map(|group| [group.from, group.to]).flatten();
        Self {
            sees_all: CommonSight::of(cells.map(Cell::from), batch.view_cells),
            everything: None,
            zone,
            batch,
            header: Tick { number: batch.number, unix_us: batch.unix_us, ..Tick::default() }
                .encode_to_vec(),
            interval: interval_field(tick_ms),
            arriving: index(&|group| {
                by_new(group).filter(|_| !group.enter.is_empty() || !group.change.is_empty())
            }),
            leaving: index(&|group| by_old(group).filter(|_| !group.leave.is_empty())),
            effects: index(&|group| by_new(group).filter(|_| !group.effects.is_empty())),
            ticks: Vec::new(),
            views: FxHashMap::default(),
            snapshots: FxHashMap::default(),
            pieces: Default::default(),
        }
    }

    /// The shared lane's tick for a viewer that was in `old` and is in `new`.
    #[inline]
    pub(super) fn tick(&mut self, old: Cell, new: Cell) -> &TickFrame {
        let sees_all = self.sees_all.is_some_and(|all| all.contains(old) && all.contains(new));
        let index = match self.everything {
            Some(index) if sees_all => index,
            _ => self.index_for(old, new, sees_all),
        };
        &self.ticks[index]
    }

    fn index_for(&mut self, old: Cell, new: Cell, sees_all: bool) -> usize {
        let key = (old.packed(), new.packed());
        self.views.get(&key).copied().unwrap_or_else(|| {
            let index = self.join_shared(self.view(old), self.view(new));
            self.views.insert(key, index);
            self.everything = self.everything.or(sees_all.then_some(index));
            index
        })
    }

    /// The same with a personal lane.
    pub(super) fn tick_with(&mut self, old: Cell, new: Cell, personal: &[Bytes]) -> TickFrame {
        let TickFrame { frame, tick_start, items_end } = self.tick(old, new).clone();
        self.wrap_tick(&frame[tick_start..items_end], personal)
    }

    /// The whole view from `cell`, as frames to be sent in order.
    pub(super) fn snapshot(&mut self, cell: Cell, personal: &[Bytes]) -> Vec<Bytes> {
        if !self.snapshots.contains_key(&cell) {
            let enters: Vec<Bytes> = in_view(&self.arriving, self.view(cell))
                .flat_map(|entry| entry.group.enter.clone())
                .collect();
            self.snapshots
                .insert(cell, parts(&enters).map(|pieces| self.wrap_part(pieces, false)).collect());
        }
        let mut frames = self.snapshots[&cell].clone();
        let mut own: Vec<&[Bytes]> = parts(personal).collect();
        let last = own.pop().unwrap_or_default();
        frames.extend(own.into_iter().map(|pieces| self.wrap_part(pieces, false)));
        frames.push(self.wrap_part(last, true));
        frames
    }

    fn view(&self, centre: Cell) -> View {
        View { centre, reach: self.batch.view_cells }
    }

    /// Returns an index into `ticks`. In a crowd, most views take the same pieces, and share a frame.
    #[cold]
    fn join_shared(&mut self, old: View, new: View) -> usize {
        let [last, mut pieces] = std::mem::take(&mut self.pieces);
        pieces.clear();
        for Entry { other: from, group, .. } in in_view(&self.arriving, new) {
            if from.is_some_and(|from| old.contains(from)) {
                pieces.push(&group.change);
            } else {
                pieces.extend(group.enter.iter().map(|piece| &piece[..]));
            }
        }
        let gone = in_view(&self.leaving, old)
            .filter(|entry| !entry.other.is_some_and(|to| new.contains(to)));
        pieces.extend(gone.map(|entry| &entry.group.leave[..]));
        // Last, so that an entity's enter comes before any effect that names it.
        pieces.extend(in_view(&self.effects, new).map(|entry| &entry.group.effects[..]));
        if self.ticks.is_empty()
            || !pieces
                .iter()
                .map(|piece| *piece as *const [u8])
                .eq(last.iter().map(|piece| *piece as *const [u8]))
        {
            self.ticks.push(self.wrap_tick(&self.header, &pieces));
        }
        self.pieces = [pieces, last];
        self.ticks.len() - 1
    }

    fn wrap_tick(&self, start: &[u8], pieces: &[impl AsRef<[u8]>]) -> TickFrame {
        let tick_bytes =
            start.len() + pieces.iter().map(|piece| piece.as_ref().len()).sum::<usize>();
        let item_bytes = Field::ITEM_TICK.size(tick_bytes);
        let items_end = Field::FRAME_ITEMS.size(item_bytes);
        let mut frame = Vec::with_capacity(items_end + self.interval.len());
        Field::FRAME_ITEMS.open(item_bytes, &mut frame);
        Field::ITEM_TICK.open(tick_bytes, &mut frame);
        frame.extend_from_slice(start);
        pieces.iter().for_each(|piece| frame.extend_from_slice(piece.as_ref()));
        frame.extend_from_slice(&self.interval);
        TickFrame { frame: frame.into(), tick_start: items_end - tick_bytes, items_end }
    }

    fn wrap_part(&self, pieces: &[Bytes], last: bool) -> Bytes {
        let mut snapshot =
            Snapshot { zone: self.zone.to_owned(), epoch: self.batch.epoch, last, tick: None }
                .encode_to_vec();
        Field::SNAPSHOT_TICK
            .open(self.header.len() + pieces.iter().map(Bytes::len).sum::<usize>(), &mut snapshot);
        snapshot.extend_from_slice(&self.header);
        pieces.iter().for_each(|piece| snapshot.extend_from_slice(piece));
        Field::FRAME_ITEMS.wrap(&Field::ITEM_SNAPSHOT.wrap(&snapshot)).into()
    }
}

fn in_view<'a>(entries: &[Entry<'a>], view: View) -> impl Iterator<Item = Entry<'a>> {
    let (centre, reach) = (i64::from(view.centre.x), i64::from(view.reach));
    let first = entries.partition_point(|entry| i64::from(entry.cell.x) < centre - reach);
    let slab =
        entries[first..].iter().take_while(move |entry| i64::from(entry.cell.x) <= centre + reach);
    slab.filter(move |entry| view.contains(entry.cell)).copied()
}

/// Runs of pieces that each fit in a part.
fn parts(pieces: &[Bytes]) -> impl Iterator<Item = &[Bytes]> {
    let mut bytes = 0;
    pieces.chunk_by(move |piece, next| {
        bytes += piece.len();
        let fits = bytes + next.len() + PART_OVERHEAD_BYTES < USUAL_SNAPSHOT_PART_BYTES;
        if !fits {
            bytes = 0;
        }
        fits
    })
}
