//! A game whose parcels say what their receivers are to do with them, for tests and benchmarks.
//!
//! A character's or a box's data is the text of all that it has taken, a line for each parcel.

use throng::{
    Address, DataError, Delivery, EntityId, FoundCharacter, Game, KeyedKind, KeyedRecord,
    KeyedRules, Outcome, Parcel, Receipt, Receiver, RequestId, Save, TopicMessage, Zone,
};

const FLOOD_BYTES: usize = 200;

#[derive(Clone, Default)]
pub struct PostOffice<const SCHEMA: u32 = 1> {
    /// What its zone's rules have heard, in words.
    pub heard: Vec<String>,
    /// How many parcels each tick sends, and over how many counters.
    flood: (u64, u64),
    flooded: u64,
}

/// Acts before it decides, so that there is always something to undo.
fn obey(receiver: &mut Receiver<String>, parcel: &Parcel) -> Result<Delivery, DataError> {
    let order = String::from_utf8(parcel.data.clone())?;
    let is_open = receiver.data().contains("open\n");
    if parcel.returned && order != "bounce" {
        *receiver.edit() += &format!("back: {order}\n");
        return Ok(Delivery::Take);
    }
    *receiver.edit() += &format!("{order}\n");
    let (verb, number) = order
        .split_once(' ')
        .map_or((&*order, 0), |(verb, number)| (verb, number.parse().unwrap_or(0)));
    match verb {
        "open" => receiver.offer_again(),
        "grow" => *receiver.edit() += &"x".repeat(number),
        "clear" => {
            receiver.edit().clear();
            receiver.offer_again();
        }
        "echo" => (0..number)
            .try_for_each(|_| receiver.send(&Address::Key("box:echoes".into()), b"echo".into()))?,
        "wait" if is_open => {}
        "wait" | "return" | "bounce" | "panic" | "fail" => {
            receiver.send(&Address::Key("box:undone".into()), b"leak".into())?;
            return match verb {
                "wait" => Ok(Delivery::Wait),
                "panic" => panic!("a parcel asked for it"),
                "fail" => Err("a parcel asked for it".into()),
                _ => Ok(Delivery::Return),
            };
        }
        _ => {}
    }
    Ok(Delivery::Take)
}

impl<const SCHEMA: u32> Game for PostOffice<SCHEMA> {
    type Data = String;

    const SCHEMA: u32 = SCHEMA;

    fn world(&self) -> &str {
        crate::DUNGEON_WORLD
    }

    fn create(&mut self, _: &mut Zone<Self>, _: &str, _: &[u8]) -> Outcome<String> {
        Ok(String::new())
    }

    fn encode(&self, text: &String) -> Vec<u8> {
        text.clone().into()
    }

    fn decode(&self, bytes: &[u8]) -> Result<String, DataError> {
        Ok(String::from_utf8(bytes.into())?)
    }

    fn keyed_records(&self) -> Vec<KeyedKind> {
        vec![KeyedKind::new("box", Boxes), KeyedKind::new("counter", Counters)]
    }

    /// `flood PARCELS COUNTERS`
    fn action(&mut self, _: &mut Zone<Self>, _: EntityId, action: &[u8]) -> Outcome {
        let numbers: Vec<u64> = String::from_utf8_lossy(action)
            .split(' ')
            .filter_map(|word| word.parse().ok())
            .collect();
        self.flood = (numbers[0], numbers[1]);
        Ok(())
    }

    fn tick(&mut self, zone: &mut Zone<Self>) -> Outcome {
        let (parcels, counters) = self.flood;
        for sender in zone.players().collect::<Vec<_>>().into_iter().cycle().take(parcels as usize)
        {
            self.flooded += 1;
            let key = if counters == 1 {
                "counter:large".to_owned()
            } else {
                format!("counter:{}", zone.random_bits() % counters)
            };
            zone.send(sender, &Address::Key(key), |text| {
                *text = self.flooded.to_string();
                Ok((0..FLOOD_BYTES).map(|_| fastrand::u8(..)).collect())
            })?;
        }
        Ok(())
    }

    fn received(
        &self,
        _: &Zone<Self>,
        _: EntityId,
        receiver: &mut Receiver<String>,
        parcel: &Parcel,
    ) -> Result<Delivery, DataError> {
        obey(receiver, parcel)
    }

