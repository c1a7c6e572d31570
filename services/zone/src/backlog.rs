//! Queued saves that have not left the zone yet. It keeps only each record's newest, so however long
//! the queue is down, it holds no more than there are records.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use throng_proto::v1::QueuedSave;

/// A send takes no further save once it is this large.
const SEND_BYTES: usize = 4 << 20;

#[derive(Default)]
pub(crate) struct Backlog {
    saves: FxHashMap<u64, QueuedSave>,
    /// Record ids, longest waiting first.
    order: VecDeque<u64>,
}

impl Backlog {
    pub(crate) fn len(&self) -> usize {
        self.saves.len()
    }

    pub(crate) fn add(&mut self, save: QueuedSave) {
        let age =
            |save: &QueuedSave| save.record.as_ref().map(|record| (record.claim, record.version));
        let Some(id) = save.record.as_ref().map(|record| record.id) else { return };
        match self.saves.get_mut(&id) {
            Some(kept) if age(kept) < age(&save) => *kept = save,
            Some(_) => {}
            None => {
                self.saves.insert(id, save);
                self.order.push_back(id);
            }
        }
    }

    /// For a record that the zone is letting go of.
    pub(crate) fn forget(&mut self, id: u64) {
        if self.saves.remove(&id).is_some() {
            self.order.retain(|other| *other != id);
        }
    }

    /// The longest waiting saves, as many as one send holds.
    pub(crate) fn take_next(&mut self) -> Vec<QueuedSave> {
        self.take(SEND_BYTES)
    }

    pub(crate) fn take_all(&mut self) -> Vec<QueuedSave> {
        self.take(usize::MAX)
    }

    fn take(&mut self, mut bytes: usize) -> Vec<QueuedSave> {
        let mut taken = Vec::new();
        while bytes > 0
            && let Some(save) = self.order.pop_front().and_then(|id| self.saves.remove(&id))
        {
            bytes = bytes.saturating_sub(prost::Message::encoded_len(&save));
            taken.push(save);
        }
        taken
    }
}

#[cfg(test)]
mod tests {
    use throng_proto::v1::Record;

    use super::*;

    #[test]
    fn a_failed_send_that_comes_back_never_replaces_a_newer_save() {
        let save = |id, version| QueuedSave {
            record: Some(Record { id, version, ..Default::default() }),
            ..Default::default()
        };
        let mut backlog = Backlog::default();
        [save(1, 1), save(2, 1), save(1, 2), save(3, 1)]
            .into_iter()
            .for_each(|save| backlog.add(save));
        let failed = backlog.take(1);
        assert_eq!(failed, [save(1, 2)]);
        backlog.add(save(1, 3));
        failed.into_iter().for_each(|save| backlog.add(save));
        backlog.forget(3);
        assert_eq!(backlog.take(1000), [save(2, 1), save(1, 3)]);
    }

    #[test]
    fn a_send_takes_no_further_save_after_4_mib() {
        let mut backlog = Backlog::default();
        for id in 1..=33 {
            let record = Some(Record { id, body: vec![0; 128 << 10].into(), ..Default::default() });
            backlog.add(QueuedSave { record, ..Default::default() });
        }
        assert_eq!([backlog.take_next().len(), backlog.take_next().len()], [32, 1]);
    }
}
