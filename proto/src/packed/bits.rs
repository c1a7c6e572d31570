//! Bits, from the highest of each byte down, and numbers in the exponential Golomb code.

use super::Malformed;

/// A number's leading zeros and its order add up to this at most, so it fits in 31 bits.
const MAX_EXPONENT: u32 = 30;

#[derive(Default)]
pub(super) struct BitWriter {
    bytes: Vec<u8>,
    /// Its lowest `waiting_count` bits are not in `bytes` yet.
    waiting: u64,
    waiting_count: u32,
}

impl BitWriter {
    /// Writes behind what `bytes` holds.
    pub(super) fn after(bytes: Vec<u8>) -> Self {
        Self { bytes, ..Self::default() }
    }

    #[inline]
    pub(super) fn bits(&mut self, value: u32, count: u32) {
        self.waiting = self.waiting << count | u64::from(value);
        self.waiting_count += count;
        if self.waiting_count >= 32 {
            self.waiting_count -= 32;
            self.bytes.extend(((self.waiting >> self.waiting_count) as u32).to_be_bytes());
        }
    }

    #[inline]
    pub(super) fn flag(&mut self, is_set: bool) {
        self.bits(is_set.into(), 1);
    }

    #[inline(always)]
    pub(super) fn number(&mut self, value: u32, order: u32) {
        let code = value + (1 << order);
        let (width, zeros) = (code.ilog2() + 1, code.ilog2() - order);
        if zeros + width <= 32 {
            self.bits(code, zeros + width);
        } else {
            self.bits(0, zeros);
            self.bits(code, width);
        }
    }

    #[inline]
    pub(super) fn signed(&mut self, value: i32, order: u32) {
        self.number(crate::columns::zigzag(value), order);
    }

    pub(super) fn byte_count(&self) -> usize {
        self.bytes.len() + self.waiting_count.div_ceil(8) as usize
    }

    /// Fills the last byte with zeros.
    pub(super) fn finish(mut self) -> Vec<u8> {
        let rest = ((self.waiting << (32 - self.waiting_count)) as u32).to_be_bytes();
        self.bytes.extend(&rest[..self.waiting_count.div_ceil(8) as usize]);
        self.bytes
    }
}

pub(super) struct BitReader<'a> {
    bytes: &'a [u8],
    /// Its highest `ready_count` bits come next, and the others are 0.
    ready: u64,
    ready_count: u32,
}

impl<'a> BitReader<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, ready: 0, ready_count: 0 }
    }

    /// Up to 31.
    #[inline]
    pub(super) fn bits(&mut self, count: u32) -> Result<u32, Malformed> {
        self.refill();
        self.ready_count =
            self.ready_count.checked_sub(count).ok_or(Malformed("packed bits end too soon"))?;
        let value = (self.ready >> 32 >> (32 - count)) as u32;
        self.ready <<= count;
        Ok(value)
    }

    #[inline]
    pub(super) fn flag(&mut self) -> Result<bool, Malformed> {
        Ok(self.bits(1)? == 1)
    }

    #[inline]
    pub(super) fn number(&mut self, order: u32) -> Result<u32, Malformed> {
        self.refill();
        let zeros = self.ready.leading_zeros().min(self.ready_count);
        if zeros + order > MAX_EXPONENT {
            return Err(Malformed("a packed number is too large"));
        }
        self.bits(zeros)?;
        Ok(self.bits(zeros + order + 1)? - (1 << order))
    }

    #[inline]
    pub(super) fn signed(&mut self, order: u32) -> Result<i32, Malformed> {
        let zigzag = self.number(order)?.cast_signed();
        Ok(zigzag >> 1 ^ -(zigzag & 1))
    }

    pub(super) fn finish(&self) -> Result<(), Malformed> {
        if self.bytes.is_empty() && self.ready_count < 8 {
            Ok(())
        } else {
            Err(Malformed("bytes follow the last packed row"))
        }
    }

    #[inline]
    fn refill(&mut self) {
        while self.ready_count < 32
            && let Some(byte) = self.bytes.split_off_first()
        {
            self.ready |= u64::from(*byte) << (56 - self.ready_count);
            self.ready_count += 8;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_have_the_codes_that_the_protocol_lists() {
        let mut writer = BitWriter::default();
        [(0, 0), (1, 0), (2, 0), (3, 0), (0, 2), (5, 2)]
            .into_iter()
            .for_each(|(value, order)| writer.number(value, order));
        // 1, 010, 011, 00100, 100, 01001
        assert_eq!(writer.finish(), [0b1010_0110, 0b0100_1000, 0b1001_0000]);
    }

    #[test]
    fn numbers_of_every_width_come_back_and_a_wider_one_is_refused() {
        let cases = || (0..30).flat_map(|width| [0, 3, 10].map(|order| (-1 << width, order)));
        let mut writer = BitWriter::default();
        cases().for_each(|(value, order)| writer.signed(value, order));
        let bytes = writer.finish();
        let mut reader = BitReader::new(&bytes);
        cases().for_each(|(value, order)| assert_eq!(reader.signed(order), Ok(value)));
        assert_eq!(reader.finish(), Ok(()));
        assert!(reader.number(0).is_err());
        assert!(BitReader::new(&[0, 0, 0, 1, 255, 255, 255, 255]).number(0).is_err());
    }
}
