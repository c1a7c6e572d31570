//! Many short numbered lists in one allocation, so that neighbours share cache lines.

pub(super) struct Buckets<T> {
    /// Where each list begins, and then where the last one ends.
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T> Default for Buckets<T> {
    fn default() -> Self {
        Self { starts: vec![0], items: Vec::new() }
    }
}

impl<T: Clone> Buckets<T> {
    /// Sorts items into `count` lists by the number beside each, keeping their order.
    pub(super) fn group(count: usize, entries: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut starts = vec![0; count + 1];
        entries.clone().for_each(|(list, _)| starts[list as usize + 1] += 1);
        for list in 0..count {
            starts[list + 1] += starts[list];
        }
        let filler = entries.clone().next();
        let mut items = filler.map_or(Vec::new(), |(_, item)| vec![item; starts[count] as usize]);
        let mut next = starts.clone();
        entries.for_each(|(list, item)| {
            items[next[list as usize] as usize] = item;
            next[list as usize] += 1;
        });
        Self { starts, items }
    }

    pub(super) fn push(&mut self, list: &[T]) {
        self.items.extend_from_slice(list);
        self.starts.push(self.items.len() as u32);
    }

    pub(super) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub(super) fn get(&self, list: u32) -> &[T] {
        &self.items[self.span(list)]
    }

    pub(super) fn get_mut(&mut self, list: u32) -> &mut [T] {
        let span = self.span(list);
        &mut self.items[span]
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &[T]> + Clone {
        (0..self.len() as u32).map(|list| self.get(list))
    }

    pub(super) fn items(&self) -> &[T] {
        &self.items
    }

    pub(super) fn map<U>(&self, convert: impl Fn(&T) -> U) -> Buckets<U> {
        Buckets { starts: self.starts.clone(), items: self.items.iter().map(convert).collect() }
    }

    #[inline]
    fn span(&self, list: u32) -> std::ops::Range<usize> {
        self.starts[list as usize] as usize..self.starts[list as usize + 1] as usize
    }
}
