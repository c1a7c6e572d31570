//! One batch's frames. What a viewer takes from the shared lane depends only on its old and new
//! cell and on its format, so each distinct pair is joined once for each format, and so is each cell's snapshot.

use bytes::Bytes;
use prost::Message;
use rustc_hash::FxHashMap;
use throng_proto::{
    Cell, CommonSight, Format, USUAL_SNAPSHOT_PART_BYTES, View,
    splice::{Arena, Field},
    v1::{Frame, Snapshot, Tick, TickBatch},
};

use super::index::GroupIndex;

/// Room in a snapshot part for everything but its blocks.
const PART_OVERHEAD_BYTES: usize = 256;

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
    groups: GroupIndex<'a>,
    arena: Arena,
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
    viewers: usize,
    bits_that_matter: u32,
    made: Vec<(Format, Frames<'a>)>,
}

impl<'a> FramesByFormat<'a> {
    pub(super) fn new(zone: &'a str, batch: &'a TickBatch, tick_ms: u32, viewers: usize) -> Self {
        let bits_that_matter =
            batch.groups.iter().fold(0, |bits, group| bits | group.needs | group.lacks);
        Self { zone, batch, tick_ms, viewers, bits_that_matter, made: Vec::new() }
    }

    #[inline]
    pub(super) fn of(&mut self, format: Format) -> &mut Frames<'a> {
        let format = Format(format.0 & self.bits_that_matter);
        let index = self.made.iter().position(|(made, _)| *made == format).unwrap_or_else(|| {
            self.made.push((
                format,
                Frames::new(self.zone, self.batch, self.tick_ms, format, self.viewers),
            ));
            self.made.len() - 1
        });
        &mut self.made[index].1
    }
}

impl<'a> Frames<'a> {
    fn new(
        zone: &'a str,
        batch: &'a TickBatch,
        tick_ms: u32,
        format: Format,
        viewers: usize,
    ) -> Self {
        let cells = batch.groups.iter().flat_map(|group| [group.from, group.to]).flatten();
        let sees_all = CommonSight::of(cells.map(Cell::from), batch.view_cells);
        let views = if sees_all.is_some() { 0 } else { viewers };
        Self {
            sees_all,
            everything: None,
            zone,
            batch,
            header: Tick { number: batch.number, unix_us: batch.unix_us, ..Tick::default() }
                .encode_to_vec(),
            interval: interval_field(tick_ms),
            groups: GroupIndex::new(batch, format),
            arena: Arena::default(),
            ticks: Vec::with_capacity(views),
            views: FxHashMap::with_capacity_and_hasher(views, Default::default()),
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
        wrap_tick(&mut self.arena, &frame[tick_start..items_end], personal, &self.interval)
    }

    /// The whole view from `cell`, as frames to be sent in order.
    pub(super) fn snapshot(&mut self, cell: Cell, personal: &[Bytes]) -> Vec<Bytes> {
        if !self.snapshots.contains_key(&cell) {
            let enters: Vec<Bytes> = self.groups.enters(self.view(cell));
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
    fn join_shared(&mut self, old: View, new: View) -> usize {
        let [last, mut pieces] = std::mem::take(&mut self.pieces);
        pieces.clear();
        self.groups.add_pieces(old, new, &mut pieces);
        if self.ticks.is_empty()
            || !pieces
                .iter()
                .map(|piece| *piece as *const [u8])
                .eq(last.iter().map(|piece| *piece as *const [u8]))
        {
            self.ticks.push(wrap_tick(&mut self.arena, &self.header, &pieces, &self.interval));
        }
        self.pieces = [pieces, last];
        self.ticks.len() - 1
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

fn wrap_tick(
    arena: &mut Arena,
    start: &[u8],
    pieces: &[impl AsRef<[u8]>],
    interval: &[u8],
) -> TickFrame {
    let tick_bytes = start.len() + pieces.iter().map(|piece| piece.as_ref().len()).sum::<usize>();
    let item_bytes = Field::ITEM_TICK.size(tick_bytes);
    let items_end = Field::FRAME_ITEMS.size(item_bytes);
    let frame = arena.piece(items_end + interval.len(), |frame| {
        Field::FRAME_ITEMS.open(item_bytes, frame);
        Field::ITEM_TICK.open(tick_bytes, frame);
        frame.extend_from_slice(start);
        pieces.iter().for_each(|piece| frame.extend_from_slice(piece.as_ref()));
        frame.extend_from_slice(interval);
    });
    TickFrame { frame, tick_start: items_end - tick_bytes, items_end }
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
