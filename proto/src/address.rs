//! Where parcels go, and the rules for keys.

use crate::v1::{Address, Parcel};

const MAX_KEY_BYTES: usize = 200;

/// The same rule holds for keyed records' keys, instances' keys, idempotency keys and topics' names.
pub fn check_key(key: &str) -> Result<(), String> {
    if (1..=MAX_KEY_BYTES).contains(&key.len()) && !key.contains(char::is_control) {
        return Ok(());
    }
    Err(format!("use 1 to {MAX_KEY_BYTES} bytes, without control characters"))
}

/// What stands before a key's first colon, or all of it.
pub fn kind_of_key(key: &str) -> &str {
    key.split_once(':').map_or(key, |(kind, _)| kind)
}

impl Address {
    pub fn of_record(record: u64) -> Self {
        Self { record, key: String::new() }
    }

    pub fn of_key(key: &str) -> Self {
        Self { record: 0, key: key.to_owned() }
    }

    pub fn is_world(&self) -> bool {
        self.record == 0 && self.key.is_empty()
    }
}

static WORLD: Address = Address { record: 0, key: String::new() };

impl Parcel {
    pub fn sender(&self) -> &Address {
        self.from.as_ref().unwrap_or(&WORLD)
    }

    pub fn receiver(&self) -> &Address {
        self.to.as_ref().unwrap_or(&WORLD)
    }
}
