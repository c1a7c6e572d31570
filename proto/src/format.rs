//! The encodings of the shared lane. Each is encoded once for all viewers who take it.

use crate::{capability, v1::Group};

/// A bit for each of a viewer's capabilities that changes how its entities are encoded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Format(pub u32);

impl Format {
    pub const PLAIN: Self = Self(0);
    pub const CARRIERS: Self = Self(1);
    pub const PACKED: Self = Self(2);

    pub fn of(capabilities: &[String]) -> Self {
        let bit = |name: &String| match name.as_str() {
            capability::CARRIERS => Self::CARRIERS.0,
            capability::PACKED => Self::PACKED.0,
            _ => 0,
        };
        Self(capabilities.iter().map(bit).fold(0, |bits, bit| bits | bit))
    }

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub fn is_in(self, audience: Audience) -> bool {
        self.has(audience.needs) && self.0 & audience.lacks.0 == 0
    }
}

/// The viewers who take a group. By default that is all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Audience {
    pub needs: Format,
    pub lacks: Format,
}

impl Audience {
    pub const ALL: Self = Self { needs: Format::PLAIN, lacks: Format::PLAIN };
    pub const WITH_CARRIERS: Self = Self { needs: Format::CARRIERS, ..Self::ALL };
    pub const WITHOUT_CARRIERS: Self = Self { lacks: Format::CARRIERS, ..Self::ALL };
    pub const PACKED: Self = Self { needs: Format::PACKED, ..Self::ALL };
    pub const UNPACKED: Self = Self { lacks: Format::PACKED, ..Self::ALL };
}

impl Group {
    pub fn audience(&self) -> Audience {
        Audience { needs: Format(self.needs), lacks: Format(self.lacks) }
    }
}