    fn took(
        &mut self,
        zone: &mut Zone<Self>,
        entity: EntityId,
        parcel: &Parcel,
        _: Receipt,
    ) -> Outcome {
        assert!(parcel.data != b"afterwards", "a parcel asked for it");
        if parcel.data == b"swell" {
            *zone.edit(entity, Save::Now)? += &"x".repeat(256 << 10);
        }
        Ok(())
    }

    fn hears(&self, _: &Zone<Self>, _: EntityId, message: &TopicMessage) -> bool {
        assert!(message.text != "panic", "a line asked for it");
        true
    }

    fn retiring(&mut self, _: &mut Zone<Self>) -> Outcome {
        panic!("this game always does");
    }

    fn answered(&mut self, _: &mut Zone<Self>, _: RequestId, answer: Option<Vec<u8>>) -> Outcome {
        self.heard.push(
            answer.map_or("no answer".into(), |bytes| String::from_utf8_lossy(&bytes).into()),
        );
        Ok(())
    }

    fn found(
        &mut self,
        _: &mut Zone<Self>,
        _: RequestId,
        characters: Option<Vec<FoundCharacter>>,
    ) -> Outcome {
        let place = |found: &FoundCharacter| {
            format!("{} in {}", found.name, found.zone.as_deref().unwrap_or("no zone"))
        };
        self.heard.push(characters.map_or("no answer".into(), |found| {
            found.iter().map(place).collect::<Vec<_>>().join(", ")
        }));
        Ok(())
    }

    fn published(&mut self, _: &mut Zone<Self>, message: &TopicMessage) -> Outcome {
        assert!(message.text != "panic", "a line asked for it");
        self.heard.push(format!(
            "{}: {}{}",
            message.topic,
            message.text,
            String::from_utf8_lossy(&message.data)
        ));
        Ok(())
    }
}

/// A timer's tag is its seconds. That of 13 fails.
struct Boxes;

impl KeyedRules for Boxes {
    type Data = String;

    fn create(&self, key: &str, _: &Parcel) -> Option<String> {
        (key != "box:never").then(String::new)
    }

    fn encode(&self, text: &String) -> Vec<u8> {
        text.clone().into()
    }

    fn decode(&self, bytes: &[u8]) -> Result<String, DataError> {
        Ok(String::from_utf8(bytes.into())?)
    }

    fn describe(&self, text: &String) -> Option<String> {
        Some(serde_json::json!(text).to_string())
    }

    fn received(
        &self,
        record: &mut KeyedRecord<String>,
        parcel: &Parcel,
    ) -> Result<Delivery, DataError> {
        let order = String::from_utf8(parcel.data.clone())?;
        match order.split_once(' ') {
            Some(("timer", seconds)) => record
                .set_timer(seconds.parse()?, record.unix_ms() + 1000 * seconds.parse::<u64>()?)?,
            Some(("timers", count)) => {
                (0..count.parse()?).try_for_each(|tag| record.set_timer(tag, u64::MAX))?
            }
            Some(("publish", count)) => (0..count.parse()?)
                .try_for_each(|_| record.publish("news", b"from a box".into()))?,
            None if order == "delete" => record.delete(),
            _ => {}
        }
        obey(record, parcel)
    }

    fn timer(&self, record: &mut KeyedRecord<String>, tag: u64) -> Result<(), DataError> {
        *record.edit() += &format!("rang {tag}\n");
        if tag == 13 { Err("it is unlucky".into()) } else { Ok(()) }
    }

    fn answer(
        &self,
        _: &str,
        text: Option<&String>,
        question: &[u8],
    ) -> Result<Vec<u8>, DataError> {
        assert!(question != b"panic", "a question asked for it");
        Ok(text.map_or("none", String::as_str).into())
    }
}

/// Each keeps the last parcels that it has taken: 64 KiB of them for `counter:large`, and otherwise one.
struct Counters;

impl KeyedRules for Counters {
    type Data = Vec<u8>;

    fn create(&self, key: &str, _: &Parcel) -> Option<Vec<u8>> {
        Some(vec![0; if key == "counter:large" { 64 << 10 } else { FLOOD_BYTES }])
    }

    fn encode(&self, bytes: &Vec<u8>) -> Vec<u8> {
        bytes.clone()
    }

    fn decode(&self, bytes: &[u8]) -> Result<Vec<u8>, DataError> {
        Ok(bytes.into())
    }

    fn received(
        &self,
        record: &mut KeyedRecord<Vec<u8>>,
        parcel: &Parcel,
    ) -> Result<Delivery, DataError> {
        record.edit().drain(..parcel.data.len());
        record.edit().extend(&parcel.data);
        Ok(Delivery::Take)
    }
}
