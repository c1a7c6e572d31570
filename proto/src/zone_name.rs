//! The names of what is leased. A zone of the world file has no `#` in its name. A copy of an instanced
//! zone is `TEMPLATE#NUMBER`, and a shard of keyed records is `#NUMBER`.

/// Stored rows name their shards, so neither this nor `shard_of` may ever change.
pub const SHARD_COUNT: u64 = 16;

/// The family of every shard.
pub const SHARDS: &str = "#";

pub fn shard(number: u64) -> String {
    format!("#{number}")
}

/// The top four bits of the key's 64-bit FNV-1a hash, after a multiplication that mixes its last bytes in.
pub fn shard_of(key: &str) -> String {
    let hash = key.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    });
    shard(hash.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 60)
}

pub fn is_shard(name: &str) -> bool {
    name.starts_with('#')
}

pub fn copy(template: &str, number: u64) -> String {
    format!("{template}#{number:016x}")
}

pub fn is_copy(name: &str) -> bool {
    name.contains('#') && !is_shard(name)
}

/// The world file's name for a zone or a copy.
pub fn template(name: &str) -> &str {
    name.split_once('#').map_or(name, |(template, _)| template)
}

/// The name without its number. A replica that can run one of a family can run all.
pub fn family(name: &str) -> &str {
    name.split_inclusive('#').next().unwrap_or(name)
}

/// Stands for a key's copy where that copy's name is not known.
pub fn of_instance_key(template: &str, key: &str) -> String {
    format!("{template}/{key}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_s_shard_never_changes_and_like_keys_spread_evenly() {
        assert_eq!(["world", "guild:7", "bank:ada"].map(shard_of), ["#10", "#6", "#6"]);
        for number in 0..SHARD_COUNT {
            let keys =
                (0..1600).filter(|index| shard_of(&format!("bank:{index}")) == shard(number));
            assert!((60..140).contains(&keys.count()));
        }
    }
}
